/** What the queue takes from a scan for one batch. */
import type { Block, Placement } from '../inputs/placement.js';
import type { Piece } from '../protocol/piece.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { Tuning } from '../protocol/tuning.js';
import type { Resolved } from '../protocol/worker.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { BatchHistory } from './batch-history.js';
import type { Hints, Priority } from './hints.js';

export interface QueuedScan {
  readonly options: {
    readonly set: RuleSet;
    readonly tuning: Tuning;
    readonly priority: Priority;
    readonly hints: Hints;
  };
  /** Nobody wants its results any more. */
  readonly isAbandoned: boolean;
  /** It is known to have nothing more to take. */
  readonly isSpent?: boolean;
  readonly history: BatchHistory;
  /** The next pieces, if any are ready. */
  take(maxBytes: number, wholeInputsOnly: boolean): Portion | undefined;
  /** The pieces of the first block that can run now. Those of a block that never can are left to `take`. */
  takeBlock(
    when: (block: Block) => 'now' | 'later' | 'never',
  ): (Portion & { stays: readonly Placement[] }) | 'later' | 'empty';
  fail(error: unknown): void;
}

export interface Portion {
  readonly source: QueuedScan;
  readonly pieces: readonly Piece[];
  /** Leaves the pieces to be taken again, perhaps cut differently. */
  giveBack(): void;
  /** `resolved` has the results of these pieces only. */
  finish(resolved: Resolved, telemetry: BatchTelemetry): void;
}
