/**
 * One scan's work in input order. Inputs join at the tail, the queue takes batches from wherever bytes are waiting,
 * and results leave at the head, so pieces run in parallel and are joined in sequence.
 */
import { BatchHistory } from '../dispatch/batch-history.js';
import type { Hints, Priority } from '../dispatch/hints.js';
import type { Queue } from '../dispatch/queue.js';
import type { Portion, QueuedScan } from '../dispatch/queued-scan.js';
import type { Input, Inputs } from '../inputs/input.js';
import type { Block } from '../inputs/placement.js';
import { isLast } from '../protocol/piece.js';
import { costOf } from '../protocol/runs.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { Tuning } from '../protocol/tuning.js';
import type { ReportPlan } from '../render/reporter.js';
import { Cutter } from './cutter.js';
import { finish, outcomesOf, stretchOf, weightOf, type Entry, type Outcome } from './entries.js';
import { Lineup, type Taken } from './lineup.js';

export interface LaneOptions extends ReportPlan {
  readonly tuning: Tuning;
  /** How many bytes of uploads may wait ahead of the one being joined. */
  readonly readAhead: number;
  readonly priority: Priority;
  readonly hints: Hints;
}

const MAX_WAITING_ENTRIES = 32_768;
/** Results are not fetched further ahead than this weight. */
const MAX_UNJOINED_WEIGHT = 1 << 19;

export class Lane implements QueuedScan {
  readonly history: BatchHistory;
  private readonly lineup: Lineup;
  private readonly batches: BatchTelemetry[] = [];
  private readonly open = new Set<Input>();
  /** The ended uploads that have not been joined, and their bytes. */
  private readonly held = new Set<Input>();
  private heldBytes = 0;
  private unjoinedWeight = 0;
  private hasAllInputs = false;
  private readonly waiters: (() => void)[] = [];
  private readonly cutter: Cutter;

  /** Aborting `control` ends the lane, and the lane aborts it with any error of its own. */
  constructor(
    private readonly queue: Queue,
    private readonly control: AbortController,
    readonly options: LaneOptions,
  ) {
    this.cutter = new Cutter(options, options.tuning);
    this.history = new BatchHistory(options.set, options.tuning);
    this.lineup = new Lineup(this.cutter, this.history, options.tuning);
    control.signal.addEventListener('abort', () => this.notify());
  }

  get signal(): AbortSignal {
    return this.control.signal;
  }

  get isAbandoned(): boolean {
    return this.signal.aborted;
  }

  fail(error: unknown): void {
    this.control.abort(error);
  }

  /** Each batch's telemetry, and the finished pieces and skips in order. A group's bytes are given up when the next is asked for. */
  async *results(inputs: Inputs): AsyncGenerator<Iterable<Outcome | BatchTelemetry>> {
    const { lineup, batches } = this;
    this.admit(inputs).catch((error: unknown) => this.control.abort(error));
    try {
      for (;;) {
        await this.until(() => batches.length > 0 || (lineup.head ? !this.isPending(lineup.head) : this.hasAllInputs));
        if (batches.length > 0) {
          yield batches.splice(0);
          continue;
        }
        if (!lineup.head) return;
        const group = lineup.shift();
        yield outcomesOf(group, this.cutter);
        for (const entry of group) this.retire(entry);
        this.notify();
      }
    } finally {
      this.queue.withdraw(this);
      for (const { content } of this.open) content.close();
    }
  }

  /** Waits for `isMet`, and throws if the scan ends first. */
  async until(isMet: () => boolean): Promise<void> {
    const { signal } = this.control;
    while (!signal.aborted && !isMet()) await new Promise<void>((resolve) => this.waiters.push(resolve));
    signal.throwIfAborted();
  }

  take(maxBytes: number, wholeInputsOnly: boolean): Portion | undefined {
    const taken = this.lineup.take(this.reach, maxBytes, wholeInputsOnly);
    if (taken.pieces.length === 0) return undefined;
    const portion = this.portionOf(taken);
    if (!this.isWorthWaiting(taken, maxBytes)) return portion;
    portion.giveBack();
    return undefined;
  }

