/**
 * Writes one input with its spans replaced, a stretch at a time. It keeps no bytes from one stretch to the next, so an
 * input and a span can have any length. Its offsets count code units: bytes or, in UTF-16, pairs of them.
 */
import { free } from '../../base/buffers.js';
import { MAX_LEAD_BYTES, type TextFormat } from '../../protocol/redaction.js';
import { CHUNK_BYTES } from '../../protocol/render.js';
import { ENCODINGS, isUtf16, type Encoding } from '../../protocol/signatures.js';
import { charLengthAt, isContinuation, isInsideChar } from '../../regex/utf8.js';
import { ByteWriter } from '../byte-writer.js';
import { Json } from './json.js';
import { NO_NAME, type Replacements } from './replacements.js';
import { put, Replacer, type Stretch } from './replacer.js';
import { SPAN_END, SPAN_ENCODING, SPAN_GOES_ON, SPAN_RULE, SPAN_TOKEN, Spans } from './spans.js';
import {
  byteSet,
  ESCAPE,
  firstOf,
  LINE_FEED,
  LOOKAHEAD,
  NAME,
  OPEN_BRACE,
  PLAIN,
  SCALAR,
  Text,
  type Syntax,
} from './syntax.js';
import { Table } from './table.js';
import { Xml } from './xml.js';

/** So much of an unfinished line waits: for a syntax to look ahead, and for a span that starts before its hit. */
const HELD_UNITS = LOOKAHEAD + MAX_LEAD_BYTES;
const IS_NO_SPACE = byteSet(/[^ \t\r\n]/);
const [STAR, OPEN_BRACKET, CLOSE_BRACKET] = [0x2a, 0x5b, 0x5d];

const SYNTAXES: Record<TextFormat, () => Syntax> = {
  text: () => new Text(),
  json: () => new Json(true),
  csv: () => new Table(true),
  xml: () => new Xml(true),
};

export interface RewriteOptions {
  readonly encoding: Encoding | undefined;
  readonly format: TextFormat | undefined;
  /** The output must be valid UTF-8 if the input is. */
  readonly isText: boolean;
}

export type Read = (start: number, target: Uint8Array) => void;

export class Rewriter {
  readonly spans = new Spans();
  /** Bytes to a code unit. */
  readonly scale: number;
  private readonly output = new ByteWriter();
  private readonly replacer: Replacer;
  /** Leading white space is read as text, until the first other byte tells the format. */
  private syntax: Syntax = new Text();
  private hasSyntax = false;
  private readonly markUnits: number;
  /** Where the stretch in hand begins. The offsets below count from there. */
  private origin = 0;
  private at = 0;
  /** The bytes from here to `at` stay, and are not written yet. */
  private keptFrom = 0;
  private isInSpan = false;
  private spanStart = 0;
  private spanEnd = 0;
  private isWide = false;
  /** Of a scalar whose opening quote is written, or -1. */
  private scalarEnd = -1;
  /** The last byte written, as a syntax reads it. */
  private last = 0;
  private isRemoved = false;
  /** What the span in hand ends with, unless it is removed. */
  private closing = CLOSE_BRACKET;
  private isAfterSpan = false;

  constructor(
    private readonly replacements: Replacements,
    private readonly options: RewriteOptions,
  ) {
    const { encoding } = options;
    this.scale = isUtf16(options) ? 2 : 1;
    this.markUnits = encoding === 'utf-8' ? 3 : encoding ? 1 : 0;
    this.replacer = new Replacer(this.output, encoding);
  }

  /** No byte before this is read again. */
  get writtenTo(): number {
    return this.scale * this.origin;
  }

  /** Gives the output that the bytes before `settledTo` decide. With `isFinal`, the input ends there. */
  *write(read: Read, settledTo: number, isFinal: boolean): Generator<Buffer, void> {
    const { scale } = this;
    const settled = Math.floor(settledTo / scale);
    this.spans.sort();
    for (let isLast = false; !isLast && this.origin < settled;) {
      const length = Math.min(settled - this.origin, CHUNK_BYTES / scale);
      isLast = this.origin + length === settled;
      const raw = Buffer.allocUnsafe(scale * length);
      read(this.writtenTo, raw);
      const stretch = { raw, bytes: scale === 1 ? raw : narrow(raw, this.options.encoding === 'utf-16be') };
      yield this.rewriteStretch(stretch, isLast && isFinal ? length : limitIn(stretch.bytes));
    }
    this.spans.compact();
    if (!isFinal) return;
    this.replacer.end();
    if (this.output.length > 0) yield this.output.take();
    // Half a code unit, at the end of UTF-16, goes with any span that reaches it.
    if (settledTo === this.writtenTo || this.isInSpan || this.spans.nextStart < Infinity) return;
    const half = Buffer.alloc(1);
    read(this.writtenTo, half);
    yield half;
  }

