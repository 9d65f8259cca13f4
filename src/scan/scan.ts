/** One scan from its inputs to its summary: joins the pieces that leave its window, and has them rendered. */
import { setMaxListeners } from 'node:events';
import { crc32 } from 'node:zlib';
import { unlessAborted } from '../base/abort.js';
import { ServiceError, toProblem } from '../base/errors.js';
import { firstWhere } from '../base/search.js';
import type { Queue } from '../dispatch/queue.js';
import { inputAt, skipItem, type Input, type Members, type ScanItem } from '../inputs/input.js';
import { refusalOf } from '../inputs/rewritable.js';
import { fileCountOf } from '../protocol/file-list.js';
import { memoryOf, type HitTable, type RowRange } from '../protocol/hit-table.js';
import type { Span } from '../protocol/hit.js';
import { NO_TABLES } from '../protocol/open-tables.js';
import {
  addDistance,
  isLast,
  isWhole,
  skipOfRun,
  type FileRows,
  type Piece,
  type Rows,
  type Unreadable,
} from '../protocol/piece.js';
import {
  comparesHits,
  countsAsInput,
  END_OF_INPUT,
  isDocument,
  type Horizon,
  type InputItem,
  type RenderItem,
  type RenderPlan,
  type RenderStatus,
} from '../protocol/render.js';
import { isUtf16 } from '../protocol/signatures.js';
import type { Skip } from '../protocol/skip.js';
import { UnreadableError } from '../protocol/source.js';
import { countLinks, listSkips, MAX_LISTED_SKIPS, type Summary } from '../protocol/summary.js';
import { Output } from '../render/output.js';
import { redactedEnding } from '../render/redact/answers.js';
import { isWork, type FilesEntry, type RangeEntry, type WorkEntry } from './entry.js';
import { followerFor } from './follower.js';
import { Joiner } from './join.js';
import { Meter } from './meter.js';
import { AT_START, type Checkpoints, type JoinState, type ScanPosition } from './position.js';
import { settledBytes, tooManyHits } from './redaction.js';
import type { RenderPool } from './render-pool.js';
import { Rendering } from './rendering.js';
import { NO_COUNTS, summaryOf } from './totals.js';
import { ScanWindow, type WindowOptions } from './window.js';

export interface ScanPlan extends WindowOptions {
  readonly setName: string;
  readonly backend: 'gpu' | 'cpu';
  readonly rendering: RenderPlan;
  readonly inputs: AsyncIterable<ScanItem | Members>;
  /** Telemetry is then left out, since a job does not store it. */
  readonly checkpoints?: Checkpoints | undefined;
  readonly onSkip?: (skip: Skip) => void;
  readonly onEnd: (summary: Summary) => void;
}

type Bytes = AsyncGenerator<Buffer, void>;

const NO_LONGER_READ = new ServiceError('cancelled', 'The results were no longer read.');

/** The input that is being joined. */
interface Progress {
  readonly input: Input;
  readonly joiner: Joiner;
  /** The starts of its latest pieces, for a job. The last is that of the next piece. */
  readonly cuts: JoinState[];
  /** Its bytes up to here were counted before a job was interrupted. */
  readonly countFrom: number;
  readonly reportFrom: number;
  /** What the renderer is still to be told of it. */
  opening: InputItem | undefined;
  isSkipped: boolean;
  hasCrowdedRun: boolean;
  /** How far a redaction's output has got in it. */
  writtenTo: number;
}

export class Scan {
  /** What the renderer last said. */
  status: RenderStatus;
  private readonly control = new AbortController();
  private readonly window: ScanWindow;
  private readonly meter: Meter;
  private rendering: Rendering | undefined;
  /** Joined, and not yet rendered. */
  private readonly items: RenderItem[] = [];
  private readonly skipped: Skip[] = [];
  private skipCount = 0;
  private linkCount = 0;
  private inputCount = 0;
  private bytes = 0;
  private progress: Progress | undefined;
  /** The input or member in which a job goes on. */
  private resumed: Input | undefined;
  private lastName: string | undefined;
  /** For checkpoints, as in `ScanPosition`. `memberAt` and `nextAt` are the positions at which this member and the next begin. */
  private top = { input: undefined as Input | undefined, ordinal: -1, member: 0, memberAt: 0, nextAt: 0 };
  private isFinished = false;

