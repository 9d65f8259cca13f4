/** Decides where one scan's inputs are cut into pieces, and how much goes in a batch. */
import type { MatchOptions } from '../hits/describe.js';
import { inspectsHits, type ReportPlan } from '../hits/reporter.js';
import { fileCountOf, inputAt, sizeAt, sliceRun, type FileRun } from '../inputs/file-run.js';
import { isUtf16, type Input } from '../inputs/input.js';
import { KiB } from '../limits.js';
import { MAX_CHAR_BYTES } from '../regex/utf8.js';
import { WINDOW_GROUP_COUNT } from '../rules/tables/layout.js';
import type { Measures, Piece } from '../work/tasks.js';
import type { Tuning } from '../work/tuning.js';
import { costOf } from './portion.js';

/** Each so many groups of dense rules halve, third, … a batch, since a running dispatch cannot be cancelled. */
const GROUPS_PER_FULL_BATCH = 8;
/** About the longest that a batch should take. A smaller one than this is not timed, as fixed costs rule it. */
const TARGET_MS = 1000;
const MIN_TIMED_BYTES = 64 * KiB;
/** What filters may read before a piece: their reach, in text that can take twice as much room as UTF-16. */
export const FILTER_LOOKBACK = 256 * KiB;
/** Enough for assertions and for a character that the cut divides, in UTF-16 too. */
const LEAST_LOOKBACK = 16;

export class Cutter {
  /** How much input the next batch should take. */
  batchBytes: number;
  private readonly maxBatchBytes: number;
  private readonly leastMargin: number;
  private readonly lookback: number;
  private counting: MatchOptions | undefined;

  constructor(
    private readonly plan: ReportPlan,
    private readonly tuning: Tuning,
  ) {
    const { set, matching } = plan;
    const readsAround =
      set.readsSurroundings || matching.inlineAllow || matching.revealBytes + matching.layers.length > 0;
    this.lookback = readsAround ? FILTER_LOOKBACK : LEAST_LOOKBACK;
    const share = 1 + Math.floor(set.tables[WINDOW_GROUP_COUNT]! / GROUPS_PER_FULL_BATCH);
    this.batchBytes = this.maxBatchBytes = Math.ceil(tuning.batchBytes / share);
    this.leastMargin = set.longestLiteral + MAX_CHAR_BYTES;
  }

  /** A piece from `start` to at most `limit`, or nothing if it is better to wait for more bytes. */
  cut(input: Input, start: number, limit: number): Piece | undefined {
    const { name, content, encoding } = input;
    const margin = Math.max(this.leastMargin, this.tuning.marginBytes);
    let end = Math.min(limit, content.ended ? content.length : content.length - margin);
    // With a quarter of a batch of an upload at hand, an idle worker does not wait for the rest.
    if (!content.ended && end < Math.min(limit, start + this.tuning.batchBytes / 4)) {
      if (content.overdue - this.leastMargin <= start) return undefined;
      end = Math.min(limit, content.length - this.leastMargin);
    }
    const readableEnd = Math.min(content.length, end + margin);
    const isFinal = content.ended && readableEnd === content.length;
    const readsOn = this.lookback === FILTER_LOOKBACK || isUtf16(input);
    const readable = {
      start: this.firstNeededFor(start),
      end: readsOn ? content.length : readableEnd,
      isFinal: readsOn ? content.ended : isFinal,
    };
    const source = content.source(readable.start, readable.end);
    const options =
      this.plan.countOnly && !inspectsHits(this.plan, input)
        ? (this.counting ??= { ...this.plan.matching, describes: false })
        : this.plan.matching;
    return { inputName: name, encoding, source, readable, start, end, readableEnd, isFinal, options };
  }

  /** A piece for as many of a run's first files as fit whole. The very first must. */
  cutRun(run: FileRun, room: number, maxFiles: number): Piece & { run: FileRun } {
    let [count, bytes] = [0, 0];
    for (const most = Math.min(maxFiles, fileCountOf(run)); count < most; count++) {
      if (bytes + count * this.tuning.segmentBytes + sizeAt(run, count) > room) break;
      bytes += sizeAt(run, count);
    }
    return { ...this.cut(inputAt(run, 0), 0, Infinity)!, end: bytes, readableEnd: bytes, run: sliceRun(run, 0, count) };
  }

  /** The first byte that a piece from `start` may read. */
  firstNeededFor(start: number): number {
    return Math.max(0, start - this.lookback);
  }

  /** A block is larger than a batch, and shrinks with it. */
  takesWhole(blockBytes: number): boolean {
    return blockBytes <= this.batchBytes * Math.max(1, this.tuning.blockBytes / this.tuning.batchBytes);
  }

  costOf(pieces: readonly Piece[]): number {
    return costOf(pieces, this.tuning);
  }

  /** A batch of `bytes` had `excess` times too many candidates. */
  shrink(bytes: number, excess: number): void {
    this.batchBytes = Math.min(this.batchBytes, Math.max(1, Math.floor(bytes / (2 * Math.max(excess, 1)))));
  }

  /** Lets batches grow back where hits have thinned out, and keeps those of costly rules from holding a worker for long. */
  observe(bytes: number, { survivors, ms }: Measures): void {
    const timely = Math.max(MIN_TIMED_BYTES, Math.floor((bytes * TARGET_MS) / (ms.device + ms.resolve)));
    const grown = 4 * survivors > this.tuning.maxSurvivors ? this.batchBytes : Math.max(this.batchBytes, 2 * bytes);
    this.batchBytes = Math.min(this.maxBatchBytes, grown, bytes >= MIN_TIMED_BYTES ? timely : Infinity);
  }
}
