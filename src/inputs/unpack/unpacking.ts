/** The HTTP thread's side of unpacking one archive: it lends spool blocks to an `Extractor`, and makes inputs of what that writes there. */
import { Condition } from '../../base/condition.js';
import { asError } from '../../base/errors.js';
import { KiB, MiB } from '../../base/limits.js';
import { FORMATS, type ArchiveFormat } from '../../protocol/signatures.js';
import type { Skip } from '../../protocol/skip.js';
import { BLOCK_BYTES } from '../../protocol/source.js';
import type { FromExtractor, MemberBytes, MemberStart, ToExtractor, Window } from '../../protocol/unpacking.js';
import { skipFor, withEncoding } from '../unsupported.js';
import type { Content, Input, SkipItem, UnpackOptions } from '../input.js';
import type { Spool } from '../spool/spool.js';
import { startTask, type DocumentSeries, type Listener } from '../thread-pool.js';
import { Member, type BlockOwner } from './member.js';
import { SkipList } from './skip-list.js';
import { AHEAD_BYTES_PER_INPUT, type Borrower, type SpoolBlocks } from './spool-blocks.js';

/** Blocks lent at once: enough that the thread seldom waits for the next, and fewer when there is no room to spare. */
const LOAN = 8;
const SCANT_LOAN = 2;
const SMALL_INPUT_BYTES = 64 * KiB;
/** The thread is shown this much of an upload at a time, and what it has read is given up. */
const WINDOW_BYTES = 4 * MiB;
/** These need a reading process. */
const DOCUMENTS: readonly ArchiveFormat[] = ['pdf', 'parquet', 'mail', 'mbox'];

export class Unpacking implements Listener, Borrower, BlockOwner {
  readonly spool: Spool;
  /** Resolves when the thread has let go of the input and the spool. */
  readonly settled: Promise<void>;
  isRunning = true;
  /** As `Members.longFirst`. It may be called again. */
  onLongFirst: ((input: Input) => void) | undefined;
  private readonly send: (message: ToExtractor) => void;
  private readonly skips: SkipList;
  private readonly lent = new Set<number>();
  private readonly viewBlocks = new Map<number, number[]>();
  private heldBlocks = 0;
  /** Opened but not handed over, by their place. `shift` would copy all of an array this long each time. */
  private readonly waiting = new Map<number, Input>();
  private handedOver = 0;
  /** The thread waits for the input to have `length` bytes, and will read on from `start`. */
  private need: { start: number; length: number } | undefined;
  private growing: Member | undefined;
  private isAwaited = false;
  /** Why it was closed. */
  private error: Error | undefined;
  private readonly changed = new Condition();

  constructor(
    private readonly origin: Input,
    format: ArchiveFormat,
    private readonly options: UnpackOptions,
    private readonly blocks: SpoolBlocks,
    documents: DocumentSeries,
    /** Another than the origin's own is a copy of bytes that have been scanned as they are. */
    private readonly content = origin.content,
  ) {
    const { name, formats = FORMATS } = origin;
    const isScanned = content !== origin.content;
    const { spool, limits } = blocks.context;
    this.spool = spool;
    this.settled = this.changed.until(() => !this.isRunning);
    this.skips = new SkipList(name, options.isExcluded);
    const window = windowOf(content, 0);
    // Content that stays where it is can be its own packed view.
    const packedFromDepth = !options.wantsPacked ? Infinity : content.isHeld ? 0 : 1;
    const hasExclusions = options.isExcluded !== undefined;
    const task = {
      name,
      format,
      formats,
      window,
      limits,
      spoolFds: spool.fds,
      packedFromDepth,
      hasExclusions,
      isScanned,
    };
    const isSmall = content.ended && content.length <= SMALL_INPUT_BYTES;
    const length = isSmall ? 'short' : 'long';
    this.send = startTask(
      { type: 'unpack', ...task },
      length,
      this,
      DOCUMENTS.includes(format) ? documents : undefined,
    );
    content.onChange = () => this.answerNeed();
    blocks.borrowers.add(this);
    this.topUp();
  }

  /** The next input, which comes only once the one before it has ended. Nothing after the last. */
  async next(): Promise<Input | undefined> {
    const isReady = (): boolean => this.waiting.size > 0 || !this.isRunning || this.error !== undefined;
    if (!isReady()) {
      this.isAwaited = true;
      this.topUp();
      await this.changed.until(isReady);
      this.isAwaited = false;
    }
    if (this.error) throw this.error;
    const input = this.waiting.get(this.handedOver);
    if (input) this.waiting.delete(this.handedOver++);
    // Whoever takes an input that is still growing may read it to its end before asking for another.
    if (input && !input.content.ended) this.blocks.offer();
    return input;
  }

  /** What follows the last of `next`. Skips come last, so that a job never resumes between two of them. */
  *ending(): Generator<Input | SkipItem> {
    const { origin, content } = this;
    const { name, index } = origin;
    if (this.options.wantsPacked && !content.isHeld)
      yield { type: 'input', name, index, content, origin, view: { kind: 'packed' } };
    for (const skip of this.skips.kept) yield { type: 'skip', skip };
  }

