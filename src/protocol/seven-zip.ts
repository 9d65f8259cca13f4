/** What an input thread and a thread that runs 7-Zip say to each other. */

/** Where 7-Zip finds a command's `file`, among files that exist only in its memory. */
export const ARCHIVE_PATH = '/archive';

/** The thread's `workerData`. All of it lies in shared memory. */
export interface SevenZipChannel {
  readonly input: Uint8Array;
  /** `UNANSWERED` while 7-Zip waits for input, and then how many bytes there are. */
  readonly answer: Int32Array;
  /** Filled in turn, so that 7-Zip goes on while the input thread works on what it wrote before. */
  readonly outputs: readonly Uint8Array[];
  /** How many of those 7-Zip has filled and the input thread still needs. */
  readonly outputsInUse: Int32Array;
}

export const UNANSWERED = -1;

export interface ToSevenZip {
  readonly args: readonly string[];
  readonly file: Uint8Array | undefined;
  /** It asks for more input while it works on the last, which suits only input that need not be waited for. */
  readonly readsAhead: boolean;
}

export type FromSevenZip =
  | { readonly type: 'read' }
  | { readonly type: 'write'; readonly output: number; readonly start: number; readonly end: number }
  | { readonly type: 'exit'; readonly isSuccess: boolean; readonly errors: string };
