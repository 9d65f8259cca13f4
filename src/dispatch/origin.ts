/** Whom a scan is for. */

/** An API key, as work is charged to it. A job stores it as JSON. */
export interface Sender {
  /** A slow hash of it: the same on every node and after a restart. */
  readonly key: string;
  readonly scope?: string | undefined;
  readonly bytesPerSecond?: number | undefined;
}

export interface Origin {
  /** A service without keys has none. */
  readonly sender?: Sender | undefined;
  readonly requestId?: string | undefined;
  readonly job?: string | undefined;
}

/** What a sender's jobs are stored under: its scope, or else the key itself. */
export function ownerOf(sender: Sender | undefined): string | undefined {
  return sender?.scope === undefined ? sender?.key : `scope:${sender.scope}`;
}
