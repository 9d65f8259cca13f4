/** What one scan's batches have shown so far: how large the next may be, and what went wrong with the last. */
import { KiB, MiB } from '../base/limits.js';
import { bytesIn, costOf, inputsIn, type Piece } from '../protocol/piece.js';
import type { Tuning } from '../protocol/tuning.js';
import type { Measures } from '../protocol/worker.js';
import type { RuleSet } from '../rules/rule-set.js';
import { WINDOW_GROUP_COUNT } from '../rules/tables/layout.js';

/** Per byte of input. */
export interface Rates {
  readonly frontier: number;
  readonly survivors: number;
}

/**
 * Rules without a keyword are searched in groups, and each group reads the whole batch. A running dispatch cannot be
 * cancelled, so batches get smaller with every so many groups: half the size for 8 to 15, a third for 16 to 23.
 */
const GROUPS_PER_FULL_BATCH = 8;
const BLOCK_SLACK = 4;

/** About the longest that a batch should take. */
const TARGET_MS = 1000;
/** While scans take turns, about the longest that one should hold a worker. */
const TURN_MS = 25;
/** About what a hit takes of a hit table. */
export const BYTES_PER_HIT = 112;
/** The time of a smaller batch is mostly fixed costs, and says nothing about a larger one. */
export const MIN_TIMED_BYTES = 64 * KiB;

/** A swept batch is slow for its size, so a few of the usual size would leave most workers idle. */
const DENSE_BATCH_BYTES = MiB;

/** Those whose last batch was dense. The next scan begins on that guess, which one batch puts right if it is wrong. */
const denseSets = new WeakSet<RuleSet>();

/** Each failed batch changes something here, so that work that runs again always gets further. */
export class BatchHistory {
  /** How much input the next batch should take. */
  batchBytes: number;
  /** The input of all its batches so far. */
  takenBytes = 0;
  /** How many workers are busy with its batches. */
  running = 0;
  /** Those of them that read large inputs. */
  runningLarge = 0;
  /** The time that workers have spent on it, by which they are shared. A running batch counts as `lastMs`. */
  workerMs = 0;
  lastMs = TURN_MS;
  /** How much input the next batch should take while other scans want workers too. Nothing until one has been timed. */
  turnBytes: number | undefined;
  /** How often its work has run again since a batch last succeeded. */
  requeues = 0;
  /** After trouble in a shared batch it runs alone, so that the scan at fault shows. */
  isIsolated = false;
  /** Once it has overflowed a buffer: the room that it needs, whatever the hints and other scans suggest. */
  rates: Rates | undefined;
  /** The GPU's owners that have ended under its batches. */
  ownersLost: Set<object> | undefined;
  /** A worker could not write its exchange file. */
  lacksExchange = false;

  /** As in the `Measures` of its last batch. */
  isDense = false;
  private readonly maxBatchBytes: number;
  /** Per offset in an input, how many workers ended while running its work alone from there. */
  private losses: Map<string, number> | undefined;

  constructor(
    private readonly set: RuleSet,
    private readonly tuning: Tuning,
  ) {
    const divisor = 1 + Math.floor(set.tables[WINDOW_GROUP_COUNT]! / GROUPS_PER_FULL_BATCH);
    this.batchBytes = this.maxBatchBytes = Math.ceil(tuning.batchBytes / divisor);
    if (denseSets.has(set)) this.noteDensity(true);
  }

  /** Its batches have been measured, and none gave a reason to make them smaller. */
  get isLight(): boolean {
    return this.turnBytes !== undefined && this.batchBytes === this.maxBatchBytes;
  }

  /** A block may be larger than a batch. It is given up only once batches have shrunk a good deal, as reading it costs more. */
  allowsBlock(blockBytes: number): boolean {
    const ratio = this.tuning.blockBytes / this.tuning.batchBytes;
    return blockBytes <= this.batchBytes * (ratio > 1 ? BLOCK_SLACK * ratio : 1);
  }

  /** Returns how many workers these pieces have now ended. Each place counts by itself, whatever the others do. */
  lostWorker([first]: readonly Piece[]): number {
    const place = `${first!.start}:${first!.inputName}`;
    this.losses ??= new Map();
    this.losses.set(place, (this.losses.get(place) ?? 0) + 1);
    return this.losses.get(place)!;
  }

  /** Lets batches grow back where hits have thinned out, and keeps those of costly rules from holding a worker for long. */
  succeeded(pieces: readonly Piece[], measures: Measures, tableBytes: number): void {
    const { survivors, ms } = measures;
    this.requeues = 0;
    this.rates &&= ratesOf(pieces, measures);
    const bytes = inputsIn(pieces) === 1 ? bytesIn(pieces) : costOf(pieces, this.tuning);
    const scaled = (factor: number): number =>
      bytes < MIN_TIMED_BYTES ? Infinity : Math.max(MIN_TIMED_BYTES, Math.floor(bytes * factor));
    const grown = 4 * survivors > this.tuning.maxCandidates ? this.batchBytes : Math.max(this.batchBytes, 2 * bytes);
    // Well below a limit, what a batch took says little about a larger one.
    const load = Math.max((ms.device + ms.resolve) / TARGET_MS, (2 * tableBytes) / this.tuning.tableBytes);
    this.batchBytes = Math.min(this.maxBatchBytes, grown, load > 1 / 4 ? scaled(1 / load) : Infinity);
    this.noteDensity(measures.isDense);
    if (bytes >= MIN_TIMED_BYTES) this.turnBytes = scaled(TURN_MS / (ms.read + ms.device + ms.resolve));
  }

  overflowed(pieces: readonly Piece[], measures: Measures, excess: number): void {
    const { frontier, survivors } = ratesOf(pieces, measures);
    this.rates = {
      frontier: Math.max(frontier, this.rates?.frontier ?? 0),
      survivors: Math.max(survivors, this.rates?.survivors ?? 0),
    };
    this.noteDensity(measures.isDense);
    if (this.isDense) this.shrink(pieces, 1);
    // Every candidate may be a hit. If few are, batches soon grow back.
    else if (excess > 1)
      this.shrink(pieces, Math.max(excess, (measures.survivors * BYTES_PER_HIT) / this.tuning.tableBytes));
  }

  /** These pieces were `excess` times too much for one batch. */
  shrink(pieces: readonly Piece[], excess: number): void {
    this.batchBytes = Math.min(this.batchBytes, Math.max(1, Math.floor(bytesIn(pieces) / (2 * Math.max(excess, 1)))));
  }

  private noteDensity(isDense = false): void {
    this.isDense = isDense;
    denseSets[isDense ? 'add' : 'delete'](this.set);
    if (isDense) this.batchBytes = Math.min(this.batchBytes, DENSE_BATCH_BYTES);
  }
}

function ratesOf(pieces: readonly Piece[], { frontier, survivors }: Measures): Rates {
  const bytes = Math.max(1, bytesIn(pieces));
  return { frontier: frontier / bytes, survivors: survivors / bytes };
}
