/** Listing folders on an input thread. Paths are Latin-1 strings of their bytes, so any name works. */
import type { FileTimes, PackedFiles } from './file-list.js';
import type { Signature } from './signatures.js';
import type { FileSource } from './source.js';

/** What a path turned out to be. A link's `target` has only been looked at, and may lie outside the roots. */
export type PathInfo =
  | { readonly type: 'unreadable'; readonly message: string }
  /** A link that leads nowhere. Why is not told, since that would show what exists outside the roots. */
  | { readonly type: 'broken' }
  | { readonly type: 'special'; readonly target?: string }
  | { readonly type: 'folder'; readonly target: string }
  | FileInfo;

export interface FileInfo {
  readonly type: 'file';
  readonly target: string;
  readonly size: number;
  readonly inode: number;
  readonly times: FileTimes;
  /** Its `size` may say nothing about its content, as in `/proc` and `/sys`. */
  readonly isUnsized: boolean;
}

/** The name of a file, of a folder with a slash after it, or of anything else with what it is. */
export type Child = string | { readonly name: string; readonly info: PathInfo };

/** One thread's share of a walk. */
export interface Step {
  readonly folder: string;
  /** Only these of the folder: a `Child[]` as JSON, so that the HTTP thread passes on one string. */
  readonly children?: string | undefined;
  /** The folders in it are entered too, so that they cost the HTTP thread nothing. */
  readonly isDeep: boolean;
}

export interface StepRequest extends Step {
  /** A deep step enters no more folders after so many children. */
  readonly quota: number;
  /** That of an earlier listing, which is not sent again if it still holds. */
  readonly digest: string | undefined;
  /** A quicker way to tell, from the last time that it held. */
  readonly snapshot: Uint8Array | undefined;
}

export interface ListTask {
  readonly type: 'list';
  readonly steps: readonly StepRequest[];
  /** Real paths that must not even be opened. */
  readonly hidden: readonly string[];
}

/** What can be asked about a path. One that cannot be read has no real path and no signature. */
export interface Looks {
  realPath: { subject: string; found: string | undefined };
  info: { subject: string; found: PathInfo };
  signature: { subject: { source: FileSource; size: number; name: string }; found: Signature | undefined };
}

export interface LookTask {
  readonly type: 'look';
  readonly kind: keyof Looks;
  readonly subjects: readonly Looks[keyof Looks]['subject'][];
}

/** Paths are below the step's folder, whose own is empty. */
export type ListedPath =
  | ({ readonly type: 'files' } & PackedFiles)
  | { readonly type: 'other'; readonly path: string; readonly info: PathInfo }
  /** A folder, or some `children` of one, that is left to another step. */
  | { readonly type: 'step'; readonly path: string; readonly children?: string };

export type Listing =
  | { readonly type: 'unchanged'; readonly snapshot?: Uint8Array | undefined }
  | { readonly type: 'new'; readonly found: readonly ListedPath[]; readonly digest: string };

/** How many children a step takes past its quota, and the most that it leaves to any one other step. */
export const STEP_CHILDREN = 128;
