/**
 * The part of a scan's inputs that is in hand. Inputs join at the tail, the queue takes batches from wherever bytes are
 * waiting, and results leave at the head, so pieces run in parallel and are joined in sequence.
 */
import { Condition } from '../base/condition.js';
import { KiB, MiB } from '../base/limits.js';
import { BatchHistory } from '../dispatch/batch-history.js';
import { EarlySearches } from '../dispatch/early-searches.js';
import type { Queue } from '../dispatch/queue.js';
import type { HandedOn, InputSize, QueuedScan, Taken, TakenBlock, TakenSlice } from '../dispatch/queued-scan.js';
import type { Input, Members, ScanItem } from '../inputs/input.js';
import type { Block } from '../inputs/placement.js';
import { byteLengthOf, type HitTable } from '../protocol/hit-table.js';
import { NO_TABLES } from '../protocol/open-tables.js';
import { costOf, isLast, isWhole, type MatchOptions } from '../protocol/piece.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import { Cutter } from './cutter.js';
import { Entries, sizeOf } from './entries.js';
import { isWork, type Entry, type RangeEntry, type WorkEntry } from './entry.js';
import { Forerun } from './forerun.js';
import { AT_START, type JoinState } from './position.js';
import { placeOf, type Placed } from './slice-cuts.js';
import { TableChain } from './table-chain.js';

export type WindowOptions = QueuedScan['options'] & {
  readonly matching: MatchOptions;
  /** How many bytes of uploads may wait ahead of the one being joined. */
  readonly readAhead: number;
  readonly isExcluded: ((name: string) => boolean) | undefined;
  /** As in `Inputs`. */
  readonly blocks?: readonly Block[] | undefined;
};

/** What has finished since the last group. */
export interface Group {
  readonly batches: readonly BatchTelemetry[];
  readonly entries: readonly Entry[];
  /** No later group has rows in these. */
  readonly lastTables: readonly HitTable[];
  readonly isNextReady: boolean;
}

const MAX_ENTRIES = 32_768;
/** No batch is begun while the hit tables that wait to be joined take more than this. */
const MAX_WAITING_TABLE_BYTES = 24 * MiB;
/** A group's tables are freed together, so it must be well below that. */
const GROUP_TABLE_BYTES = 2 * MiB;
/** A group is joined and sent to its renderer in one turn of the HTTP thread. */
const GROUP_ENTRIES = 4096;
const LIVE_END_BYTES = 64 * KiB;

/** The ended uploads or members that have not been joined, and their bytes. */
interface Held {
  readonly inputs: Set<Input>;
  bytes: number;
}

export class ScanWindow implements QueuedScan {
  readonly history: BatchHistory;
  readonly early: EarlySearches | undefined;
  readonly cutter: Cutter;
  /** The input in hand is still read from here on, though it has been joined further. */
  keptFrom = Infinity;
  private readonly entries: Entries;
  private readonly batches: BatchTelemetry[] = [];
  private readonly open = new Set<Input>();
  private readonly held: Held = { inputs: new Set(), bytes: 0 };
  /** Apart, since what lies behind an archive cannot make room before its members have. */
  private readonly heldMembers: Held = { inputs: new Set(), bytes: 0 };
  /** Archives are admitted one after the other, beside the inputs that follow them. */
  private lastArchive = Promise.resolve();
  /** The members that were admitted before their archive's turn, until joining reaches them. */
  private readonly foreruns = new Map<Input, Forerun>();
  /** For the inputs of several pieces. */
  private readonly chains = new Map<Input, TableChain>();
  private startOf: (input: Input) => JoinState = () => AT_START;
  /** Each table counts until the last entry that has rows in it is joined. */
  private readonly tableBytesOf = new Map<Entry, number>();
  private tableBytes = 0;
  private hasAllInputs = false;
  private isPaused = false;
  private readonly changed = new Condition();

