/** Decides where one scan's inputs are cut into pieces, and how far around each a worker may read. */
import { KiB, MiB } from '../base/limits.js';
import { inputAt, type Content, type Files, type Input } from '../inputs/input.js';
import { fileCountOf, sizeAt, sliceList, totalSizeOf } from '../protocol/file-list.js';
import { KEPT_HEAD_BYTES, type MatchOptions, type Piece } from '../protocol/piece.js';
import { isUtf16 } from '../protocol/signatures.js';
import type { Source } from '../protocol/source.js';
import type { Tuning } from '../protocol/tuning.js';
import type { Readable } from '../regex/haystack.js';
import { MAX_CHAR_BYTES } from '../regex/utf8.js';
import type { RuleSet } from '../rules/rule-set.js';

/** What filters may read before a piece: their reach, in text that can take twice as much room as UTF-16. */
export const FILTER_LOOKBACK = 256 * KiB;
/** Enough for assertions and for a character that the cut divides, in UTF-16 too. */
const LEAST_LOOKBACK = 16;
const MAX_AWAITED_BYTES = 16 * MiB;

export class Cutter {
  private readonly leastMargin: number;
  private readonly lookback: number;
  /** A redaction must give a live stream's last line, and no literal needs a margin after it. */
  private readonly cutsAtLines: boolean;

  constructor(
    set: RuleSet,
    private readonly matching: MatchOptions,
    private readonly tuning: Tuning,
  ) {
    const readsAround =
      set.readsSurroundings ||
      matching.redacts !== undefined ||
      matching.labels ||
      matching.inlineAllow !== false ||
      matching.layers.length > 0;
    this.lookback = readsAround ? FILTER_LOOKBACK : LEAST_LOOKBACK;
    this.cutsAtLines = matching.redacts !== undefined && !set.hasLiteralAcrossLines;
    this.leastMargin = set.longestLiteral + MAX_CHAR_BYTES;
  }

  /** A piece that begins at `from` and ends by `limit`, or nothing if it is better to wait for more bytes. */
  cut(input: Input, from: number, limit: number): Piece | undefined {
    const { name, content, encoding, layout } = input;
    // A lower limit can have cut short the member in which a job resumes.
    const start = content.ended ? Math.min(from, content.length) : from;
    const margin = Math.max(this.leastMargin, this.tuning.marginBytes);
    let end = Math.min(limit, content.ended ? content.length : content.length - margin);
    if (!content.ended && end < Math.min(limit, start + this.worthwhileBytes(start))) {
      const lineEnd = this.cutsAtLines ? (content.overdueLines ?? 0) : 0;
      if (Math.max(content.overdue - this.leastMargin, lineEnd) <= start) return undefined;
      if (end < Math.max(content.overdue, lineEnd))
        end = Math.min(limit, Math.max(content.length - this.leastMargin, lineEnd));
    }
    const readableEnd = Math.min(content.length, end + margin);
    const isFinal = content.ended && readableEnd === content.length;
    const readsOn = this.lookback === FILTER_LOOKBACK || isUtf16(input);
    const readable = {
      start: this.firstNeededFor(start),
      end: readsOn ? content.length : readableEnd,
      isFinal: readsOn ? content.ended : isFinal,
    };
    const source = this.sourceOf(content, readable);
    return {
      inputName: name,
      encoding,
      layout,
      source,
      readable,
      start,
      end,
      readableEnd,
      isFinal,
      options: this.matching,
    };
  }

  /** A piece for as many of the first files as fit whole. The very first must. */
  cutFiles(files: Files, room: number, maxFiles: number): Piece {
    const { list } = files;
    let [count, bytes] = [0, 0];
    for (const most = Math.min(maxFiles, fileCountOf(list)); count < most; count++) {
      if (bytes + count * this.tuning.segmentBytes + sizeAt(list, count) > room) break;
      bytes += sizeAt(list, count);
    }
    return this.wholeFiles({ ...files, list: sliceList(list, 0, count) }, bytes);
  }

  wholeFiles(files: Files, bytes = totalSizeOf(files.list)): Piece {
    const { inputName, source, readable, options } = this.cut(inputAt(files, 0), 0, Infinity)!;
    return {
      inputName,
      encoding: undefined,
      layout: undefined,
      source,
      readable,
      start: 0,
      end: bytes,
      readableEnd: bytes,
      isFinal: true,
      options,
      files: files.list,
    };
  }

  /** With this much of a stream at hand, an idle worker does not wait for more. A long one gets fewer, larger batches. */
  private worthwhileBytes(start: number): number {
    const most = Math.min(this.tuning.batchBytes, MAX_AWAITED_BYTES);
    return Math.min(most, Math.max(Math.min(most / 4, 2 * MiB), start / 8));
  }

  /** Gives up the bytes that no piece from `start` on may read. */
  release(content: Content, start: number): void {
    content.release(this.firstNeededFor(start), this.keptBytes);
  }

  /** With the input's head, where a table has its header. A file has that anyway, and inline bytes are too few to lose it. */
  sourceOf(content: Content, { start, end }: Readable): Source {
    const source = content.source(start, end);
    if (start === 0 || this.keptBytes === 0 || !('extents' in source)) return source;
    const head = content.source(0, this.keptBytes);
    if (!('extents' in head)) return source;
    const first = source.extents[0]?.start ?? start;
    const extents = head.extents
      .filter((extent) => extent.start < first)
      .map((extent) => ({ ...extent, length: Math.min(extent.length, first - extent.start) }));
    return {
      ...source,
      kind: head.kind === 'memory' ? head.kind : source.kind,
      extents: [...extents, ...source.extents],
    };
  }

  private get keptBytes(): number {
    return this.lookback === FILTER_LOOKBACK ? KEPT_HEAD_BYTES : 0;
  }

  private firstNeededFor(start: number): number {
    return Math.max(0, start - this.lookback);
  }
}
