/** Writes what stands in for one value. The value comes a part at a time, since it can have any length. */
import { hexOf } from '../../protocol/fingerprint.js';
import { MAX_KEEP_LAST } from '../../protocol/redaction.js';
import type { Encoding } from '../../protocol/signatures.js';
import { charLengthAt } from '../../regex/utf8.js';
import type { ByteWriter } from '../byte-writer.js';
import type { RuleReplacement } from './replacements.js';

const STAR = 0x2a;
const HIGH_SURROGATE = 0xd800;
/** No character or escape is longer, in the bytes that a syntax reads. */
const SLOT_BYTES = 2 * 40;

/** A stretch of an input. */
export interface Stretch {
  readonly raw: Buffer;
  /** What a syntax reads: `raw` itself or, of UTF-16, a byte for each code unit. */
  readonly bytes: Buffer;
}

export class Replacer {
  /** How many characters a mask leaves. It may be lowered until `end`. */
  keepLast = 0;
  private replacement!: RuleReplacement;
  private token = '';
  /** Of the replacement. It differs from the input's where a hit is in wide text. */
  private encoding: Encoding | undefined;
  private isBegun = false;
  /** The characters so far, of which the last ones wait in a ring. */
  private count = 0;
  private ring: Buffer | undefined;
  private readonly lengths = new Uint8Array(MAX_KEEP_LAST);
  private readonly wideChar = new Uint8Array(4);
  private wideLength = 0;

  constructor(
    private readonly output: ByteWriter,
    private readonly inputEncoding: Encoding | undefined,
  ) {}

  use(replacement: RuleReplacement, tokenHigh: number, tokenLow: number, wide: Encoding | undefined): void {
    this.replacement = replacement;
    this.encoding = wide ?? this.inputEncoding;
    if (replacement.replace === 'token') this.token = hexOf(tokenHigh) + hexOf(tokenLow);
  }

  add({ raw, bytes }: Stretch, from: number, to: number, isOneCharacter: boolean): void {
    this.isBegun = true;
    const { replace, keepLast } = this.replacement;
    if (replace !== 'mask') return;
    const scale = raw === bytes ? 1 : 2;
    const before = this.count;
    if (this.encoding !== this.inputEncoding) {
      this.countWide(raw, from, to);
    } else {
      for (let at = from, length; at < to; at += length) {
        length = isOneCharacter ? to - at : bytes[at]! < 0x80 ? 1 : charLengthAt(bytes, at, to);
        this.countOne(raw, scale * at, scale * length);
      }
    }
    this.stars(Math.max(0, this.count - keepLast) - Math.max(0, before - keepLast));
  }

  /** Does nothing unless there was a value. Where a span has several, a mask keeps characters only of the last. */
  end(isLast = true): void {
    if (!this.isBegun) return;
    this.isBegun = false;
    const { output, encoding } = this;
    const { replace, name, label } = this.replacement;
    if (replace === 'mask') this.endMask(isLast ? this.keepLast : 0);
    else if (replace === 'token') this.write(`[${name}:${this.token}]`, encoding);
    else if (replace === 'label' && isNarrow(encoding)) put(output, label, 0, label.length);
    else if (replace === 'label') this.write(`[${name}]`, encoding);
  }

  write(text: string, encoding = this.inputEncoding): void {
    if (isNarrow(encoding)) {
      this.output.text(text);
      return;
    }
    const bytes = Buffer.from(text, 'utf16le');
    put(this.output, encoding === 'utf-16be' ? bytes.swap16() : bytes, 0, bytes.length);
  }

  /** A part of wide text can end within a character. */
  private countWide(raw: Buffer, from: number, to: number): void {
    const { wideChar } = this;
    const high = Number(this.encoding === 'utf-16le');
    for (let at = from; at < to; at++) {
      wideChar[this.wideLength++] = raw[at]!;
      if (this.wideLength < (wideChar[high]! >> 2 === HIGH_SURROGATE >> 10 ? 4 : 2)) continue;
      this.countOne(wideChar, 0, this.wideLength);
      this.wideLength = 0;
    }
  }

  private countOne(raw: Uint8Array, start: number, length: number): void {
    const { keepLast } = this.replacement;
    if (keepLast > 0) {
      const slot = this.count % keepLast;
      const ring = (this.ring ??= Buffer.alloc(MAX_KEEP_LAST * SLOT_BYTES));
      for (let i = 0; i < length; i++) ring[slot * SLOT_BYTES + i] = raw[start + i]!;
      this.lengths[slot] = length;
    }
    this.count++;
  }

  private endMask(keepLast: number): void {
    const { count, ring } = this;
    const size = this.replacement.keepLast;
    // A value that is no longer than what may be kept would be kept whole.
    const kept = count > keepLast ? keepLast : 0;
    this.stars(Math.min(count, size) - kept);
    for (let i = count - kept; i < count; i++) {
      const start = (i % size) * SLOT_BYTES;
      put(this.output, ring!, start, start + this.lengths[i % size]!);
    }
    this.count = this.wideLength = 0;
  }

  private stars(count: number): void {
    if (!isNarrow(this.encoding)) {
      this.write('*'.repeat(count), this.encoding);
      return;
    }
    const { output } = this;
    const { view } = output.reserve(count);
    for (let i = 0; i < count; i++) view.setUint8(output.length++, STAR);
  }
}

const isNarrow = (encoding: Encoding | undefined): boolean => encoding === undefined || encoding === 'utf-8';

export function put(output: ByteWriter, bytes: Uint8Array, start: number, end: number): void {
  output.length = output.reserve(end - start).putBytes(output.length, bytes, start, end);
}
