/** What an input thread and a thread that runs 7-Zip say to each other. */

/** Where 7-Zip finds a command's `file`, among files that exist only in its memory. */
export const ARCHIVE_PATH = '/archive';

/** The thread's `workerData`. Both lie in shared memory. */
export interface SevenZipChannel {
  /** What is read or written. */
  readonly bytes: Uint8Array;
  /** `UNANSWERED` while 7-Zip waits, and then how many bytes were read or written. */
  readonly answer: Int32Array;
}

export const UNANSWERED = -1;

export interface ToSevenZip {
  readonly args: readonly string[];
  readonly file: Uint8Array | undefined;
}

export type FromSevenZip =
  | { readonly type: 'read' | 'write'; readonly length: number }
  | { readonly type: 'exit'; readonly isSuccess: boolean; readonly errors: string };
