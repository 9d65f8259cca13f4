/** The main thread's side of unpacking one top-level input: it lends blocks to the thread, and makes inputs of what comes back. */
import { asError } from '../../base/errors.js';
import { KiB } from '../../base/limits.js';
import type { ArchiveFormat } from '../../protocol/signatures.js';
import type { Skip } from '../../protocol/skip.js';
import { BLOCK_BYTES } from '../../protocol/source.js';
import { offsetInArchive } from '../archives/shell.js';
import type { Input, SkipItem, UnpackOptions } from '../input.js';
import type { Spool } from '../spool/spool.js';
import type { Report } from '../threads/messages.js';
import { startTask, type Listener } from '../threads/pool.js';
import { Feed, windowOf } from './feed.js';
import { Member, type BlockOwner } from './member.js';
import type { Opening, Part, ToUnpacker } from './messages.js';
import { skipFor, withEncoding } from './options.js';
import { AHEAD_BYTES_PER_INPUT, type Room, type Tenant } from './room.js';
import { SkipList } from './skip-list.js';

/** Blocks lent at once: enough that the thread seldom waits for the next, and fewer when there is no room to spare. */
const LOAN = 4;
const SCANT_LOAN = 2;
const SMALL_INPUT_BYTES = 64 * KiB;

export class Unpacking implements Listener, Tenant, BlockOwner {
  readonly spool: Spool;
  /** Resolves when the thread has let go of the input and the spool. */
  readonly settled: Promise<void>;
  isRunning = true;
  private readonly send: (message: ToUnpacker) => void;
  private readonly feed: Feed;
  private readonly skips: SkipList;
  private readonly lent = new Set<number>();
  private readonly asides = new Map<number, number[]>();
  private heldBlocks = 0;
  /** Opened but not handed over, in order. */
  private waiting: Input[] = [];
  private growing: Member | undefined;
  private isAwaited = false;
  private isClosed = false;
  private error: Error | undefined;
  private wake = (): void => undefined;
  private settle = (): void => undefined;

  constructor(
    private readonly origin: Input,
    format: ArchiveFormat,
    private readonly options: UnpackOptions,
    private readonly room: Room,
  ) {
    const { name, content } = origin;
    const { spool, limits } = room.context;
    this.spool = spool;
    this.settled = new Promise((resolve) => (this.settle = resolve));
    this.skips = new SkipList(name, options.isExcluded);
    const window = windowOf(content, 0);
    // Content that stays where it is can be its own packed view.
    const packedFromDepth = !options.wantsPacked ? Infinity : content.isHeld ? 0 : 1;
    const hasExclusions = options.isExcluded !== undefined;
    const task = { name, format, window, limits, spoolFds: spool.fds, packedFromDepth, hasExclusions };
    const isSmall = content.ended && content.length <= SMALL_INPUT_BYTES;
    this.send = startTask({ kind: 'unpack', ...task }, isSmall ? 'short' : 'long', this);
    this.feed = new Feed(
      content,
      (window) => this.send({ kind: 'window', window }),
      (error) => this.close(error),
    );
    room.tenants.add(this);
    this.topUp();
  }

  /** The next input, which comes only once the one before it has ended. Nothing after the last. */
  async next(): Promise<Input | undefined> {
    while (this.waiting.length === 0 && this.isRunning && !this.error) {
      this.isAwaited = true;
      this.topUp();
      await new Promise<void>((resolve) => (this.wake = resolve));
      this.isAwaited = false;
    }
    if (this.error) throw this.error;
    const input = this.waiting.shift();
    // Whoever takes an input that is still growing may read it to its end before asking for another.
    if (input && !input.content.ended) this.room.offer();
    return input;
  }

  /** What follows the last of `next`. Skips come last, so that a job never resumes between two of them. */
  *ending(): Generator<Input | SkipItem> {
    const { origin } = this;
    const { name, index, content } = origin;
    if (this.options.wantsPacked && !content.isHeld)
      yield { type: 'input', name, index, content, origin, view: { kind: 'packed' } };
    for (const skip of this.skips.entries) yield { type: 'skip', skip };
  }

