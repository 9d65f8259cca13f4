/** One scan from its inputs to its summary: joins the lane's pieces, applies caps, and yields what is to be reported. */
import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ServiceError, toProblem } from '../base/errors.js';
import type { Queue } from '../dispatch/queue.js';
import type { Input, Inputs } from '../inputs/input.js';
import { runsOf, type Run } from '../protocol/hit-table.js';
import type { Hit } from '../protocol/hit.js';
import { addDistance, isLast, NO_DISTANCE, type Distance, type Piece } from '../protocol/piece.js';
import type { Skip } from '../protocol/skip.js';
import { UnreadableError } from '../protocol/source.js';
import { statusOf, type Summary } from '../protocol/summary.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import { END_OF_INPUT, type Horizon } from '../render/links.js';
import { Reporter } from '../render/reporter.js';
import { Tally, type Caps } from '../render/tally.js';
import { NO_HITS, type Finished } from './entries.js';
import { followerFor } from './follower.js';
import { HitGroups } from './hit-groups.js';
import { Joiner, type ResolvedPiece } from './join.js';
import { Meter } from './meter.js';
import { Lane, type LaneOptions } from './window.js';

type Findings = AsyncGenerator<Hit[] | Skip | BatchTelemetry, void>;

export interface ScanPlan extends LaneOptions {
  readonly setName: string;
  readonly inputs: Inputs;
  readonly caps: Caps;
  readonly backend: 'gpu' | 'cpu';
  readonly onEnd: (summary: Summary) => void;
  /** Awaited before each range is reported, when the findings and the summary cover exactly what is before it. Not for runs. */
  readonly beforeRange?: ((input: Input, start: number, end: number) => Promise<void>) | undefined;
}

const NO_LONGER_READ = new ServiceError('cancelled', 'The results were no longer read.');
const CROWDED_RUN = 'One encoded run has too many matches to report: decode it, and scan the result.';

/** The state of the input that is being joined. */
interface Progress {
  readonly input: Input;
  readonly joiner: Joiner;
  readonly reporter: Reporter;
  base: Distance;
  isSkipped: boolean;
  hasCrowdedRun: boolean;
}

export class Scan {
  private readonly control = new AbortController();
  private readonly lane: Lane;
  private readonly tally: Tally;
  private readonly meter = new Meter();
  private readonly gathered = new HitGroups();
  private readonly skipped: Skip[] = [];
  private progress: Progress | undefined;
  private lastName: string | undefined;
  private inputCount = 0;
  private bytes = 0;
  private isFinished = false;

  constructor(
    private readonly queue: Queue,
    private readonly plan: ScanPlan,
  ) {
    setMaxListeners(0, this.control.signal);
    this.tally = new Tally(plan.set, plan.caps);
    this.lane = new Lane(queue, this.control, plan);
  }

  get signal(): AbortSignal {
    return this.control.signal;
  }

  abort(reason: unknown): void {
    if (!this.isFinished) this.control.abort(reason);
  }

  /** Runs the scan as fast as its findings are taken. Throws if it fails or is aborted. */
  async *findings(): Findings {
    const { gathered } = this;
    const { beforeRange } = this.plan;
    try {
      for await (const group of this.lane.results(this.plan.inputs)) {
        for (const next of group) {
          if ('batchId' in next) {
            this.meter.add(next, next.backend);
            yield next;
          } else if ('count' in next) {
            this.inputCount += next.count;
            this.bytes += next.bytes;
            this.lastName = next.lastName;
          } else if ('code' in next) {
            if (!gathered.isEmpty) yield gathered.take();
            yield this.skip(next);
          } else if (this.progress?.input !== next.input || !this.progress.isSkipped) {
            if (!gathered.isEmpty && (beforeRange || !isComplete(next))) yield gathered.take();
            if (beforeRange) await beforeRange(next.input, next.piece.start, next.piece.end);
            if (!isComplete(next)) {
              yield* this.takeIn(next);
              continue;
            }
            // There can be millions of small inputs, so these pass through no further asynchronous step.
            for (const hits of next.result === NO_HITS ? [] : this.reportWhole(next.input, next.result)) {
              for (const hit of hits) if (gathered.add(hit)) yield* this.handOver();
            }
            this.count(next.input, next.piece);
          }
        }
        if (!gathered.isEmpty) yield gathered.take();
      }
      this.isFinished = true;
    } catch (error) {
      this.abort(error);
      throw error;
    } finally {
      this.abort(NO_LONGER_READ);
      this.plan.onEnd(this.summarize(this.signal.reason));
    }
  }