  /** Aborting `control` ends the window, and the window aborts it with any error of its own. */
  constructor(
    private readonly queue: Queue,
    private readonly control: AbortController,
    readonly options: WindowOptions,
  ) {
    const { set, matching, tuning } = options;
    this.cutter = new Cutter(set, matching, tuning);
    this.history = new BatchHistory(set, tuning);
    this.early = options.blocks?.length ? new EarlySearches(options.blocks) : undefined;
    this.entries = new Entries(this.cutter, tuning, options.isExcluded);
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

  /** While it is paused, no batch is begun. */
  setPaused(isPaused: boolean): void {
    this.isPaused = isPaused;
    this.early?.stop();
    this.notify();
  }

  /** A group's bytes are given up when the next is asked for. Each input is scanned from `startOf` it on. */
  async *groups(
    inputs: AsyncIterable<ScanItem | Members>,
    startOf: (input: Input) => JoinState,
  ): AsyncGenerator<Group> {
    const { list } = this.entries;
    this.startOf = startOf;
    this.admit(inputs).then(
      () => {
        this.hasAllInputs = true;
        this.early?.stop();
        this.notify();
      },
      (error: unknown) => this.fail(error),
    );
    if (this.early) this.queue.offer(this);
    try {
      for (;;) {
        await this.until(() => (list[0] ? this.isReady(list[0]) : this.hasAllInputs) || this.batches.length > 0);
        if (list.length + this.batches.length === 0) return;
        const entries = this.entries.shift(this.groupLength());
        const lastTables = entries.flatMap((entry) =>
          isWork(entry) && this.tableBytesOf.has(entry) ? entry.table! : [],
        );
        yield {
          batches: this.batches.splice(0),
          entries,
          lastTables,
          isNextReady: list[0] !== undefined && isFinished(list[0]),
        };
        for (const entry of entries) this.retire(entry);
        this.notify();
      }
    } finally {
      this.early?.stop();
      this.queue.withdraw(this);
      for (const { content } of this.open) content.close();
    }
  }

  /** Waits for `isMet`, and throws if the scan ends first. */
  async until(isMet: () => boolean): Promise<void> {
    const { signal } = this.control;
    await this.changed.until(() => signal.aborted || isMet());
    signal.throwIfAborted();
  }

  bytesLeft(most: number, size?: InputSize): number {
    return this.hasAllInputs ? this.entries.bytesLeft(most, size) : most;
  }

  take(maxBytes: number, wholeInputsOnly: boolean, size?: InputSize): Taken | undefined {
    const { list } = this.entries;
    const head = list[0];
    const room = Math.min(maxBytes, this.history.batchBytes);
    // Results out of order can only wait, and must leave room for those before them.
    const isInOrder = this.tableBytes > MAX_WAITING_TABLE_BYTES / 2;
    const entries = this.entries.take(this.depth, room, wholeInputsOnly, isInOrder ? undefined : size);
    const last = entries.at(-1);
    // An excluded file may have been all that was left, or all that kept a finished entry from the head.
    if (list[0] !== head) this.notify();
    if (!last) return undefined;
    const taken: Taken = { ...this.takenOf(entries), size: sizeOf(last) };
    if (entries.every((entry) => entry.type === 'files' || entry.input.content.ended))
      taken.handOn = (places) =>
        places ? this.sliceOf(entries.map((entry, i) => ({ entry, ...places[i]! }))) : this.takenOf(entries);
    if (this.history.running === 0 || costOf(taken.pieces, this.options.tuning) >= room / 2) return taken;
    // Workers that outrun listing or unpacking would get many small batches. The end of a running one brings the next offer.
    const next = list[list.lastIndexOf(last) + 1];
    const isMoreComing = next ? next.type === 'members' : !this.hasAllInputs && last.type === 'files';
    if (!isMoreComing) return taken;
    taken.giveBack();
    return undefined;
  }

  takeBlock(when: (block: Block) => 'now' | 'later' | 'never'): TakenBlock | 'later' | 'empty' {
    const placed = this.entries.takeBlock(this.depth, !this.hasAllInputs && this.hasRoom(), (block) =>
      this.history.allowsBlock(block.bytes) ? when(block) : 'never',
    );
    if (typeof placed === 'string') return placed;
    return { ...this.sliceOf(placed), block: placed[0]!.block };
  }

  private sliceOf(placed: readonly Placed[]): TakenSlice {
    const cutAt = (position: number): TakenSlice[] =>
      this.entries.cutAt(placed, position).map((side) => this.sliceOf(side));
    return { ...this.takenOf(placed.map(({ entry }) => entry)), places: placed.map(placeOf), cutAt };
  }

  /** How many entries may be taken. When results pile up, only those ahead of them are, since joining alone makes room. */
  private get depth(): number {
    if (this.signal.aborted || this.isPaused) return 0;
    if (this.tableBytes <= MAX_WAITING_TABLE_BYTES) return Infinity;
    let bytes = 0;
    const { list } = this.entries;
    const pileEnd = list.findIndex((entry) => (bytes += this.tableBytesOf.get(entry) ?? 0) > GROUP_TABLE_BYTES);
    // Some of the pile may be in the group that is being joined.
    return Math.max(1, pileEnd);
  }

  private hasRoom(members?: Members): boolean {
    const { inputs, bytes } = members ? this.heldMembers : this.held;
    return (members ? inputs.size : this.entries.size) < MAX_ENTRIES && bytes <= this.options.readAhead;
  }

  private takenOf(entries: readonly WorkEntry[]): HandedOn {
    for (const entry of entries)
      if (entry.type === 'range' && entry.start > 0 && this.options.set.tableSign !== undefined)
        entry.piece = { ...entry.piece!, tables: this.chainOf(entry.input).assumedAt(entry.start) };
    return {
      scan: this,
      pieces: entries.map(({ piece }) => piece!),
      giveBack: (leavesBlock) => {
        for (const entry of entries) {
          entry.piece = undefined;
          if (leavesBlock) entry.placement = undefined;
        }
      },
      finish: ({ table, pieces }, telemetry?: BatchTelemetry) => {
        entries.forEach((entry, i) => {
          entry.table = table;
          entry.result = pieces[i];
        });
        const last = entries.findLast(({ result }) => result!.type !== 'wanting');
        if (last) {
          this.tableBytesOf.set(last, byteLengthOf(table));
          this.tableBytes += byteLengthOf(table);
        }
        for (const entry of entries) if (entry.type === 'range') this.check(entry);
        if (telemetry) this.batches.push(telemetry);
        this.notify();
      },
      report: (telemetry) => {
        this.batches.push(telemetry);
        this.notify();
      },
    };
  }

  /** For the head. One that waits for bytes keeps its input coming, and is offered again when they are there. */
  private isReady(head: Entry): boolean {
    if (head.type === 'range' && head.result?.type === 'wanting') {
      const { content } = head.input;
      if (content.ended || content.length >= head.result.needed) {
        head.piece = head.result = undefined;
        this.queue.offer(this);
      } else if (this.options.matching.redacts && isLiveEnd(head)) {
        // The lines before the one that wants more bytes can be given now.
        this.entries.halveFirst();
        this.queue.offer(this);
      } else {
        content.hold(head.start, content.length);
      }
    } else if (head.type === 'range' && head.input.content.length < head.start) {
      // A job that resumes within an archive passes over these bytes.
      this.cutter.release(head.input.content, head.input.content.length);
    }
    return isFinished(head);
  }

  /** A long input ends the group after each piece, so that it gives up those bytes and more can arrive. */
  private groupLength(): number {
    const { list } = this.entries;
    let count = 0;
    const most = Math.min(list.length, GROUP_ENTRIES);
    for (let bytes = 0; count < most && bytes < GROUP_TABLE_BYTES && isFinished(list[count]!);) {
      const entry = list[count++]!;
      if (entry.type === 'range' && !isLast(entry.piece!)) break;
      bytes += this.tableBytesOf.get(entry) ?? 0;
    }
    return count;
  }

  /** With `members`, the items are theirs, and the first may have been admitted `early`. */
  private async admit(items: AsyncIterable<ScanItem | Members>, members?: Members, early?: Input): Promise<void> {
    const { list } = this.entries;
    const held = members ? this.heldMembers : this.held;
    let previous: Input | undefined;
    const holdPrevious = (): void => {
      if (!previous?.content.isHeld || !this.open.has(previous)) return;
      held.inputs.add(previous);
      held.bytes += previous.content.length;
    };
    for await (const item of items) {
      // An upload has ended by the time the next input comes.
      holdPrevious();
      previous = item.type === 'input' ? item : undefined;
      if (item === early) continue;
      if (previous) this.watch(previous);
      const isFirst = list[0] === members;
      this.entries.add(item, previous && this.startOf(previous).offset, members);
      if (item.type === 'members') this.admitInTurn(item);
      // Behind a piece that is still to run, nobody who waits has anything to learn.
      if (isFirst || item.type === 'skip' || item.type === 'link') this.notify();
      else if (!this.signal.aborted) this.queue.offer(this);
      if (!this.hasRoom(members) || this.signal.aborted) await this.until(() => this.hasRoom(members));
    }
    if (!members) return;
    holdPrevious();
    this.entries.remove(members);
    this.notify();
  }

  private admitInTurn(members: Members): void {
    let early: Input | undefined;
    let hasTurn = false;
    void members.longFirst.then((input) => {
      if (hasTurn || this.signal.aborted) return;
      this.watch((early = input));
      this.foreruns.set(input, new Forerun());
      this.entries.add(input, 0, members);
      this.notify();
    });
    this.lastArchive = this.lastArchive
      .then(() => {
        hasTurn = true;
        return this.admit(members.items, members, early);
      })
      .catch((error: unknown) => this.fail(error));
  }

  private chainOf(input: Input): TableChain {
    const { offset, tables = NO_TABLES, created = [] } = this.startOf(input);
    return this.chains.get(input) ?? this.chains.set(input, new TableChain(offset, tables, created)).get(input)!;
  }

  /** For a piece that has run. By the time that one is the head, it has been found right or is to run again. */
  private check(entry: RangeEntry): void {
    if (!isFinished(entry) || isWhole(entry.piece!)) return;
    const { right, wrong } = this.chainOf(entry.input).add(entry);
    for (const other of right) this.releaseEarly(other);
    for (const other of wrong) {
      other.piece = other.result = undefined;
      this.forgetTable(other);
    }
  }

  private forgetTable(entry: Entry): void {
    this.tableBytes -= this.tableBytesOf.get(entry) ?? 0;
    this.tableBytesOf.delete(entry);
  }

  /** Finished pieces still take memory, so past some number the unpacking is left to wait. */
  private releaseEarly(entry: RangeEntry): void {
    const forerun = this.foreruns.get(entry.input);
    if (forerun?.add(entry) && this.entries.list.length < MAX_ENTRIES / 2)
      this.cutter.release(entry.input.content, forerun.settledTo);
  }

  private watch(input: Input): void {
    const { content } = input;
    if (this.signal.aborted) content.close();
    this.open.add(input);
    if (!content.ended || content.isHeld)
      content.onChange = () => (content.error ? this.control.abort(content.error) : this.notify());
  }

  private retire(entry: Entry): void {
    this.forgetTable(entry);
    if (entry.type !== 'range') return;
    const { input, piece } = entry;
    this.foreruns.delete(input);
    if (!isLast(piece!)) {
      this.cutter.release(input.content, Math.min(this.keptFrom, piece!.end));
      if (this.keptFrom < piece!.end) input.content.hold(this.keptFrom, piece!.end);
      return;
    }
    for (const held of [this.held, this.heldMembers]) if (held.inputs.delete(input)) held.bytes -= input.content.length;
    this.open.delete(input);
    this.chains.delete(input);
    input.content.close();
  }

  private notify(): void {
    this.changed.notify();
    if (!this.signal.aborted && this.entries.list.length > 0) this.queue.offer(this);
  }
}

/** Whether it is more than a byte, near where a stream has paused. */
function isLiveEnd({ start, end, input: { content } }: RangeEntry): boolean {
  return end - start > 1 && content.overdue === content.length && content.length - end <= LIVE_END_BYTES;
}

function isFinished(entry: Entry): boolean {
  return isWork(entry) ? entry.result !== undefined && entry.result.type !== 'wanting' : entry.type !== 'members';
}
