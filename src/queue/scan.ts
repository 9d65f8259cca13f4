/** One scan from its inputs to its summary: joins the lane's pieces, applies caps, and yields what is to be reported. */
import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ServiceError, toProblem } from '../errors.js';
import { END_OF_INPUT, type Horizon } from '../hits/filters/links.js';
import type { Hit } from '../hits/hit.js';
import { Joiner, type Follower, type ResolvedPiece, type Run } from '../hits/join.js';
import { addDistance, NO_DISTANCE, type Distance } from '../hits/locator.js';
import { Reporter } from '../hits/reporter.js';
import { statusOf, type Findings, type Summary } from '../hits/summary.js';
import { Tally, type Caps } from '../hits/tally.js';
import type { PackedInputs } from '../inputs/file-run.js';
import type { Input, Skip } from '../inputs/input.js';
import { UnreadableError } from '../inputs/source.js';
import { isLast, type Piece } from '../work/tasks.js';
import { NO_HITS, type Finished } from './entries.js';
import { Lane, type LaneOptions } from './lane.js';
import { Meter } from './meter.js';
import type { Queue } from './queue.js';

export interface ScanPlan extends LaneOptions {
  readonly setName: string;
  readonly inputs: PackedInputs;
  readonly caps: Caps;
  /** Hits must come by input, start and rule, so those behind an open match wait for it. */
  readonly isOrdered: boolean;
  readonly backend: 'gpu' | 'cpu';
  readonly onEnd: (summary: Summary) => void;
  /** Awaited before each range is reported, when the findings and the summary cover exactly what is before it. Not for runs. */
  readonly beforeRange?: ((input: Input, start: number, end: number) => Promise<void>) | undefined;
}

/** Hits are handed over in groups of about this much text, with a turn of the event loop for other callers. */
const GROUP_LENGTH = 256 * 1024;
const TYPICAL_HIT_LENGTH = 256;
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
    try {
      for await (const group of this.lane.results(this.plan.inputs)) {
        for (const next of group) {
          if ('batchId' in next) {
            this.meter.add(next, next.backend);
            yield next;
          } else if ('code' in next) {
            yield this.skip(next);
          } else if ('count' in next) {
            this.inputCount += next.count;
            this.bytes += next.bytes;
            this.lastName = next.lastName;
          } else if (this.progress?.input !== next.input || !this.progress.isSkipped) {
            if (this.plan.beforeRange) await this.plan.beforeRange(next.input, next.piece.start, next.piece.end);
            // Most small inputs are one piece without hits, and there can be millions of them.
            if (next.piece.start === 0 && next.result === NO_HITS) this.count(next.input, next.piece);
            else yield* this.takeIn(next);
          }
        }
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

  private async *takeIn({ input, piece, result }: Finished): Findings {
    if (this.progress?.input !== input) {
      const reporter = new Reporter(this.plan, this.tally, input, this.lastName !== input.name);
      this.progress = {
        input,
        joiner: new Joiner(),
        reporter,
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
    for await (const runs of progress.joiner.join(result, this.followerFor(input, piece))) {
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
    let group: Hit[] = [];
    let length = 0;
    for (const hits of reporter.report(runs, piece.start, base, horizon)) {
      for (const hit of hits) {
        group.push(hit);
        length += TYPICAL_HIT_LENGTH + (hit.text === undefined ? 0 : revealedLength(hit));
        if (length < GROUP_LENGTH) continue;
        yield group;
        [group, length] = [[], 0];
        await nextTurn();
        this.signal.throwIfAborted();
      }
    }
    if (group.length > 0) yield group;
  }

  private followerFor({ content }: Input, piece: Piece): Follower {
    const { set } = this.plan;
    let length = 0;
    const waitFor = async (start: number, end: number, needed: number): Promise<void> => {
      content.hold(start, end);
      await this.lane.until(() => {
        // An upload runs only a little ahead of what is held.
        if (needed > length + 1) content.hold(start, content.length);
        return content.ended || content.length >= needed;
      });
    };
    return {
      follow: async (request) => {
        for (;;) {
          length = content.length;
          const readable = { start: piece.readable.start, end: length, isFinal: content.ended };
          const whole = { ...piece, readable, source: content.source(readable.start, length) };
          const { outcome, measures } = await this.queue.follow(
            set,
            { kind: 'follow', piece: whole, request },
            this.signal,
          );
          this.meter.add(measures);
          if ('fault' in outcome) throw new UnreadableError(outcome.fault);
          if (!('needed' in outcome)) return outcome;
          await waitFor(request.cursor, length, outcome.needed);
        }
      },
      waitForBytes: (start, end) => waitFor(start, end, length + 1),
    };
  }
}

function revealedLength({ text = '', lineText = '', before = [], after = [] }: Hit): number {
  return [text, lineText, ...before, ...after].reduce((total, part) => total + part.length, 0);
}
