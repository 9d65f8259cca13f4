/** A scan as the queue sees it. */
import type { Block } from '../inputs/placement.js';
import type { Place } from '../protocol/batch-layout.js';
import type { Piece } from '../protocol/piece.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { Tuning } from '../protocol/tuning.js';
import type { ScanResult } from '../protocol/worker.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { BatchHistory } from './batch-history.js';
import type { EarlySearches } from './early-searches.js';
import type { Hints, Priority } from './hints.js';
import type { Origin } from './origin.js';

/** Which side of `LARGE_BYTES` it is on. */
export type InputSize = 'large' | 'small';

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
  readonly early?: EarlySearches | undefined;
  /** About how much input no batch has taken yet, or `most` if that is less. With a `size`, only such inputs count. */
  bytesLeft?(most: number, size?: InputSize): number;
  /** The next pieces, if any are ready. With a `size`, they are the next of such inputs. */
  take(maxBytes: number, wholeInputsOnly: boolean, size?: InputSize): Taken | undefined;
  /** The pieces of the first block that can run now. Those of a block that never can are left to `take`. */
  takeBlock(when: (block: Block) => 'now' | 'later' | 'never'): TakenBlock | 'later' | 'empty';
  fail(error: unknown): void;
}

/** Whether it can wait for the right kind of worker while another kind is idle. */
export const mayWait = ({ history, options }: QueuedScan): boolean =>
  history.running > 0 && options.priority !== 'high';

/** The pieces that a batch has taken from one scan. */
export interface Taken {
  readonly scan: QueuedScan;
  readonly pieces: readonly Piece[];
  /** Of the last one's input. */
  readonly size?: InputSize;
  /** Leaves the pieces to be taken again, perhaps cut differently. With `leavesBlock`, they are read from their sources. */
  giveBack(leavesBlock?: boolean): void;
  finish(result: ScanResult, telemetry: BatchTelemetry): void;
  /** Set if another worker can resolve them. With the `places` that they were given, they can be cut into slices. */
  handOn?: (places: readonly Place[] | undefined) => HandedOn | TakenSlice;
}

/** Pieces that have been searched, and wait to be resolved. */
export interface HandedOn extends Taken {
  finish(result: ScanResult): void;
  /** Gives the whole batch's telemetry, in the turn in which its last slice is finished or given back. */
  report(telemetry: BatchTelemetry): void;
}

/** Those whose places in their batch are known. */
export interface TakenSlice extends HandedOn {
  /** By piece. */
  readonly places: readonly Place[];
  /** The one or two slices on either side of this position in the batch take its place. */
  cutAt(position: number): TakenSlice[];
}

export interface TakenBlock extends TakenSlice {
  readonly block: Block;
}
