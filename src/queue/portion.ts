/** What the queue takes from a scan for one batch, and what it remembers about a scan between batches. */
import type { HitTable } from '../hits/hit-table.js';
import type { PieceResult } from '../hits/resolve.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { Measures, Piece, Unreadable } from '../work/tasks.js';
import type { Tuning } from '../work/tuning.js';
import type { Cutter } from './cutter.js';
import type { Hints, Priority } from './hints.js';
import type { BatchTelemetry } from '../work/telemetry.js';

export interface WorkSource {
  readonly options: {
    readonly set: RuleSet;
    readonly tuning: Tuning;
    readonly priority: Priority;
    readonly hints: Hints;
  };
  readonly signal: AbortSignal;
  readonly footing: Footing;
  /** The next pieces, if any are ready. */
  take(maxBytes: number, wholeInputsOnly: boolean): Portion | undefined;
  fail(error: unknown): void;
}

export interface Portion {
  readonly source: WorkSource;
  readonly pieces: readonly Piece[];
  /** Leaves the pieces to be taken again, perhaps cut differently. */
  giveBack(): void;
  finish(table: HitTable, results: readonly (PieceResult | Unreadable)[], telemetry: BatchTelemetry): void;
}

/** Per byte of input. */
export interface Rates {
  readonly frontier: number;
  readonly survivors: number;
}

export function bytesIn(pieces: readonly Piece[]): number {
  return pieces.reduce((total, piece) => total + piece.end - piece.start, 0);
}

/** Each setback changes something here, so that work that runs again always gets further. */
export class Footing {
  /** How many workers are busy with its batches. */
  running = 0;
  /** How often its work has run again since a batch last succeeded. */
  requeues = 0;
  /** After trouble in a shared batch it runs alone, so that the scan at fault shows. */
  isIsolated = false;
  /** Once it has overflowed a buffer: the room that it needs, whatever the hints and other scans suggest. */
  rates: Rates | undefined;
  /** Per offset in an input, how many workers ended while running its work alone from there. */
  private readonly losses = new Map<string, number>();

  constructor(private readonly cutter: Cutter) {}

  /** Returns how many workers these pieces have now ended. Each place counts by itself, whatever the others do. */
  lostWorker([first]: readonly Piece[]): number {
    const place = `${first!.start}:${first!.inputName}`;
    this.losses.set(place, (this.losses.get(place) ?? 0) + 1);
    return this.losses.get(place)!;
  }

  succeeded(pieces: readonly Piece[], measures: Measures): void {
    this.requeues = 0;
    this.rates &&= ratesOf(pieces, measures);
    const cost = pieces.reduce((total, piece) => total + this.cutter.costOf(piece), 0);
    this.cutter.observe(pieces.length === 1 ? bytesIn(pieces) : cost, measures);
  }

  overflowed(pieces: readonly Piece[], measures: Measures, excess: number): void {
    const { frontier, survivors } = ratesOf(pieces, measures);
    this.rates = {
      frontier: Math.max(frontier, this.rates?.frontier ?? 0),
      survivors: Math.max(survivors, this.rates?.survivors ?? 0),
    };
    if (excess > 1) this.shrink(pieces, excess);
  }

  shrink(pieces: readonly Piece[], excess: number): void {
    this.cutter.shrink(bytesIn(pieces), excess);
  }
}

function ratesOf(pieces: readonly Piece[], { frontier, survivors }: Measures): Rates {
  const bytes = Math.max(1, bytesIn(pieces));
  return { frontier: frontier / bytes, survivors: survivors / bytes };
}
