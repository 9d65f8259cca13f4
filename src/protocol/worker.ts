/** The messages between the queue and a worker, on either backend. */
import type { MessagePort } from 'node:worker_threads';
import { movable } from '../base/buffers.js';
import type { DeviceLimits, ExecutionMode } from '../policy/launch.js';
import type { Measured } from '../policy/roofline.js';
import type { DeadEnd } from '../regex/dead-ends.js';
import type { PausedSearch } from '../regex/searcher.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { Bounds, Place } from './batch-layout.js';
import type { FileList } from './file-list.js';
import type { HitTable } from './hit-table.js';
import type { Launch, MemoryPlan } from './launch.js';
import type { PieceList } from './piece-list.js';
import type { Piece, PieceResult, Unreadable, Wanting } from './piece.js';
import type { Source, SpoolFds } from './source.js';
import type { Tuning } from './tuning.js';

/** A block of a dataset, of which a batch scans some pieces or all. */
export interface BlockUse extends Bounds {
  readonly key: string;
  /** By piece. For a list of files, it is the place of the first. */
  readonly places: readonly Place[];
  /** All of the block, if the worker is to load it. */
  readonly contents?: readonly BlockContent[] | undefined;
  /** Its `LineCounts`, in shared memory: the segments, and then the totals. The worker that loads it fills them in. */
  readonly lineCounts: Uint32Array;
  /** For an early search, which has no pieces: where the block's inputs start. It ends as `Sliced`. */
  readonly inputStarts?: Uint32Array | undefined;
}

/** Some pieces of a batch that has been searched. The device is not asked again. */
export interface SliceUse extends Pick<Sliced, 'found' | 'length' | 'places'> {
  readonly isOfBlock: boolean;
}

/**
 * Where a batch is read to. On the `host`, the CPU searches it. Otherwise the device does, and hits are resolved from
 * a copy (`both`), or from the few pages around candidates, which are read again.
 */
export type TextPlace = 'host' | 'both' | 'device';

/** Finds the provisional hits of some pieces. */
export interface BatchTask {
  readonly type: 'batch';
  readonly pieces: PieceList;
  /** How many of the pieces belong to each scan in the batch. */
  readonly pieceCounts: readonly number[];
  readonly tuning: Tuning;
  readonly launch: Launch;
  readonly memory: MemoryPlan;
  readonly textPlace: TextPlace;
  readonly block?: BlockUse | undefined;
  readonly slice?: SliceUse;
  /** With many candidates, it is to end as `Sliced`. */
  readonly maySlice: boolean;
  /** The worker is no resolver. With anything to resolve, the batch is to end as `Sliced`, if only in one slice. */
  readonly handsOn: boolean;
}

/** Runs one rule through a piece in sequence, as far beyond it as its matches need. */
export interface FollowTask {
  readonly type: 'follow';
  readonly piece: Piece;
  readonly request: FollowRequest;
}

/** Measures the CPU for its roofline. */
export interface ProbeTask {
  readonly type: 'probe';
}

export const STAGES = ['queued', 'read', 'upload', 'device', 'resolve'] as const;

export interface Measures {
  frontier: number;
  survivors: number;
  /** How often work ran again because something was too small. */
  requeues: number;
  /** The batch is only counted, and has so many candidates that the host does better to sweep it. */
  isDense?: boolean;
  ms: Record<(typeof STAGES)[number], number>;
}

export function noMeasures(): Measures {
  return { frontier: 0, survivors: 0, requeues: 0, ms: { queued: 0, read: 0, upload: 0, device: 0, resolve: 0 } };
}

/** The batch must run again: with more room or, if `excess` is above 1, cut about that many times smaller. */
export interface Crowded {
  readonly type: 'crowded';
  readonly excess: number;
}

export const crowded = (excess: number): Crowded => ({ type: 'crowded', excess });

/** The device did not take the batch: its owner has ended, an exchange file cannot be written, or the card is full. */
export type Refused =
  | { readonly type: 'refused'; readonly cause: 'owner' | 'exchange' }
  | { readonly type: 'refused'; readonly cause: 'memory'; readonly heldBytes: number };

/** A slice has at most so many shares. */
export const SHARES_PER_SLICE = 4;

/** The batch is left to be resolved in slices. The `cuts` are rising positions in it, between shares of equal work. */
export interface Sliced {
  readonly type: 'sliced';
  /** As in `Candidates`. With any cuts, it is in shared memory. */
  readonly found: Record<'pairs' | 'marks' | 'segments' | 'totals', Uint32Array> & { readonly segmentBytes: number };
  readonly length: number;
  /** By piece. For a list of files, it is the place of the first. A batch without cuts is laid out again instead. */
  readonly places: readonly Place[] | undefined;
  readonly cuts: readonly number[];
  /** How many shares of work it is, even without cuts. */
  readonly shares: number;
}

