/** What a backend does with a batch: filter, verify and locate. Everything else is shared. */
import type { Measured } from '../policy/roofline.js';
import type { Launch, MemoryPlan } from '../protocol/launch.js';
import type { Tuning } from '../protocol/tuning.js';
import type { Crowded, DeviceReport, Measures } from '../protocol/worker.js';
import type { RuleSet } from '../rules/rule-set.js';

interface Search {
  readonly set: RuleSet;
  readonly tuning: Tuning;
  /** Anchors are sought from the second segment up to here. */
  readonly anchorEnd: number;
  /** Infinite for a batch that cannot be cut smaller. */
  readonly maxCandidates: number;
  readonly countsLines: boolean;
}

export interface HostSearch extends Search {
  /** The batch with its padding: a whole number of segments, aligned to 4 bytes. */
  readonly text: Uint8Array;
}

export interface DeviceSearch extends Search {
  readonly launch: Launch;
  readonly memory: MemoryPlan;
  /** Of the batch with its padding: a whole number of segments. */
  readonly length: number;
  /** The key under which the text stays on the device. It is written only if it is not there yet. */
  readonly block: string | undefined;
  /** Fills `target` with the text from `position` on, and returns whether all of it could be read. */
  readonly write: (target: Uint8Array, position: number) => boolean;
}

export interface Candidates {
  readonly type: 'candidates';
  /** An anchor's position and its rule, in any order, aligned to 8 bytes. */
  readonly pairs: Uint32Array;
  /** Per segment, its line feeds in the high half, and its characters after the last of them in the low half. */
  readonly segments: Uint32Array;
}

export type HostFinder = (search: HostSearch, measures: Measures) => Candidates | Crowded;

/** The optional members are a GPU's. */
export interface Finder {
  /** The CPU's kernels. A GPU's worker uses them for tiny batches, and for decoded text. */
  readonly findOnHost: HostFinder;
  /** One batch at a time: it ends the life of the last batch's candidates. */
  findOnDevice?(search: DeviceSearch, measures: Measures, report: DeviceReport): Promise<Candidates | Crowded>;
  probe(maxBytes: number, report: DeviceReport): Promise<Measured>;
  /** Frees all device memory but that of blocks. */
  release?(): void;
  evict?(blocks: readonly string[]): void;
}