  constructor(
    private readonly queue: Queue,
    private readonly renderers: RenderPool,
    private readonly plan: ScanPlan,
  ) {
    setMaxListeners(0, this.control.signal);
    this.meter = new Meter(queue.devices);
    this.window = new ScanWindow(queue, this.control, plan);
    const output = { seq: plan.rendering.seq ?? 0 };
    this.status = { counts: NO_COUNTS, capUsed: {}, output, knownHits: 0, rescan: undefined };
  }

  get signal(): AbortSignal {
    return this.control.signal;
  }

  abort(reason: unknown): void {
    if (!this.isFinished) this.control.abort(reason);
  }

  /** Takes no worker until `reading` has resolved. */
  async waitForReader(reading: Promise<void>): Promise<void> {
    this.window.setPaused(true);
    await unlessAborted(reading, this.signal);
    this.window.setPaused(false);
  }

  /** Runs the scan as fast as its output is taken. The summary is left to `ending`. Throws if it fails or is aborted. */
  async *output(): Bytes {
    const { plan } = this;
    try {
      this.rendering = new Rendering(this.renderers, plan.rendering);
      const from = plan.checkpoints?.from;
      const startOf = (input: Input): JoinState => (input === this.resumed ? from!.resume.cut : AT_START);
      for await (const { batches, entries, lastTables, isNextReady } of this.window.groups(
        this.meter.listing(from ? this.remainingAfter(from) : plan.inputs),
        startOf,
      )) {
        for (const batch of batches) {
          this.meter.add(batch, batch.backend);
          if (!plan.checkpoints && !isDocument(plan.rendering.mediaType)) this.items.push({ type: 'telemetry', batch });
        }
        // There can be millions of small inputs, so an entry takes no asynchronous step unless it needs one.
        for (const entry of entries) {
          if (entry.type === 'skip') this.skip(entry.skip);
          if (entry.type === 'link') this.linkCount++;
          if (!isWork(entry)) continue;
          const input = this.enter(entry);
          if (this.progress?.isSkipped) continue;
          if (input && plan.checkpoints?.isDue(input, entry.piece!.start)) yield* this.checkpoint(entry.piece!.start);
          if (entry.type === 'files') this.addFiles(entry);
          else if (entry.result?.type === 'rows' && isWhole(entry.piece!)) this.addWhole(entry, entry.result);
          else yield* this.addPiece(entry);
        }
        yield* this.flush(lastTables, isNextReady);
        if (plan.rendering.redaction && this.progress) this.window.keptFrom = this.progress.writtenTo;
      }
      await this.updateStatus();
      this.isFinished = true;
    } catch (error) {
      this.abort(error);
      throw error;
    } finally {
      this.abort(NO_LONGER_READ);
      if (!this.isFinished) await this.updateStatus().catch(() => undefined);
      this.rendering?.close();
      plan.onEnd(this.summarize(this.signal.reason));
    }
  }

  /** `failure` is what kept the output from being delivered, if anything did. */
  summarize(failure?: unknown): Summary {
    const error = failure === undefined && this.isFinished ? undefined : toProblem(failure);
    const totals = {
      inputs: this.inputCount,
      bytes: this.bytes,
      ...this.status.counts,
      ...listSkips(this.skipped, this.skipCount),
      ...countLinks(this.linkCount),
      telemetry: this.meter.summarize(this.plan.backend, this.status.ms),
    };
    return summaryOf(totals, this.plan.setName, error);
  }

  /** What follows `output`. */
  ending(failure?: unknown): Buffer {
    const { redaction } = this.plan.rendering;
    if (redaction) return redactedEnding(redaction, this.summarize(failure));
    return new Output(this.plan.rendering.mediaType, this.status.output).summary(this.summarize(failure)).take();
  }

  private async updateStatus(): Promise<void> {
    this.status = await this.rendering!.status();
  }

