/** What the queue takes from a scan for one batch. */
import type { RuleSet } from '../rules/rule-set.js';
import { inputCountOf } from '../work/runs.js';
import type { Piece, Resolved } from '../work/tasks.js';
import type { Tuning } from '../work/tuning.js';
import type { Block, Stay } from './blocks.js';
import type { Footing } from './footing.js';
import type { Hints, Priority } from './hints.js';
import type { BatchTelemetry } from '../work/telemetry.js';

export interface WorkSource {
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
  readonly footing: Footing;
  /** The next pieces, if any are ready. */
  take(maxBytes: number, wholeInputsOnly: boolean): Portion | undefined;
  /** The pieces of the first block that can run now. Those of a block that never can are left to `take`. */
  takeBlock(
    when: (block: Block) => 'now' | 'later' | 'never',
  ): (Portion & { stays: readonly Stay[] }) | 'later' | 'empty';
  fail(error: unknown): void;
}

export interface Portion {
  readonly source: WorkSource;
  readonly pieces: readonly Piece[];
  /** Leaves the pieces to be taken again, perhaps cut differently. */
  giveBack(): void;
  /** `resolved` has the results of these pieces only. */
  finish(resolved: Resolved, telemetry: BatchTelemetry): void;
}

/** What pieces take of a batch. */
export function costOf(pieces: readonly Piece[], { segmentBytes }: Tuning): number {
  return bytesIn(pieces) + inputsIn(pieces) * segmentBytes;
}

export function inputsIn(pieces: readonly Piece[]): number {
  return pieces.reduce((total, piece) => total + inputCountOf(piece), 0);
}

export function bytesIn(pieces: readonly Piece[]): number {
  return pieces.reduce((total, piece) => total + piece.end - piece.start, 0);
}
