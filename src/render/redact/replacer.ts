/** Writes what stands in for one value. The value comes a part at a time, since it can have any length. */
import { hexOf } from '../../protocol/fingerprint.js';
import { MAX_KEEP_LAST } from '../../protocol/redaction.js';
import type { Encoding } from '../../protocol/signatures.js';
import { charLengthAt } from '../../regex/utf8.js';
import type { ByteWriter } from '../byte-writer.js';
import type { RuleReplacement } from './replacements.js';

const STAR = 0x2a;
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
    const isWide = this.encoding !== this.inputEncoding;
    const before = this.count;
    for (let at = from, length; at < to; at += length) {
      length = isOneCharacter ? to - at : bytes[at]! < 0x80 ? 1 : charLengthAt(bytes, at, to);
      if (isWide && bytes[at] === 0) continue;
      if (keepLast > 0) this.keep(this.count % keepLast, raw, scale * at, scale * length);
      this.count++;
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

  private keep(slot: number, raw: Buffer, start: number, length: number): void {
    const ring = (this.ring ??= Buffer.alloc(MAX_KEEP_LAST * SLOT_BYTES));
    for (let i = 0; i < length; i++) ring[slot * SLOT_BYTES + i] = raw[start + i]!;
    this.lengths[slot] = length;
  }

  private endMask(keepLast: number): void {
    const { count, ring } = this;
    const size = this.replacement.keepLast;
    // A value that is no longer than what may be kept would be kept whole.
    const kept = count > keepLast ? keepLast : 0;
    this.stars(Math.min(count, size) - kept);
    for (let i = count - kept; i < count; i++) {
      const start = (i % size) * SLOT_BYTES;
      if (this.encoding === this.inputEncoding) put(this.output, ring!, start, start + this.lengths[i % size]!);
      else this.write(String.fromCharCode(ring![start]!), this.encoding);
    }
    this.count = 0;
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