  /** The tables in `spent` are of no more use here. */
  private async *flush(spent: readonly HitTable[] = [], isNextReady = false): Bytes {
    const { rendering, progress, plan } = this;
    yield* rendering!.render(this.items.splice(0), memoryOf(spent), isNextReady);
    this.signal.throwIfAborted();
    if (!plan.rendering.redaction) return;
    if (rendering!.isFull) throw tooManyHits(plan.rendering.maxHits!);
    if (progress && !progress.opening) progress.writtenTo = rendering!.writtenTo;
  }

  private skip(skip: Skip): void {
    if (this.plan.rendering.redaction) throw refusalOf(skip);
    if (this.skipCount++ < MAX_LISTED_SKIPS) this.skipped.push(skip);
    this.plan.onSkip?.(skip);
    this.items.push({ type: 'skip', skip });
  }

  /** The inputs without the members that a job had done before it was interrupted. */
  private async *remainingAfter({ input: top, resume }: ScanPosition): ScanPlan['inputs'] {
    let member = 0;
    for await (const item of this.plan.inputs) {
      const origin = item.type === 'input' && member <= resume.member ? (item.origin ?? item) : undefined;
      if (item.type !== 'input' || origin?.name !== top.name || origin.index !== top.index) {
        yield item;
      } else if (member++ === resume.member) {
        if (resume.nameCrc !== undefined && resume.nameCrc !== crc32(item.name))
          yield skipItem(top.name, 'unreadable', 'It had other members when the job was interrupted: scan it again.');
        yield (this.resumed = item);
      } else {
        this.lastName = item.name;
        item.content.close();
      }
    }
  }

  /** Moves on to an entry, and begins its input if that is new. Returns the input, unless no checkpoint can lie here. */
  private enter(entry: WorkEntry): Input | undefined {
    const { top, plan } = this;
    if (entry.type === 'files') {
      this.progress = this.lastName = undefined;
      const input = plan.checkpoints && inputAt(entry.files, 0);
      this.top = { input, ordinal: top.ordinal + 1, member: 0, memberAt: 0, nextAt: 0 };
      return input;
    }
    const { input } = entry;
    if (this.progress?.input !== input) {
      const from = input === this.resumed ? plan.checkpoints!.from : undefined;
      const { member = 0, offset = 0, cut = AT_START, reportFrom = 0, hasCrowdedRun = false } = from?.resume ?? {};
      const { name, index, encoding, view, origin = input } = input;
      this.top =
        origin === top.input
          ? { input: origin, ordinal: top.ordinal, member: top.member + 1, memberAt: top.nextAt, nextAt: top.nextAt }
          : { input: origin, ordinal: top.ordinal + 1, member, memberAt: (from?.position ?? 0) - offset, nextAt: 0 };
      const isNewlyNamed = name !== this.lastName;
      const opening = { type: 'input' as const, name, index, encoding, view, isNewlyNamed, reportFrom };
      const joiner = new Joiner(new Map(cut.cursors));
      this.progress = {
        input,
        joiner,
        cuts: [cut],
        countFrom: offset,
        reportFrom,
        opening,
        isSkipped: false,
        hasCrowdedRun,
        writtenTo: 0,
      };
      this.lastName = name;
    }
    this.top.nextAt = this.top.memberAt + entry.piece!.end + 1;
    return entry.piece!.start < this.progress.countFrom ? undefined : input;
  }

  private async *checkpoint(offset: number): Bytes {
    yield* this.flush();
    await this.updateStatus();
    const { input, ordinal, member, memberAt } = this.top;
    const { cuts = [AT_START], hasCrowdedRun = false, reportFrom: earlier = 0, opening } = this.progress ?? {};
    // Until the renderer is told of an input, what it says is about the one before.
    const rescan = offset === 0 || opening ? { from: Infinity, reportFrom: 0 } : this.status.rescan;
    if (!rescan) return;
    cuts.splice(
      0,
      cuts.findLastIndex((cut) => cut.offset <= rescan.from),
    );
    const nameCrc = this.progress && crc32(this.progress.input.name);
    const resume = {
      member,
      nameCrc,
      offset,
      cut: cuts[0]!,
      reportFrom: Math.max(earlier, rescan.reportFrom),
      hasCrowdedRun,
    };
    await this.plan.checkpoints!.save({ input: input!, ordinal, position: memberAt + offset, resume });
  }

