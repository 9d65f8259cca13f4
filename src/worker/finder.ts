/** What a backend does with a batch: filter, verify and locate. Everything else is shared. */
import type { Measured } from '../policy/roofline.js';
import type { Tuning } from '../protocol/tuning.js';
import type { Crowded, Measures } from '../protocol/worker.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { LineCounts } from './line-counts.js';

export interface Search {
  readonly set: RuleSet;
  readonly tuning: Tuning;
  /** Anchors are sought from the second segment up to here. */
  readonly anchorEnd: number;
  /** Infinite for a batch that cannot be cut smaller. */
  readonly maxCandidates: number;
  readonly countsLines: boolean;
  /** Whether unlabelled candidates go to `marks`. Otherwise the CPU lists them like any other. */
  readonly hasMarks: boolean;
}

export interface HostSearch extends Search {
  /** The batch with its padding: a whole number of segments, aligned to 4 bytes. */
  readonly text: Uint8Array;
  /** With more candidates than this in so many bytes, the search gives up and sets `isDense`. */
  readonly denseFrom?: (bytes: number) => number;
}

export interface Candidates extends LineCounts {
  readonly type: 'candidates';
  /** An anchor's position and its rule, in any order, aligned to 8 bytes. */
  readonly pairs: Uint32Array;
  /** A bit for each of the tuning's segments, set if it has an unlabelled candidate. */
  readonly marks: Uint32Array;
}

export type HostFinder = (search: HostSearch, measures: Measures) => Candidates | Crowded;

export interface Finder {
  /** The CPU's kernels. With a GPU, they still search tiny batches and decoded text. */
  readonly findOnHost: HostFinder;
  probe(): Promise<Measured>;
}