  takeBlock(when: (block: Block) => 'now' | 'later' | 'never'): ReturnType<QueuedScan['takeBlock']> {
    const taken = this.lineup.takeBlock(this.reach, when);
    if (typeof taken === 'string') return taken;
    return { ...this.portionOf(taken), stays: taken.entries.map(({ stay }) => stay!) };
  }

  /** Workers that outrun a listing would get many small batches. The end of one that is running brings the next offer. */
  private isWorthWaiting({ entries, pieces }: Taken, maxBytes: number): boolean {
    const { history, lineup } = this;
    const isListing = !this.hasAllInputs && entries.at(-1) === lineup.tail && pieces.at(-1)!.run !== undefined;
    return (
      isListing &&
      this.history.running > 0 &&
      costOf(pieces, this.options.tuning) < Math.min(maxBytes, history.batchBytes) / 2
    );
  }

  /** How many entries may be taken. The head is always let through, since only joining it makes room. */
  private get reach(): number {
    return this.signal.aborted ? 0 : this.unjoinedWeight > MAX_UNJOINED_WEIGHT ? 1 : Infinity;
  }

  private portionOf({ entries, pieces }: Taken): Portion {
    return {
      source: this,
      pieces,
      giveBack: () => entries.forEach((entry) => (entry.isTaken = false)),
      finish: (resolved, telemetry) => {
        entries.forEach((entry, i) => {
          finish(entry, pieces[i]!, resolved.pieces[i]!, resolved);
          this.unjoinedWeight += weightOf(entry);
        });
        this.batches.push(telemetry);
        this.notify();
      },
    };
  }

  /** For the head. One that waits for bytes keeps its input coming, and is offered again when they are there. */
  private isPending(entry: Entry): boolean {
    if ('code' in entry) return false;
    if ('run' in entry || entry.needed === undefined) return !entry.finished;
    const { content } = entry.input;
    if (content.ended || content.length >= entry.needed) {
      entry.needed = undefined;
      entry.isTaken = false;
      this.queue.offer(this);
    } else {
      content.hold(entry.start, content.length);
    }
    return true;
  }

  private async admit(inputs: Inputs): Promise<void> {
    const hasRoom = (): boolean => this.lineup.size < MAX_WAITING_ENTRIES && this.heldBytes <= this.options.readAhead;
    let previous: Input | undefined;
    for await (const input of inputs) {
      // An upload has ended by the time the next input comes.
      if (previous?.content.isHeld && this.open.has(previous)) {
        this.held.add(previous);
        this.heldBytes += previous.content.length;
      }
      previous = input.type === 'input' ? input : undefined;
      const wasEmpty = !this.lineup.head;
      if (input.type === 'input') this.addStretches(input);
      else this.lineup.push(input.type === 'skip' ? input.skip : { run: input.list, isTaken: false });
      // Behind a piece that is still to run, nobody who waits has anything to learn.
      if (wasEmpty || input.type === 'skip') this.notify();
      else if (!this.signal.aborted) this.queue.offer(this);
      if (!hasRoom() || this.signal.aborted) await this.until(hasRoom);
    }
    this.hasAllInputs = true;
    this.notify();
  }

  private addStretches(input: Input): void {
    const { content } = input;
    if (this.signal.aborted) content.close();
    this.open.add(input);
    if (!content.ended || content.isHeld)
      content.onChange = () => (content.error ? this.control.abort(content.error) : this.notify());
    const stays = input.placements;
    for (const stay of stays ?? [undefined]) this.lineup.push(stretchOf(input, stay));
  }

  private retire(entry: Entry): void {
    this.unjoinedWeight -= weightOf(entry);
    if (!('start' in entry)) return;
    const { input, piece } = entry.finished!;
    if (!isLast(piece)) {
      input.content.release(this.cutter.firstNeededFor(piece.end));
      return;
    }
    if (this.held.delete(input)) this.heldBytes -= input.content.length;
    this.open.delete(input);
    input.content.close();
  }

  private notify(): void {
    for (const wake of this.waiters.splice(0)) wake();
    if (!this.signal.aborted && this.lineup.head) this.queue.offer(this);
  }
}
