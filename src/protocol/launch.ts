/** How the queue tells a worker to run a batch, and with which device buffers. */
import type { ExecutionMode, Topology } from '../policy/launch.js';

export type WorkingTopology = Exclude<Topology, 'empty'>;

export interface Launch {
  readonly topology: WorkingTopology;
  /** With `jit`, the rule set's specialised kernel runs if it is compiled, and is compiled if it is not. */
  readonly executionMode: ExecutionMode;
  /** `wait` for the specialised kernel; or `time` it against the generic one, once it is compiled. */
  readonly special: 'wait' | 'time' | undefined;
  /** The geometry of the stage that verifies. */
  readonly workgroupSizeX: number;
  readonly workerGroups: number;
  readonly hitCapacity: number;
  readonly frontierSlots: number;
  /** The rules whose candidates are checked where they are found. */
  readonly busyRules: readonly number[];
  readonly evictsColdKernels: boolean;
  /** The device's measured rate, against which a kernel's utilisation is given. */
  readonly computeGflops: number;
}

/** The policy narrows workgroups when there are few, though never below this, so one compile serves all batches. */
export const USUAL_GROUP_SIZE = 32;
/** The fewest operations on 32 bits that a byte takes on either backend, so that the compute ceiling is never passed. */
export const OPS_PER_BYTE = 4;

/** The most that the frontier may need before the batch is cut instead. A block cannot be cut, so it gets more. */
export const mostFrontier = (maxCandidates: number, blockLength = 0): number =>
  Math.max(8 * maxCandidates, blockLength / 16);

export function usesFrontier(topology: WorkingTopology): boolean {
  return topology === 'sparse_frontier' || topology === 'hybrid_frontier';
}

/** The device counts lines in stretches of so many segments, which keeps the counts at a 256th of the text. */
export const LINE_SEGMENTS = 4;

/** A shorter stretch at the end is not counted. */
export const lineCountsIn = (length: number, segmentBytes: number): number =>
  Math.floor(length / (LINE_SEGMENTS * segmentBytes));

/** The host keeps the sum of those before every so many, in two words. */
export const TOTAL_SEGMENTS = 32;

export const totalWordsFor = (lineCounts: number): number => 2 * (Math.floor(lineCounts / TOTAL_SEGMENTS) + 1);

/** The words of `Candidates.marks`. */
export const markWordsIn = (length: number, segmentBytes: number): number => Math.ceil(length / segmentBytes / 32);

/** The screen stage has room for so many, which is one for each line of most logs. The rest go to the host. */
export const SIGNS_PER_SEGMENT = 3;

/** Enough for some to be filled while others cross to the device. */
export const STAGING_BUFFERS = 14;

// The sizes of the structs in `common.wgsl`.
export const ITEM_BYTES = 8;
export const SAMPLE_COUNT = 117;
export const RESULTS_HEADER_BYTES = 44 + 4 * SAMPLE_COUNT;
export const PARAMS_BYTES = 96;

export const BUFFER_ROLES = ['params', 'text', 'frontier', 'results', 'segments', 'readback'] as const;
export type BufferRole = (typeof BUFFER_ROLES)[number];

/** Everything that the owner may hold for one worker. It frees the rest before it allocates anything. */
export interface MemoryPlan {
  readonly buffers: Readonly<Record<BufferRole, number>>;
  /** The size of each staging buffer. All workers share those, so they are no part of its bytes. */
  readonly stagingBytes: number;
  /** The bytes of each rule set's tables, by digest. */
  readonly tables: ReadonlyMap<string, number>;
}

/** A ring slot is there twice, on the device and in the readback, which makes the policy's 16 bytes. */
export function bufferSizes(
  batchLength: number,
  segmentBytes: number,
  { frontierSlots, hitCapacity }: Pick<Launch, 'frontierSlots' | 'hitCapacity'>,
  /** A block has a buffer of its own. */
  isBlock = false,
): MemoryPlan['buffers'] {
  const text = roundUp(batchLength);
  const results = RESULTS_HEADER_BYTES + ITEM_BYTES * hitCapacity;
  const segments = 4 * (Math.ceil(text / (LINE_SEGMENTS * segmentBytes)) + markWordsIn(text, segmentBytes));
  const signs = ITEM_BYTES * SIGNS_PER_SEGMENT * Math.ceil(text / segmentBytes);
  const frontier = ITEM_BYTES * Math.max(frontierSlots, 1);
  return {
    params: PARAMS_BYTES,
    text: isBlock ? roundUp(1) : text,
    frontier,
    results,
    segments: segments + signs,
    readback: results + segments,
  };
}

export function bytesOf({ buffers, tables }: Omit<MemoryPlan, 'stagingBytes'>): number {
  return [...Object.values(buffers), ...tables.values()].reduce((total, bytes) => total + bytes, 0);
}

/** To one of eight sizes per power of two, so that batches of about the same size can share buffers. */
export function roundUp(amount: number): number {
  const step = amount < 2 ** 32 ? 1 << Math.max(4, 28 - Math.clz32(amount)) : 2 ** 29;
  return Math.ceil(amount / step) * step;
}
