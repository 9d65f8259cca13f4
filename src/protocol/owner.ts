/** The messages of a GPU's owner, the one process that uses the card. Bytes never travel in them: it reads those itself. */
import type { MessagePort } from 'node:worker_threads';
import type { Measured } from '../policy/roofline.js';
import type { Bounds } from './batch-layout.js';
import type { KernelReport } from './kernel-report.js';
import type { Launch, MemoryPlan } from './launch.js';
import type { FileSource } from './source.js';
import type { DeviceInfo, DeviceReport, Measures, Refused } from './worker.js';

/** `length` bytes for `position` in a buffer. A number is the service's descriptor of the spool or of an exchange file. */
export interface Read {
  readonly file: number | FileSource;
  readonly offset: number;
  readonly position: number;
  readonly length: number;
}

/** Fills a buffer from `from` to `to`, which are multiples of 4. The reads are in order, with padding between them, and may reach past either end. */
export interface Upload {
  readonly target: 'text' | 'tables';
  readonly from: number;
  readonly to: number;
  readonly reads: readonly Read[];
}

/** All that the choice and the source of a kernel depend on. */
export interface SetShape {
  readonly digest: string;
  readonly header: readonly number[];
  readonly hasLiterals: boolean;
  readonly hasRegexes: boolean;
  /** The bits of the table at `AT_PAIRS`. Most sets have none, and looking them up doubles the filter's look-ups. */
  readonly pairs: readonly number[] | 'many';
  /** How many of a group's four words any window uses. */
  readonly windowWords: number;
  /** If the device can screen its runs: `screens` and `first_sign`, as in `common.wgsl`. */
  readonly screens: readonly number[] | undefined;
}

export interface KernelRun extends Bounds {
  readonly launch: Launch;
  readonly segmentBytes: number;
  readonly denseLanes: number;
  readonly countsLines: boolean;
  readonly hasMarks: boolean;
  readonly screensRuns: boolean;
}

/** A step of a batch, from its worker. The last one has the `run`. */
export interface SearchRequest {
  readonly type: 'search';
  readonly memory: MemoryPlan;
  readonly shape: SetShape;
  /** The text is this block, and not the worker's own buffer. */
  readonly block: { readonly key: string; readonly length: number } | undefined;
  readonly upload: Upload | undefined;
  readonly run: KernelRun | undefined;
}

export interface Found {
  /** The candidates that were meant for the frontier, and those that were checked where they were found. */
  readonly queued: number;
  readonly inline: number;
  /** With those that did not fit in the ring. */
  readonly survivors: number;
  readonly wasCutShort: boolean;
  readonly sampledRules: number[];
  /** As in `Candidates`. There are no pairs if some did not fit. */
  readonly pairs: Uint32Array;
  readonly segments: Uint32Array;
  readonly marks: Uint32Array;
}

export interface SearchAnswer {
  /** `unread`: a file was not as it was listed, or could not be read. The worker finds out why. */
  readonly type: 'done' | 'lacks-tables' | 'unread';
  readonly ms: Pick<Measures['ms'], 'read' | 'upload' | 'device'>;
  readonly report: Partial<DeviceReport>;
  readonly found?: Found;
}

/** From the HTTP thread. `release` frees a worker's buffers, and `evict` blocks. */
export type OwnerTask =
  | { readonly type: 'probe'; readonly maxBytes: number }
  | { readonly type: 'release'; readonly worker: number }
  | { readonly type: 'evict'; readonly keys: readonly string[] }
  | { readonly type: 'clear' };

export interface OwnerAnswers {
  probe: Measured & { readonly peakBytes: number; readonly isStagingOnCard: boolean };
  release: undefined;
  evict: undefined;
  clear: undefined;
}

/** Each is sent as its length in so many bytes, and then as `v8.serialize` writes it. None may hold a typed array. */
export const LENGTH_BYTES = 4;

export type ToOwner =
  | { readonly type: 'task'; readonly id: number; readonly task: OwnerTask }
  | { readonly type: 'worker'; readonly worker: number; readonly request: SearchRequest };

export type FromOwner =
  | { readonly type: 'ready'; readonly info: DeviceInfo; readonly pid: number }
  | { readonly type: 'answer'; readonly id: number; readonly answer: OwnerAnswers[OwnerTask['type']] }
  | { readonly type: 'worker'; readonly worker: number; readonly answer: SearchAnswer | Refused }
  | { readonly type: 'kernels'; readonly kernels: KernelReport }
  | { readonly type: 'failed'; readonly reason: string };

export type ToRelay =
  | ToOwner
  | { readonly type: 'connect'; readonly worker: number; readonly port: MessagePort }
  | { readonly type: 'kill' };

/** How an owner is started. */
export interface OwnerSettings {
  /** What it inherits: the spool, and each worker's exchange file. */
  readonly fds: readonly number[];
  /** One of a device's `otherAdapters`. Without it, the fastest is taken. */
  readonly adapter?: string | undefined;
  readonly env?: Readonly<Record<string, string>>;
}

/** The descriptor at which the inherited ones begin in the owner, after the standard three and its channel. */
export const FIRST_INHERITED_FD = 4;
