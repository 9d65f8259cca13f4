/**
 * One scan's work in input order. Inputs join at the tail, the queue takes batches from wherever bytes are waiting,
 * and results leave at the head, so pieces run in parallel and are joined in sequence.
 */
import { HitTableBuilder, rowCountOf } from '../hits/hit-table.js';
import type { ResolvedPiece } from '../hits/join.js';
import type { Input, Inputs, Skip } from '../inputs/input.js';
import type { ReportPlan } from '../hits/reporter.js';
import { isLast, NOTHING, type Piece, type Unreadable } from '../work/tasks.js';
import type { Tuning } from '../work/tuning.js';
import type { Block, Stay } from './blocks.js';
import { Cutter } from './cutter.js';
import type { Hints, Priority } from './hints.js';
import { Footing } from './footing.js';
import type { Portion, WorkSource } from './portion.js';
import type { Queue } from './queue.js';
import type { BatchTelemetry } from '../work/telemetry.js';

export interface LaneOptions extends ReportPlan {
  readonly tuning: Tuning;
  /** How many bytes of uploads may wait ahead of the one being joined. */
  readonly readAhead: number;
  readonly priority: Priority;
  readonly hints: Hints;
}

export interface Finished {
  readonly input: Input;
  readonly piece: Piece;
  readonly result: ResolvedPiece | Unreadable;
}

/** A range of an input. Until it is cut, the last of an input has no end. */
interface Stretch {
  readonly input: Input;
  readonly start: number;
  end: number;
  isTaken: boolean;
  /** Its place in a block, for as long as it is to be scanned there. */
  stay: Stay | undefined;
  finished?: Finished;
  /** It ran, and must run again once its input is this long or has ended. */
  needed?: number | undefined;
}

/** For an input that is one piece, and has none. */
export const NO_HITS: ResolvedPiece = { ...NOTHING, start: 0, end: 0, table: new HitTableBuilder(0).finish() };

const MAX_WAITING_ENTRIES = 32_768;
const MAX_PIECES_PER_BATCH = 2048;
/** Results are not fetched further ahead than this weight: a hit counts 1, and so do 64 characters of its text. */
const MAX_UNJOINED_WEIGHT = 1 << 19;

export class Lane implements WorkSource {
  readonly footing: Footing;
  private readonly entries: (Stretch | Skip)[] = [];
  private readonly batches: BatchTelemetry[] = [];
  private readonly open = new Set<Input>();
  /** The ended uploads that have not been joined, and their bytes. */
  private readonly held = new Set<Input>();
  private heldBytes = 0;
  private unjoinedWeight = 0;
  private hasAllInputs = false;
  private hasBlocks = false;
  private readonly waiters: (() => void)[] = [];
  private readonly cutter: Cutter;