  /** Gives back all that has not been handed over. What the thread may still write to follows when it ends. */
  close(reason: Error): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.error = reason;
    this.feed.stop();
    if (this.isRunning) this.send({ kind: 'cancel' });
    for (const { content } of this.waiting.splice(0)) content.close();
    for (const id of this.asides.keys()) for (const position of this.takeAside(id)) this.drop(position);
    if (this.growing) {
      this.growing.error = reason;
      this.growing.onChange();
    }
    this.wake();
  }

  topUp(): void {
    if (this.isClosed || !this.isRunning) return;
    const { room, growing, lent } = this;
    const isNeeded =
      this.waiting.length === 0 && (growing ? growing.unscanned <= room.context.readAhead : this.isAwaited);
    const mayRunAhead = (): boolean => room.hasSpace && this.heldBlocks * BLOCK_BYTES < AHEAD_BYTES_PER_INPUT;
    const positions: number[] = [];
    while ((isNeeded && lent.size < SCANT_LOAN) || (lent.size < LOAN && mayRunAhead())) {
      positions.push(room.allocate());
      lent.add(positions.at(-1)!);
      this.heldBlocks++;
    }
    if (positions.length > 0) void this.spool.writable.then(() => this.send({ kind: 'blocks', positions }));
  }

  drop(position: number): void {
    if (this.room.drop(position)) this.heldBlocks--;
  }

  onProgress(): void {
    if (this.isRunning) this.room.offer();
  }

  onReport(report: Report): void {
    if (this.isClosed) return;
    try {
      if (report.kind === 'need') this.feed.request(report.start, report.length);
      if (report.kind === 'ask') this.send({ kind: 'verdict', isExcluded: this.options.isExcluded!(report.name) });
      if (report.kind === 'aside') this.putAside(report.aside, report.position);
      if (report.kind === 'parcel') this.unwrap(report.position, report.parts, report.skips);
      this.topUp();
    } catch (error) {
      this.close(asError(error));
    }
  }

  onEnd(error: Error | undefined): void {
    this.isRunning = false;
    this.room.tenants.delete(this);
    if (error) this.close(error);
    for (const position of this.lent) this.drop(position);
    this.origin.content.close();
    this.settle();
    this.wake();
  }

  /** Views wait for the whole archive, so they count against `--max-spool` as an open match does. */
  private putAside(id: number, position: number): void {
    this.spool.charge(BLOCK_BYTES);
    this.lent.delete(position);
    if (!this.asides.get(id)?.push(position)) this.asides.set(id, [position]);
  }

  private takeAside(id: number): number[] {
    const positions = this.asides.get(id) ?? [];
    this.asides.delete(id);
    this.spool.charge(-positions.length * BLOCK_BYTES);
    return positions;
  }

  private unwrap(block: number, parts: readonly Part[], skips: readonly Skip[]): void {
    let position = block;
    for (const { opening, length, isLast } of parts) {
      const member = opening ? this.open(opening) : this.growing!;
      if (length > 0) {
        this.room.share(position);
        member.append(position, length);
        position += length;
      }
      member.ended = isLast;
      this.growing = isLast ? undefined : member;
      member.onChange();
    }
    for (const skip of skips) this.skips.add(skip);
    this.lent.delete(block);
    this.drop(block);
    if (this.waiting.length > 0) this.wake();
  }

  private open(opening: Opening): Member {
    const { origin, options } = this;
    const content = new Member(this);
    const input = { type: 'input' as const, name: opening.name, index: origin.index, content, origin };
    if (opening.kind !== 'member') {
      for (const position of this.takeAside(opening.aside)) content.append(position, BLOCK_BYTES);
      const view =
        opening.kind === 'packed'
          ? { kind: opening.kind }
          : { kind: opening.kind, offsetInArchive: (offset: number) => offsetInArchive(opening.segments, offset) };
      this.waiting.push({ ...input, view });
    } else if (options.isExcluded?.(opening.name)) {
      content.close();
    } else {
      const skip = skipFor(opening.name, opening.signature, options);
      if (skip) this.skips.add(skip);
      this.waiting.push(withEncoding(input, opening.signature, options));
    }
    return content;
  }
}
