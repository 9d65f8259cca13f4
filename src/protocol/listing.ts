import type { FileTimes, PackedFiles } from './file-list.js';

/** What is neither a file to open nor a real folder. A link's target is only looked at: it may be out of bounds. */
export type Oddity =
  | { readonly kind: 'unreadable'; readonly message: string }
  /** A link that leads nowhere. Why is not told, since that would show what exists outside the roots. */
  | { readonly kind: 'broken' }
  | { readonly kind: 'special'; readonly target?: string }
  | { readonly kind: 'folder'; readonly target: string }
  | {
      readonly kind: 'file';
      readonly target: string;
      readonly size: number;
      readonly inode: number;
      readonly times: FileTimes;
    };

/** A name, with a slash after that of a folder. */
export type Child = string | { readonly name: string; readonly oddity: Oddity };

/** A folder to list or, with `children`, some of its entries that an earlier listing left over. */
export interface Step {
  readonly folder: string;
  readonly children?: readonly Child[];
  /** The folders in it are entered too, so that they cost the HTTP thread nothing. */
  readonly isDeep: boolean;
}

export interface ListTask {
  readonly type: 'list';
  readonly steps: readonly Step[];
  /** A deep step enters no more folders after so many entries. */
  readonly quota: number;
  /** Real paths that must not even be opened. */
  readonly hidden: readonly string[];
}

/** Paths are below the step's folder. */
export type Item =
  | PackedFiles
  | { readonly path: string; readonly oddity: Oddity }
  /** A folder that was not entered or, with `children`, a portion of one for another thread. */
  | { readonly path: string; readonly children?: readonly Child[] };

export type Listing = { readonly fault: string } | { readonly items: readonly Item[] };
