/** Where a dataset's inputs lie on the device. */
import type { Bounds } from '../protocol/batch-layout.js';
import type { BlockContent } from '../protocol/worker.js';

/** Some of a dataset's inputs, laid out as one batch that can stay on the device. */
export interface Block extends Bounds {
  /** It differs whenever the bytes or their layout may. */
  readonly key: string;
  readonly dataset: string;
  /** Of input, without margins and padding. */
  readonly bytes: number;
  readonly segmentBytes: number;
  readonly contents: readonly BlockContent[];
  /** The position of each input. */
  readonly starts: Uint32Array;
  /** It could not be read or does not fit, so its inputs are scanned from their sources. */
  isUnusable: boolean;
}

/** A range of an input in a block. `origin` and `trustedEnd` are as `layOut` gives them. */
export interface Placement {
  readonly block: Block;
  readonly start: number;
  readonly end: number;
  readonly origin: number;
  readonly trustedEnd: number;
}

/** Whole files in a block. `origin` is that of the first, and the others follow as `layOut` puts them. */
export interface FilesPlacement {
  readonly block: Block;
  readonly origin: number;
}