/** What can be moved to another thread, and need not be copied. */
export const memoryOfFound = ({ pairs, marks, segments }: Sliced['found']): ArrayBuffer[] =>
  movable([pairs, marks, segments].filter(({ buffer }) => buffer instanceof ArrayBuffer));

/** What one scan gets from a batch. */
export interface ScanResult {
  readonly table: HitTable;
  readonly pieces: readonly PieceResult[];
}

export interface Resolved {
  readonly type: 'resolved';
  readonly scans: readonly ScanResult[];
}

export interface Outcomes {
  batch: Resolved | Sliced | Crowded | Refused;
  follow: FollowResult | Unreadable | Wanting;
  probe: Measured;
}

export type Task = BatchTask | FollowTask | ProbeTask;

/** What a backend tells about a task, beside its measures. */
export interface DeviceReport {
  /** The real size of the worker's buffers and tables on the device, apart from blocks and staging. */
  deviceBytes?: number;
  executionMode: ExecutionMode;
  /** The rules of a sample of the candidates. */
  sampledRules: number[];
  /** Set if the specialised kernel was timed against the generic one. */
  isSpecialFaster?: boolean;
  /** Why the driver refused the specialised kernel, which then counts as slower. */
  compileError?: string;
  /** The batch's block is on the device, whole. */
  isBlockLoaded?: boolean;
}

export function emptyReport(): DeviceReport {
  return { executionMode: 'interpreter', sampledRules: [] };
}

export interface Done<T extends Task = Task> {
  readonly outcome: Outcomes[T['type']];
  readonly measures: Measures;
  readonly report: DeviceReport;
}

export interface TaskMessage {
  readonly type: 'task';
  readonly task: Task;
  /** The whole set the first time, and its digest after that. */
  readonly set: RuleSet | string | undefined;
  /** The digests of sets that the worker should forget. */
  readonly forget: readonly string[];
}

/** The way to the GPU's owner, for the batches that follow. */
export interface ConnectMessage {
  readonly type: 'connect';
  readonly port: MessagePort;
}

export type ToWorker = TaskMessage | ConnectMessage;

export interface WorkerSettings {
  readonly spoolFds: SpoolFds;
  /** The file in which it leaves bytes for the GPU's owner. */
  readonly exchangeFd: number | undefined;
  /** Shared, for the dispatch timeout: how many steps of its batch have been uploaded, and then `DISPATCHED`. */
  readonly progress: Int32Array;
}

/** The kernels have finished with the batch. */
export const DISPATCHED = -1;

export interface DeviceInfo {
  readonly name: string;
  readonly isSoftware: boolean;
  readonly limits: DeviceLimits;
  readonly maxBufferBytes: number;
  readonly vendor?: string;
  /** How to ask for it, and how many other adapters answer to the same. */
  readonly adapter?: string | undefined;
  readonly twins?: number;
  /** How to ask for each other adapter of the machine. */
  readonly otherAdapters: readonly string[];
}

export type FromWorker =
  | { type: 'ready'; info: DeviceInfo }
  /** The card is done with a block, which the worker now resolves. */
  | { type: 'searched' }
  | { type: 'done'; done: Done }
  | { type: 'failed'; reason: string };

export interface FollowRequest {
  /** Between threads, it is a key as in a hit table. */
  readonly rule: number;
  /** Matches that start from `cursor` up to `until` are sought. */
  readonly cursor: number;
  readonly until: number;
  /** Where the search from `cursor` had got to. */
  readonly paused: PausedSearch | undefined;
  /** From an earlier result, if it does not lie before the piece. */
  readonly deadEnd?: DeadEnd | undefined;
}

export interface FollowResult {
  readonly type: 'followed';
  /** Only those that start in the piece. */
  readonly hits: HitTable;
  /** The rule has no other hit that starts before this. */
  readonly cursor: number;
  /** How far it read. */
  readonly reach: number;
  /** Set if it needs more bytes. */
  readonly paused: PausedSearch | undefined;
  /** Spares the next pieces from reading as far again, only to fail in the same way. */
  readonly deadEnd?: DeadEnd | undefined;
}

/** What a worker reads to load a block. A range includes its context and margin. */
export type BlockContent =
  | { readonly type: 'files'; readonly list: FileList; readonly origin: number }
  | {
      readonly type: 'range';
      readonly source: Source;
      readonly origin: number;
      readonly start: number;
      readonly end: number;
    };