  /** Aborting `control` ends the lane, and the lane aborts it with any error of its own. */
  constructor(
    private readonly queue: Queue,
    private readonly control: AbortController,
    readonly options: LaneOptions,
  ) {
    this.cutter = new Cutter(options, options.tuning);
    this.footing = new Footing(this.cutter);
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
  async *results(inputs: Inputs): AsyncGenerator<(Finished | Skip)[] | BatchTelemetry[]> {
    const { entries, batches } = this;
    this.admit(inputs).catch((error: unknown) => this.control.abort(error));
    try {
      for (;;) {
        await this.until(() => batches.length > 0 || (entries[0] ? !this.isPending(entries[0]) : this.hasAllInputs));
        if (batches.length > 0) {
          yield batches.splice(0);
          continue;
        }
        if (entries.length === 0) return;
        // Only whole inputs go together. A long one gives up its bytes piece by piece, so that more can arrive.
        let count = 0;
        while (count < entries.length && isSettled(entries[count]!)) count++;
        const group = entries.splice(0, Math.max(1, count)).map((entry) => ('code' in entry ? entry : entry.finished!));
        yield group;
        for (const entry of group) if (!('code' in entry)) this.retire(entry);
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
    const { entries, cutter } = this;
    const taken: Stretch[] = [];
    const pieces: Piece[] = [];
    const { reach } = this;
    let room = Math.min(maxBytes, cutter.batchBytes);
    for (let i = 0; i < Math.min(entries.length, reach) && room > 0 && pieces.length < MAX_PIECES_PER_BATCH; i++) {
      const entry = entries[i]!;
      if ('code' in entry || entry.isTaken || entry.stay) continue;
      this.undoCuts(i, entry);
      const piece = cutter.cut(entry.input, entry.start, Math.min(entry.end, entry.start + room));
      if (!piece || (wholeInputsOnly && !(piece.start === 0 && isLast(piece)))) break;
      if (piece.end < entry.end && !isLast(piece)) entries.splice(i + 1, 0, { ...entry, start: piece.end });
      entry.end = piece.end;
      entry.isTaken = true;
      taken.push(entry);
      pieces.push(piece);
      room -= cutter.costOf(piece);
    }
    return pieces.length === 0 ? undefined : this.portionOf(taken, pieces);
  }

  takeBlock(when: (block: Block) => 'now' | 'later' | 'never'): ReturnType<WorkSource['takeBlock']> {
    const taken: Stretch[] = [];
    let last: { block: Block; answer: ReturnType<typeof when> } | undefined;
    let isWaiting = false;
    for (let i = 0, end = this.hasBlocks ? Math.min(this.entries.length, this.reach) : 0; i < end; i++) {
      const entry = this.entries[i]!;
      if ('code' in entry || entry.isTaken || !entry.stay) continue;
      const { block } = entry.stay;
      if (last?.block !== block && taken.length > 0) break;
      if (last?.block !== block) last = { block, answer: this.cutter.takesWhole(block.bytes) ? when(block) : 'never' };
      if (last.answer === 'now') taken.push(entry);
      else if (last.answer === 'never') entry.stay = undefined;
      else isWaiting = true;
    }
    if (taken.length === 0) return isWaiting ? 'later' : 'empty';
    for (const entry of taken) entry.isTaken = true;
    const pieces = taken.map(({ input, start, end }) => this.cutter.cut(input, start, end)!);
    return { ...this.portionOf(taken, pieces), stays: taken.map(({ stay }) => stay!) };
  }

  /** How many entries may be taken. The head is always let through, since only joining it makes room. */
  private get reach(): number {
    return this.signal.aborted ? 0 : this.unjoinedWeight > MAX_UNJOINED_WEIGHT ? 1 : Infinity;
  }

  private portionOf(taken: readonly Stretch[], pieces: readonly Piece[]): Portion {
    return {
      source: this,
      pieces,
      giveBack: () => taken.forEach((entry) => (entry.isTaken = false)),
      finish: ({ counted, described, pieces: results }, telemetry) => {
        taken.forEach((entry, i) => {
          const [piece, found] = [pieces[i]!, results[i]!];
          if ('needed' in found) {
            entry.needed = found.needed;
            return;
          }
          const { start, end, options } = piece;
          const table = options.describes ? described : counted;
          const isQuiet =
            start === 0 &&
            isLast(piece) &&
            'open' in found &&
            found.firstRow === found.looseEndRow &&
            found.open.length === 0 &&
            !found.hasCrowdedRun;
          const result = isQuiet ? NO_HITS : 'fault' in found ? found : { ...found, start, end, table };
          entry.finished = { input: entry.input, piece, result };
          this.unjoinedWeight += weightOf(result);
        });
        this.batches.push(telemetry);
        this.notify();
      },
    };
  }

  /** For the head. One that waits for bytes keeps its input coming, and is offered again when they are there. */
  private isPending(entry: Stretch | Skip): boolean {
    if ('code' in entry) return false;
    if (entry.needed === undefined) return !entry.finished;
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

  /** Pieces that were given back are one range again. */
  private undoCuts(index: number, entry: Stretch): void {
    for (
      let next;
      (next = this.entries[index + 1]) && 'start' in next && next.input === entry.input && !next.isTaken && !next.stay;
    ) {
      entry.end = next.end;
      this.entries.splice(index + 1, 1);
    }
  }

  private async admit(inputs: Inputs): Promise<void> {
    const hasRoom = (): boolean =>
      this.entries.length < MAX_WAITING_ENTRIES && this.heldBytes <= this.options.readAhead;
    let previous: Input | undefined;
    for await (const input of inputs) {
      // An upload has ended by the time the next input comes.
      if (previous?.content.isHeld && this.open.has(previous)) {
        this.held.add(previous);
        this.heldBytes += previous.content.length;
      }
      previous = 'code' in input ? undefined : input;
      if ('code' in input) this.entries.push(input);
      else this.addStretches(input);
      // Behind a piece that is still to run, nobody who waits has anything to learn.
      if (this.entries.length === 1 || !previous) this.notify();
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
    const stays = input.stays as readonly Stay[] | undefined;
    this.hasBlocks ||= stays !== undefined;
    if (!stays) this.entries.push({ input, start: 0, end: Infinity, isTaken: false, stay: undefined });
    else for (const stay of stays) this.entries.push({ input, start: stay.start, end: stay.end, isTaken: false, stay });
  }

  private retire({ input, piece, result }: Finished): void {
    this.unjoinedWeight -= weightOf(result);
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
    if (!this.signal.aborted && this.entries.length > 0) this.queue.offer(this);
  }
}

function isSettled(entry: Stretch | Skip): boolean {
  return 'code' in entry || (entry.finished !== undefined && entry.start === 0 && isLast(entry.finished.piece));
}

function weightOf(result: ResolvedPiece | Unreadable): number {
  if ('fault' in result || result.looseEndRow === result.firstRow) return 0;
  const { table, firstRow, looseEndRow } = result;
  return (looseEndRow - firstRow) * (1 + Math.floor(table.strings.length / 64 / rowCountOf(table)));
}