  private rewriteStretch(stretch: Stretch, limit: number): Buffer {
    const { raw, bytes } = stretch;
    if (!this.hasSyntax) {
      const first = firstOf(IS_NO_SPACE, bytes, Math.min(limit, Math.max(0, this.markUnits - this.origin)), limit);
      this.rewrite(stretch, first);
      if ((this.hasSyntax = first < limit)) this.syntax = syntaxFor(this.options.format, bytes, first);
    }
    this.rewrite(stretch, limit);
    const { at, output } = this;
    const isUnchanged = this.keptFrom === 0 && output.length === 0;
    if (!isUnchanged) this.writeKept(stretch);
    else if (at > 0) this.last = bytes[at - 1]!;
    this.origin += at;
    this.spanStart -= at;
    this.spanEnd -= at;
    if (this.scalarEnd >= 0) this.scalarEnd -= at;
    this.at = this.keptFrom = 0;
    if (isUnchanged) return raw.subarray(0, this.scale * at);
    // Left to the collector, each stretch would be in pages that the system must map anew.
    free(raw);
    return output.take();
  }

  private rewrite(stretch: Stretch, limit: number): void {
    const { spans, origin } = this;
    while (this.at < limit) {
      if (this.isInSpan) {
        this.replace(stretch, limit);
      } else {
        const start = spans.nextStart - origin;
        if (this.isAfterSpan && start > this.at) this.keepApart(stretch.bytes);
        const to = Math.min(limit, this.scalarEnd < 0 ? start : Math.min(start, this.scalarEnd)) | 0;
        if (to > this.at) this.at = this.scalarEnd < 0 ? this.syntax.pass(stretch.bytes, this.at, to) : to;
        if (this.at !== this.scalarEnd) {
          if (start >= limit) return;
          this.beginSpan(stretch.bytes);
        }
      }
      if (this.at === this.scalarEnd) {
        this.endValue(stretch);
        this.replacer.write('"');
        this.scalarEnd = -1;
      }
    }
  }

  /** A space keeps a replacement, or what stood before a removal, from making a mark with the bytes that follow. */
  private keepApart(bytes: Buffer): void {
    this.isAfterSpan = false;
    if (this.syntax.joins?.(this.last, bytes, this.at, this.isRemoved)) this.replacer.write(' ');
  }

  /** Of the spans with one start, the longest names the replacement, and a specific rule comes before a generic one. */
  private beginSpan(bytes: Buffer): void {
    const { spans, replacements, replacer, origin } = this;
    const { cells, nextStart: start } = spans;
    let best = spans.shift();
    let replacement = replacements.of(cells[best + SPAN_RULE]!);
    let keepLast = this.keepLastOf(best);
    while (spans.nextStart === start) {
      const other = spans.shift();
      const rival = replacements.of(cells[other + SPAN_RULE]!);
      const lead =
        cells[other + SPAN_END]! - cells[best + SPAN_END]! ||
        Number(replacement.isGeneric) - Number(rival.isGeneric) ||
        cells[best + SPAN_RULE]! - cells[other + SPAN_RULE]!;
      keepLast = Math.min(keepLast, this.keepLastOf(other));
      if (lead > 0) [best, replacement] = [other, rival];
    }
    this.spanStart = start - origin;
    this.spanEnd = cells[best + SPAN_END]! - origin;
    // An escape or a character that the last span took whole can hold all of this one.
    if (this.spanEnd <= this.at) return;
    this.isInSpan = true;
    this.isWide = this.scale === 1 && cells[best + SPAN_ENCODING] !== 0;
    if (this.at === this.spanStart) this.at = Math.max(this.keptFrom, this.startOfCharacter(bytes, this.at));
    const wide = this.isWide ? ENCODINGS[cells[best + SPAN_ENCODING]!] : undefined;
    replacer.use(replacement, cells[best + SPAN_TOKEN]!, cells[best + SPAN_TOKEN + 1]!, wide);
    replacer.keepLast = keepLast;
    this.isRemoved = replacement.replace === 'remove';
    this.closing = replacement.replace === 'mask' ? STAR : CLOSE_BRACKET;
  }

  /** A mask keeps only the end of a whole secret. */
  private keepLastOf(span: number): number {
    const { cells } = this.spans;
    return cells[span + SPAN_GOES_ON] ? 0 : this.replacements.of(cells[span + SPAN_RULE]!).keepLast;
  }

