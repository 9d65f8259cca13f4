/** A scan as the queue sees it. */
import type { Block } from '../inputs/placement.js';
import type { Place } from '../protocol/batch-layout.js';
import type { Piece } from '../protocol/piece.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { Tuning } from '../protocol/tuning.js';
import type { ScanResult } from '../protocol/worker.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { BatchHistory } from './batch-history.js';
import type { Hints, Priority } from './hints.js';
import type { Origin } from './origin.js';

export interface QueuedScan {
  readonly options: {
    readonly set: RuleSet;
    readonly tuning: Tuning;
    readonly priority: Priority;
    readonly hints: Hints;
    readonly origin?: Origin | undefined;
  };
  /** Nobody wants its results any more. */
  readonly isAbandoned: boolean;
  /** It is known to have nothing more to take. */
  readonly isSpent?: boolean;
  readonly history: BatchHistory;
  /** About how much input no batch has taken yet, or `most` if that is less. */
  bytesLeft?(most: number): number;
  /** The next pieces, if any are ready. */
  take(maxBytes: number, wholeInputsOnly: boolean): Taken | undefined;
  /** The pieces of the first block that can run now. Those of a block that never can are left to `take`. */
  takeBlock(when: (block: Block) => 'now' | 'later' | 'never'): TakenBlock | 'later' | 'empty';
  fail(error: unknown): void;
}

/** The pieces that a batch has taken from one scan. */
export interface Taken {
  readonly scan: QueuedScan;
  readonly pieces: readonly Piece[];
  /** Leaves the pieces to be taken again, perhaps cut differently. With `leavesBlock`, they are read from their sources. */
  giveBack(leavesBlock?: boolean): void;
  finish(result: ScanResult, telemetry: BatchTelemetry): void;
}

/** Pieces that lie in a block. */
export interface TakenSlice extends Taken {
  /** By piece. */
  readonly places: readonly Place[];
  /** Of a block's slices, only the last to end has the telemetry. */
  finish(result: ScanResult, telemetry: BatchTelemetry | undefined): void;
}

export interface TakenBlock extends TakenSlice {
  readonly block: Block;
  /** Cuts it at these positions in the block. The slices take its place. */
  slice(cuts: readonly number[]): TakenSlice[];
}