  /** `failure` is what kept the findings from being delivered, if anything did. */
  summarize(failure?: unknown): Summary {
    const counts = this.tally.summarize();
    const error = failure === undefined && this.isFinished ? undefined : toProblem(failure);
    return {
      status: statusOf({ ...counts, skipped: this.skipped }, error),
      inputs: this.inputCount,
      bytes: this.bytes,
      ...counts,
      skipped: this.skipped,
      ruleset: this.plan.setName,
      telemetry: this.meter.summarize(this.plan.backend),
      ...(error && { error }),
    };
  }

  private skip(skip: Skip): Skip {
    this.skipped.push(skip);
    return skip;
  }

  private count(input: Input, { start, end }: Pick<Piece, 'start' | 'end'>): void {
    this.lastName = input.name;
    if (input.view) return;
    this.inputCount += Number(start === 0);
    this.bytes += end - start;
  }

  private reporterFor(input: Input): Reporter {
    return new Reporter(this.plan, this.tally, input, this.lastName !== input.name);
  }

  private reportWhole(input: Input, { table, firstRow, endRow, looseEndRow }: ResolvedPiece): Iterable<Hit[]> {
    const runs = runsOf(table, endRow, looseEndRow).concat(runsOf(table, firstRow, endRow));
    return this.reporterFor(input).report(runs, 0, NO_DISTANCE, END_OF_INPUT);
  }

  /** With a turn of the event loop for other callers. */
  private async *handOver(): Findings {
    yield this.gathered.take();
    await nextTurn();
    this.signal.throwIfAborted();
  }

  private async *takeIn({ input, piece, result }: Finished): Findings {
    if (this.progress?.input !== input) {
      this.progress = {
        input,
        joiner: new Joiner(),
        reporter: this.reporterFor(input),
        base: NO_DISTANCE,
        isSkipped: false,
        hasCrowdedRun: false,
      };
    }
    const { progress } = this;
    try {
      if ('fault' in result) throw new UnreadableError(result.fault);
      yield* this.join(progress, piece, result);
      this.count(input, piece);
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      progress.isSkipped = true;
      this.count(input, { start: piece.start, end: piece.start });
      yield* this.report([], progress, piece, END_OF_INPUT);
      yield this.skip({ input: input.name, code: 'unreadable', message: error.message });
    }
  }

  private async *join(progress: Progress, piece: Piece, result: ResolvedPiece): Findings {
    const { input, reporter } = progress;
    const { lines = 0, columns = 0 } = result.distance ?? {};
    const end = addDistance(progress.base, lines, columns);
    const horizon = isLast(piece) ? END_OF_INPUT : { start: piece.end, line: end.lines + 1 };
    const waiting: Run[][] = [];
    const follower = followerFor(input.content, piece, this.lane, this.queue, this.meter);
    for await (const runs of progress.joiner.join(result, follower)) {
      if (this.plan.isOrdered || reporter.inspectsHits) waiting.push(runs);
      else yield* this.report(runs, progress, piece, horizon);
    }
    yield* this.report(waiting.flat(), progress, piece, horizon);
    progress.base = end;
    if (result.hasCrowdedRun && !progress.hasCrowdedRun) {
      progress.hasCrowdedRun = true;
      yield this.skip({ input: input.name, code: 'limit', message: CROWDED_RUN });
    }
  }

  private async *report(runs: Run[], { reporter, base }: Progress, piece: Piece, horizon: Horizon): Findings {
    const { gathered } = this;
    for (const hits of reporter.report(runs, piece.start, base, horizon)) {
      for (const hit of hits) if (gathered.add(hit)) yield* this.handOver();
    }
    if (!gathered.isEmpty) yield gathered.take();
  }
}

/** A whole input with nothing left open has no hit that joining could change. */
function isComplete(next: Finished): next is Finished & { result: ResolvedPiece } {
  const { piece, result } = next;
  return piece.start === 0 && isLast(piece) && 'open' in result && result.open.length === 0 && !result.hasCrowdedRun;
}
