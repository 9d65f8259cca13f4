/** What the HTTP thread and an input thread say to each other about unpacking one top-level input. */
import type { Limits } from '../base/limits.js';
import type { ArchiveFormat, Signature } from './signatures.js';
import type { Skip } from './skip.js';
import type { Source, SpoolFds } from './source.js';

/** The input's bytes that can be read now. */
export interface Window {
  readonly source: Source;
  readonly end: number;
  /** Of the whole input so far. */
  readonly length: number;
  readonly ended: boolean;
}

export interface UnpackTask {
  readonly type: 'unpack';
  readonly name: string;
  readonly format: ArchiveFormat;
  /** Those that are opened within it. */
  readonly formats: readonly ArchiveFormat[];
  readonly window: Window;
  readonly limits: Limits;
  readonly spoolFds: SpoolFds;
  /** Archives nested at least this deep are also wanted as they came. The top-level one has depth 0. */
  readonly packedFromDepth: number;
  readonly hasExclusions: boolean;
  /** The bytes have been scanned as they are, so only members are wanted. */
  readonly isScanned: boolean;
}

export type ToExtractor =
  /** Spool blocks to write to. */
  | { readonly type: 'blocks'; readonly positions: readonly number[] }
  | { readonly type: 'window'; readonly window: Window }
  | { readonly type: 'exclusion'; readonly isExcluded: boolean }
  | { readonly type: 'cancel' };

/** The start of an input. A view's first bytes are the `viewBlock`s that were sent with its number. */
export type MemberStart =
  | { readonly type: 'member'; readonly name: string; readonly signature: Signature }
  | { readonly type: 'packed'; readonly name: string; readonly view: number }
  | {
      readonly type: 'shell';
      readonly name: string;
      readonly view: number;
      readonly segments: Float64Array;
      readonly isDocument: boolean;
    };

/** The next `length` bytes of a block. Unless an input `begins` here, they continue the one before. */
export interface MemberBytes {
  readonly begins: MemberStart | undefined;
  length: number;
  isLast: boolean;
}

export type FromExtractor =
  /** A spool block has been written, and holds these ranges one after the other. */
  | { readonly type: 'filled'; readonly position: number; readonly ranges: MemberBytes[]; readonly skips: Skip[] }
  /** A full block of a view that begins later, once its archive's members are done. */
  | { readonly type: 'viewBlock'; readonly position: number; readonly view: number }
  /** Asks for a window from `start`, once the input has `length` bytes or has ended. */
  | { readonly type: 'need'; readonly start: number; readonly length: number }
  /** Asks whether a nested archive is excluded. */
  | { readonly type: 'isExcluded'; readonly name: string };