  /** Wide text can be read in both byte orders, one byte apart. Replacing an odd number of bytes would garble all that follows. */
  private endInStep(span: number): number {
    const { cells } = this.spans;
    const end = cells[span + SPAN_END]! - this.origin;
    if (!this.isWide || (end - this.spanStart) % 2 === 0) return end;
    return ENCODINGS[cells[span + SPAN_ENCODING]!] === 'utf-16le' ? end - 1 : end + 1;
  }

  /** Takes the next bytes of the span in hand. */
  private replace(stretch: Stretch, limit: number): void {
    const { spans, replacer, syntax, origin, at } = this;
    const { bytes } = stretch;
    while (spans.nextStart - origin < this.spanEnd) {
      const other = spans.shift();
      this.spanEnd = Math.max(this.spanEnd, this.endInStep(other));
      replacer.keepLast = Math.min(replacer.keepLast, this.keepLastOf(other));
    }
    const isRead = this.scalarEnd < 0 && !this.isWide;
    let end = Math.min(limit, this.scalarEnd < 0 ? this.spanEnd : Math.min(this.spanEnd, this.scalarEnd)) | 0;
    const first = this.startOfCharacter(bytes, end);
    if (first < end) end = first + charLengthAt(bytes, first, bytes.length);
    if (isRead) end = syntax.next(bytes, at, end);
    const kind = isRead ? syntax.kind : PLAIN;
    if (end === at) return;
    if (kind === PLAIN || kind === ESCAPE) {
      this.writeKept(stretch);
      replacer.add(stretch, at, end, kind === ESCAPE);
      if (!this.isRemoved) this.last = this.closing;
      this.at = this.keptFrom = end;
    } else if (kind === SCALAR) {
      this.endValue(stretch);
      replacer.write('"');
      this.scalarEnd = end;
      this.at = Math.max(at, this.spanStart);
    } else {
      this.endValue(stretch);
      // A name stays where a span only runs across it.
      const isSecret = kind === NAME && this.spanStart >= at && this.spanEnd <= end;
      if (isSecret) replacer.write(NO_NAME);
      if (isSecret) this.keptFrom = end;
      this.at = end;
    }
    if (this.at < this.spanEnd) return;
    this.isInSpan = false;
    this.isAfterSpan = this.keptFrom === this.at;
    replacer.end();
  }

  /** Only a rule that takes bytes can split a character, which then goes whole wherever that matters. */
  private startOfCharacter(bytes: Buffer, at: number): number {
    if (!isContinuation(bytes[at] ?? 0)) return at;
    if (!(this.scale > 1 || this.options.isText || (this.syntax.needsWholeCharacters && !this.isWide))) return at;
    return charStartAt(bytes, at);
  }

  private endValue(stretch: Stretch): void {
    this.replacer.end(false);
    this.writeKept(stretch);
  }

  private writeKept({ raw, bytes }: Stretch): void {
    if (this.at > this.keptFrom) {
      put(this.output, raw, this.scale * this.keptFrom, this.scale * this.at);
      this.last = bytes[this.at - 1]!;
    }
    this.keptFrom = this.at;
  }
}

function syntaxFor(format: TextFormat | undefined, bytes: Buffer, first: number): Syntax {
  if (format) return SYNTAXES[format]();
  if (bytes[first] === OPEN_BRACE || bytes[first] === OPEN_BRACKET) return new Json(undefined);
  return Xml.opens(bytes, first) ? new Xml(false) : new Table(false);
}

/** How much of a stretch can be written before more is known. */
function limitIn(bytes: Buffer): number {
  const floor = Math.max(0, bytes.length - HELD_UNITS);
  for (let at = bytes.length; at > floor; at--) if (bytes[at - 1] === LINE_FEED) return at;
  return charStartAt(bytes, floor);
}

function charStartAt(bytes: Buffer, at: number): number {
  let first = at;
  while (isInsideChar(bytes, first, 0, bytes.length)) first--;
  return first;
}

/** ASCII stays. A surrogate pair becomes a character of two bytes, and any other unit a byte that is one by itself. */
function narrow(raw: Buffer, isBigEndian: boolean): Buffer {
  const bytes = Buffer.allocUnsafe(raw.length / 2);
  const highAt = Number(!isBigEndian);
  for (let i = 0; i < bytes.length; i++) {
    const [high, low] = [raw[2 * i + highAt]!, raw[2 * i + 1 - highAt]!];
    bytes[i] = high === 0 && low < 0x80 ? low : high >> 2 === 0x36 ? 0xc2 : high >> 2 === 0x37 ? 0x80 : 0xff;
  }
  return bytes;
}
