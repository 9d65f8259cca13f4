/** What the main thread and an input thread say to each other about unpacking one top-level input. */
import type { Limits } from '../../base/limits.js';
import type { ArchiveFormat, Signature } from '../../protocol/signatures.js';
import type { Skip } from '../../protocol/skip.js';
import type { Source, SpoolFds } from '../../protocol/source.js';

/** The input's bytes that can be read now. */
export interface Window {
  readonly source: Source;
  readonly end: number;
  /** Of the whole input so far. */
  readonly length: number;
  readonly ended: boolean;
}

export interface UnpackTask {
  readonly kind: 'unpack';
  readonly name: string;
  readonly format: ArchiveFormat;
  readonly window: Window;
  readonly limits: Limits;
  readonly spoolFds: SpoolFds;
  /** Archives nested at least this deep are also wanted as they came. The top-level one has depth 0. */
  readonly packedFromDepth: number;
  readonly hasExclusions: boolean;
}

export type ToUnpacker =
  /** Spool blocks to write to. */
  | { readonly kind: 'blocks'; readonly positions: readonly number[] }
  | { readonly kind: 'window'; readonly window: Window }
  | { readonly kind: 'verdict'; readonly isExcluded: boolean }
  | { readonly kind: 'cancel' };

/** The start of an input. A view begins with the blocks that were set aside under its `aside` number. */
export type Opening =
  | { readonly kind: 'member'; readonly name: string; readonly signature: Signature }
  | { readonly kind: 'packed'; readonly name: string; readonly aside: number }
  | { readonly kind: 'shell'; readonly name: string; readonly aside: number; readonly segments: Float64Array };

/** The next `length` bytes of a block. Without an opening, they go on with the input of the part before. */
export interface Part {
  readonly opening: Opening | undefined;
  length: number;
  isLast: boolean;
}

export type FromUnpacker =
  | { readonly kind: 'parcel'; readonly position: number; readonly parts: Part[]; readonly skips: Skip[] }
  /** A full block of a view that is opened later. */
  | { readonly kind: 'aside'; readonly position: number; readonly aside: number }
  /** Asks for a window from `start`, once the input has `length` bytes or has ended. */
  | { readonly kind: 'need'; readonly start: number; readonly length: number }
  /** Asks whether a nested archive is excluded. */
  | { readonly kind: 'ask'; readonly name: string };
