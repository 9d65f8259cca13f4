/** What a backend does with a batch: filter, verify and locate. Everything else is shared. */
import type { Measured } from '../policy/roofline.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { Launch, MemoryPlan } from './launch.js';
import type { Crowded, DeviceReport, Measures } from './tasks.js';
import type { Tuning } from './tuning.js';

export interface Search {
  readonly set: RuleSet;
  readonly tuning: Tuning;
  readonly launch: Launch;
  readonly memory: MemoryPlan;
  /** The batch with its padding: a whole number of segments, aligned to 4 bytes. */
  readonly text: Uint8Array;
  /** Anchors are sought from the second segment up to here. */
  readonly anchorEnd: number;
  /** Infinite for a batch that cannot be cut smaller. */
  readonly maxSurvivors: number;
  readonly countsLines: boolean;
}

/** A search on the host needs no launch and no device memory. */
export type HostSearch = Omit<Search, 'launch' | 'memory'>;

export interface Candidates {
  /** Pairs of an anchor's position and its rule, in any order, aligned to 8 bytes. */
  readonly survivors: Uint32Array;
  /** Per segment, its line feeds in the high half, and its characters after the last of them in the low half. */
  readonly segments: Uint32Array;
}

export type HostFinder = (search: HostSearch, measures: Measures) => Candidates | Crowded;

/** One batch at a time: `find` ends the life of the last batch's candidates. */
export interface Finder {
  find(search: Search, measures: Measures, report: DeviceReport): Promise<Candidates | Crowded>;
  /** The CPU's kernels, on either backend, for text that is in no batch. */
  readonly findOnHost: HostFinder;
  probe(maxBytes: number, report: DeviceReport): Promise<Measured>;
  /** Frees all device memory. */
  release(): void;
}