  /** Gives back all that has not been handed over. What the thread may still write to follows when it ends. */
  close(reason: Error): void {
    if (this.error) return;
    this.error = reason;
    this.need = undefined;
    if (this.isRunning) this.send({ type: 'cancel' });
    // The first may be in a scan already, which must not read on in blocks that others get.
    const first = this.waiting.get(0)?.content as Member | undefined;
    first?.fail(reason);
    for (const { content } of this.waiting.values()) content.close();
    this.waiting.clear();
    for (const id of this.viewBlocks.keys()) for (const position of this.takeViewBlocks(id)) this.drop(position);
    this.growing?.fail(reason);
    this.changed.notify();
  }

  /** Lends more blocks: a few if the scan is waiting, and otherwise only while there are some to spare. */
  topUp(): void {
    if (this.error || !this.isRunning) return;
    const { blocks, growing, lent } = this;
    const isNeeded =
      this.waiting.size === 0 && (growing ? growing.unscanned <= blocks.context.readAhead : this.isAwaited);
    const mayRunAhead = (): boolean => blocks.hasSpace && this.heldBlocks * BLOCK_BYTES < AHEAD_BYTES_PER_INPUT;
    const positions: number[] = [];
    // Several at a time, to save messages.
    const most = lent.size <= LOAN / 2 ? LOAN : 0;
    while ((isNeeded && lent.size < SCANT_LOAN) || (lent.size < most && mayRunAhead())) {
      positions.push(blocks.allocate());
      lent.add(positions.at(-1)!);
      this.heldBlocks++;
    }
    if (positions.length > 0) void this.spool.writable.then(() => this.send({ type: 'blocks', positions }));
    // While more is sure to come soon, the scan may wait for enough to fill a batch.
    if (growing && growing.overdue < growing.length && (lent.size === 0 || !this.content.ended)) {
      growing.overdue = growing.length;
      growing.onChange();
    }
  }

  drop(position: number): void {
    if (this.blocks.drop(position)) this.heldBlocks--;
  }

  onProgress(): void {
    if (this.isRunning) this.blocks.offer();
  }

  onReport(report: FromExtractor): void {
    if (this.error) return;
    try {
      if (report.type === 'need') {
        this.need = report;
        this.content.release(report.start);
        this.answerNeed();
      }
      if (report.type === 'isExcluded')
        this.send({ type: 'exclusion', isExcluded: this.options.isExcluded!(report.name) });
      if (report.type === 'viewBlock') this.keepViewBlock(report.view, report.position);
      if (report.type === 'filled') this.takeFilled(report.position, report.ranges, report.skips);
      this.topUp();
    } catch (error) {
      this.close(asError(error));
    }
  }

  onEnd(error: Error | undefined): void {
    this.isRunning = false;
    this.blocks.borrowers.delete(this);
    if (error) this.close(error);
    for (const position of this.lent) this.drop(position);
    this.content.close();
    this.changed.notify();
  }

  private answerNeed(): void {
    const { need, content } = this;
    try {
      if (content.error) throw content.error;
      if (!need) return;
      if (content.ended || content.length >= need.length) {
        this.need = undefined;
        this.send({ type: 'window', window: windowOf(content, need.start) });
      } else {
        content.hold(need.start, content.length);
      }
    } catch (error) {
      this.close(asError(error));
    }
  }

  /** Views wait for the whole archive, so they count against `--max-spool` as an open match does. */
  private keepViewBlock(id: number, position: number): void {
    this.spool.charge(BLOCK_BYTES);
    this.lent.delete(position);
    if (!this.viewBlocks.get(id)?.push(position)) this.viewBlocks.set(id, [position]);
  }

  private takeViewBlocks(id: number): number[] {
    const positions = this.viewBlocks.get(id) ?? [];
    this.viewBlocks.delete(id);
    this.spool.charge(-positions.length * BLOCK_BYTES);
    return positions;
  }

  private takeFilled(block: number, ranges: readonly MemberBytes[], skips: readonly Skip[]): void {
    let position = block;
    for (const { begins, length, isLast } of ranges) {
      const member = begins ? this.open(begins) : this.growing!;
      if (length > 0) {
        this.blocks.share(position);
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
    if (this.waiting.size > 0) this.changed.notify();
    const first = this.waiting.get(0);
    if (first && first.content.length >= this.blocks.longBytes) this.onLongFirst?.(first);
  }

  private open(begins: MemberStart): Member {
    const { origin, options } = this;
    const content = new Member(this);
    const input = { type: 'input' as const, name: begins.name, index: origin.index, content, origin };
    if (begins.type !== 'member') {
      for (const position of this.takeViewBlocks(begins.view)) content.append(position, BLOCK_BYTES);
      const view =
        begins.type === 'packed'
          ? { kind: begins.type }
          : { kind: begins.type, segments: begins.segments, isDocument: begins.isDocument };
      this.waiting.set(this.handedOver + this.waiting.size, { ...input, view });
    } else if (options.isExcluded?.(begins.name)) {
      content.close();
    } else {
      const skip = skipFor(begins.name, begins.signature, options);
      if (skip) this.skips.add(skip);
      this.waiting.set(this.handedOver + this.waiting.size, withEncoding(input, begins.signature, options));
    }
    return content;
  }
}

function windowOf(content: Content, start: number): Window {
  const { length, ended } = content;
  const end = content.isHeld ? Math.min(length, start + WINDOW_BYTES) : length;
  return { source: content.source(start, end), end, length, ended };
}
