/** Sizes that steer how work is cut. None of them changes a hit, and tests shrink them all to prove it. */
import { KiB, MiB } from '../base/limits.js';

export interface Tuning {
  /** The most input that one batch takes. */
  readonly batchBytes: number;
  /** The most input in a block of a dataset. */
  readonly blockBytes: number;
  /** How far past its end a piece is read, so that most matches across a cut are settled at once. */
  readonly marginBytes: number;
  /** The bytes per lane of the locate kernel: a multiple of 32. */
  readonly segmentBytes: number;
  /** The most lanes of the dense kernel. They fill a large card twice, and with more text each takes several rows. */
  readonly denseLanes: number;
  /** The most that the device's frontier and hit ring hold before measurements ask for more. */
  readonly frontierSlots: number;
  readonly ringSlots: number;
  /** A batch with more candidates is cut smaller instead. */
  readonly maxCandidates: number;
  /** Up to about so many of a batch's candidates go to one worker at a time. */
  readonly sliceCandidates: number;
  /** A batch whose hit tables pass this is cut smaller too, so that no scan holds a worker, or memory, for long. */
  readonly tableBytes: number;
  /** The least batch whose encoded runs the device screens. */
  readonly screenedBytes: number;
}

export const DEFAULT_TUNING: Tuning = {
  batchBytes: 4 * MiB,
  blockBytes: 4 * MiB,
  marginBytes: 8 * KiB,
  segmentBytes: 256,
  denseLanes: 1 << 19,
  frontierSlots: 1 << 18,
  ringSlots: 1 << 16,
  maxCandidates: 1 << 18,
  sliceCandidates: 2048,
  tableBytes: 4 * MiB,
  screenedBytes: Infinity,
};

/** A real GPU needs larger batches to hide the trip there and back. */
export const HARDWARE_TUNING: Tuning = {
  ...DEFAULT_TUNING,
  batchBytes: 60 * MiB,
  blockBytes: 512 * MiB,
  frontierSlots: 1 << 22,
  screenedBytes: 4 * MiB,
};
