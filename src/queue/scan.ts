/** One scan from its inputs to its summary: joins the lane's pieces, applies caps, and yields what is to be reported. */
import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ServiceError, toProblem } from '../errors.js';
import type { DetailOptions } from '../hits/describe.js';
import { hitsInOrder, type Hit } from '../hits/hit.js';
import { Joiner, type Follower, type ResolvedPiece, type Run } from '../hits/join.js';
import { addDistance, NO_DISTANCE, type Distance } from '../hits/locator.js';
import { statusOf, type Findings, type Summary } from '../hits/summary.js';
import { Tally, type Caps } from '../hits/tally.js';
import type { Input, Inputs, Skip } from '../inputs/input.js';
import { UnreadableError } from '../inputs/source.js';
import type { RuleSet } from '../rules/rule-set.js';
import { contextStart } from '../work/batch-layout.js';
import type { Piece } from '../work/tasks.js';
import type { Tuning } from '../work/tuning.js';
import type { Hints, Priority } from './hints.js';
import { Lane } from './lane.js';
import { Meter } from './meter.js';
import type { Queue } from './queue.js';

export interface ScanPlan {
  readonly set: RuleSet;
  readonly setName: string;
  readonly inputs: Inputs;
  /** Without it, hits are only counted. */
  readonly detail: DetailOptions | undefined;
  readonly caps: Caps;
  /** Hits must come by input, start and rule, so those behind an open match wait for it. */
  readonly isOrdered: boolean;
  readonly tuning: Tuning;
  readonly readAhead: number;
  readonly backend: 'gpu' | 'cpu';
  readonly priority: Priority;
  readonly hints: Hints;
  readonly onEnd: (summary: Summary) => void;
  /** Awaited before each range is reported, when the findings and the summary cover exactly what is before it. */
  readonly beforeRange?: ((input: Input, start: number, end: number) => Promise<void>) | undefined;
}

/** Hits are handed over in groups of about this much text, with a turn of the event loop for other callers. */
const GROUP_LENGTH = 256 * 1024;
const TYPICAL_HIT_LENGTH = 256;

/** The state of the input that is being joined. */
interface Progress {
  readonly input: Input;
  readonly joiner: Joiner;
  base: Distance;
  isSkipped: boolean;
}

export class Scan {
  private readonly control = new AbortController();
  private readonly lane: Lane;
  private readonly tally: Tally;
  private readonly meter = new Meter();
  private readonly skipped: Skip[] = [];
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
    let progress: Progress | undefined;
    try {
      for await (const next of this.lane.results(this.plan.inputs)) {
        if ('batchId' in next) {
          this.meter.add(next, true);
          yield next;
          continue;
        }
        if ('code' in next) {
          yield this.skip(next);
          continue;
        }
        const { input, piece, result } = next;
        if (progress?.input === input && progress.isSkipped) continue;
        if (this.plan.beforeRange) await this.plan.beforeRange(input, piece.start, piece.end);
        if (progress?.input !== input) {
          progress = { input, joiner: new Joiner(), base: NO_DISTANCE, isSkipped: false };
          this.inputCount++;
        }
        try {
          if ('fault' in result) throw new UnreadableError(result.fault);
          yield* this.join(progress, piece, result);
        } catch (error) {
          if (!(error instanceof UnreadableError)) throw error;
          progress.isSkipped = true;
          yield this.skip({ input: input.name, code: 'unreadable', message: error.message });
        }
      }
      this.isFinished = true;
    } catch (error) {
      this.abort(error);
      throw error;
    } finally {
      this.abort(new ServiceError('cancelled', 'The results were no longer read.'));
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
      suppressed: 0,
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

  private async *join(progress: Progress, piece: Piece, result: ResolvedPiece): Findings {
    const waiting: Run[][] = [];
    for await (const runs of progress.joiner.join(result, this.followerFor(progress.input, piece))) {
      if (this.plan.isOrdered) waiting.push(runs);
      else yield* this.report(runs, progress, piece);
    }
    yield* this.report(waiting.flat(), progress, piece);
    if (result.distance) progress.base = addDistance(progress.base, result.distance.lines, result.distance.columns);
    this.bytes += piece.end - piece.start;
  }

  private async *report(runs: Run[], { input, base }: Progress, piece: Piece): Findings {
    const { tally } = this;
    const { set, detail } = this.plan;
    if (!detail) {
      for (const run of runs) tally.count(run);
      return;
    }
    const capped = runs.map((run) => tally.countAndCap(run));
    if (tally.isFull) {
      for (const run of capped) tally.drop(run);
      return;
    }
    let group: Hit[] = [];
    let length = 0;
    for (const hit of hitsInOrder(capped, {
      set,
      input,
      base,
      pieceStart: piece.start,
      revealBytes: detail.revealBytes,
    })) {
      if (tally.admit(hit.ruleId)) group.push(hit);
      length += TYPICAL_HIT_LENGTH + (hit.text?.length ?? 0);
      if (length < GROUP_LENGTH) continue;
      yield group;
      [group, length] = [[], 0];
      await nextTurn();
      this.signal.throwIfAborted();
    }
    if (group.length > 0) yield group;
  }

  private followerFor({ content }: Input, piece: Piece): Follower {
    const { set } = this.plan;
    let readableEnd = 0;
    return {
      follow: async (request) => {
        readableEnd = content.length;
        const source = content.source(contextStart(piece.start), readableEnd);
        const whole = { ...piece, source, readableEnd, isFinal: content.ended };
        const task = { kind: 'follow', piece: whole, request } as const;
        const { outcome, measures } = await this.queue.follow(set, task, this.signal);
        this.meter.add(measures, false);
        if ('fault' in outcome) throw new UnreadableError(outcome.fault);
        return outcome;
      },
      waitForBytes: async (start, end) => {
        content.hold(start, end);
        await this.lane.until(() => content.ended || content.length > readableEnd);
      },
    };
  }
}
