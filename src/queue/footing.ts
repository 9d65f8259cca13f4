/** What the queue remembers about a scan between batches. */
import type { Measures, Piece } from '../work/tasks.js';
import type { Cutter } from './cutter.js';
import { bytesIn, inputsIn } from './portion.js';

/** Per byte of input. */
export interface Rates {
  readonly frontier: number;
  readonly survivors: number;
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
    this.cutter.observe(inputsIn(pieces) === 1 ? bytesIn(pieces) : this.cutter.costOf(pieces), measures);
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