  private addFiles({ files: { list }, table, result }: FilesEntry): void {
    const { inputs, bytes, rows, skips } = result as FileRows;
    this.inputCount += inputs;
    this.bytes += bytes;
    this.top.ordinal += fileCountOf(list) - 1;
    let from = 0;
    for (const { file, skip } of [...skips, { file: Infinity, skip: undefined }]) {
      const to = 3 * firstWhere({ length: rows.length / 3 }, (_, i) => rows[3 * i]! > file);
      if (to > from) this.items.push({ type: 'files', list, table: table!, rows: rows.slice(from, to) });
      if (skip) this.skip(skip);
      from = to;
    }
  }

  private addWhole({ piece, table }: RangeEntry, result: Rows): void {
    const { firstRow, looseEndRow: endRow } = result;
    if (firstRow < endRow || this.plan.rendering.redaction)
      this.addRows([{ table: table!, firstRow, endRow }], piece!, END_OF_INPUT);
    this.count(piece!, result);
  }

  private async *addPiece(entry: RangeEntry): Bytes {
    const { plan, queue, window, meter } = this;
    const { input, joiner, cuts } = this.progress!;
    const [piece, result] = [entry.piece!, entry.result as Rows | Unreadable];
    try {
      if (result.type === 'unreadable') throw new UnreadableError(result.message);
      const { lines = 0, columns = 0 } = result.distance ?? {};
      const base = addDistance(cuts.at(-1)!.base, lines, columns);
      const horizon = isLast(piece) ? END_OF_INPUT : { start: piece.end, line: base.lines + 1 };
      const needsAll = plan.rendering.isOrdered || comparesHits(plan.set) || isUtf16(input);
      const { redaction } = plan.rendering;
      const isStreamed = redaction && !redaction.asText && !result.runSkip;
      const ranges: RowRange[] = [];
      const tables = { tables: result.tables?.from ?? NO_TABLES, created: entry.created?.from ?? [], isExact: true };
      const follower = followerFor(input.content, { ...piece, tables }, window, queue, meter);
      const resolved = { ...result, start: piece.start, end: piece.end, table: entry.table! };
      for await (const { settled, mayWait, openFrom } of joiner.join(resolved, follower)) {
        for (const range of settled) if (range.firstRow < range.endRow) ranges.push(range);
        if (!mayWait) continue;
        if (!needsAll && ranges.length > 0) this.addRows(ranges.splice(0), piece, horizon);
        // The lines before an open match need not wait for it.
        else if (isStreamed) this.addRows(ranges.splice(0), piece, { start: openFrom, line: 0 });
        yield* this.flush();
      }
      if (needsAll || ranges.length > 0) this.addRows(ranges, piece, horizon);
      if (!plan.checkpoints) cuts.length = 0;
      cuts.push({
        offset: piece.end,
        base,
        cursors: [...joiner.cursors],
        tables: result.tables?.to,
        created: entry.created?.to,
      });
      this.count(piece, result);
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      this.progress!.isSkipped = true;
      this.count({ start: piece.start, end: piece.start });
      this.addRows([], piece, END_OF_INPUT);
      this.skip({ input: input.name, code: 'unreadable', message: error.message });
    }
  }

  private addRows(ranges: readonly RowRange[], piece: Piece, horizon: Horizon): void {
    const progress = this.progress!;
    if (progress.opening) this.items.push(progress.opening);
    progress.opening = undefined;
    const { redaction } = this.plan.rendering;
    const bytes = redaction && settledBytes(progress.input, progress.writtenTo, horizon, redaction);
    const { base } = progress.cuts.at(-1)!;
    this.items.push({ type: 'rows', ranges, pieceStart: piece.start, base, horizon, bytes });
  }

  private count({ start, end }: Span, result?: Rows): void {
    const progress = this.progress!;
    const { input, countFrom } = progress;
    if (result?.runSkip && !progress.hasCrowdedRun) this.skip(skipOfRun(input.name, result.runSkip));
    progress.hasCrowdedRun ||= result?.runSkip !== undefined;
    if (!countsAsInput(input.view)) return;
    this.inputCount += Number(start === 0 && countFrom === 0);
    this.bytes += Math.max(0, end - Math.max(start, countFrom));
  }
}
