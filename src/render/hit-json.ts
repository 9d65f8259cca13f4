/** Writes hits as JSON, straight into bytes. Where hits are many this is most of the HTTP thread's work. */
import type { Hit } from '../protocol/hit.js';

/** Text as whole words, so that it is copied four bytes at a time. */
interface Phrase {
  readonly words: Int32Array;
  /** The same memory. */
  readonly bytes: Buffer;
  readonly length: number;
}

/** It takes over the memory of `spent` if that is enough, since allocating costs more than writing a few hits. */
export function phraseOf(text: string, spent?: Phrase): Phrase {
  const length = Buffer.byteLength(text);
  const reused = spent && spent.bytes.length >= length ? spent : undefined;
  const words = reused?.words ?? new Int32Array(Math.ceil(length / 4));
  const bytes = reused?.bytes ?? Buffer.from(words.buffer);
  bytes.write(text);
  return { words, bytes, length };
}

const [END, LINE, COLUMN, END_LINE, END_COLUMN] = ['end', 'line', 'column', 'endLine', 'endColumn'].map((name) =>
  phraseOf(`,"${name}":`),
) as [Phrase, Phrase, Phrase, Phrase, Phrase];
const FINGERPRINT = phraseOf(',"fingerprint":"');
const PREVIEW = phraseOf('","preview":');
const [QUOTE, BACKSLASH, CLOSING] = [0x22, 0x5c, 0x7d];
const MAX_KNOWN_RULES = 4096;
/** For a hit's numbers, fixed text and framing. */
const ROOM_PER_HIT = 512;
const GROUP = 10_000;
/** Each number below `GROUP` as four digits. */
const DIGITS = new Int32Array(GROUP).map(
  (_, n) =>
    0x30303030 +
    Math.floor(n / 1000) +
    ((Math.floor(n / 100) % 10) << 8) +
    ((Math.floor(n / 10) % 10) << 16) +
    ((n % 10) << 24),
);

type CommonField =
  | 'ruleId'
  | 'input'
  | 'inputIndex'
  | 'start'
  | 'end'
  | 'line'
  | 'column'
  | 'endLine'
  | 'endColumn'
  | 'fingerprint'
  | 'preview';

/** Only `all` and `text` make room: the others write into the `ROOM_PER_HIT` that those leave. */
export class HitJson {
  private bytes: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(this.bytes.buffer);
  private length = 0;
  private readonly rules = new Map<string, Phrase>();
  private input: { name: string; index: number; phrase: Phrase } | undefined;

  /** `frame` writes what comes before a hit's first field, and `after` follows its closing brace. */
  all(hits: readonly Hit[], frame: () => void, after: Phrase): Buffer {
    this.length = 0;
    this.grow(hits.length * (ROOM_PER_HIT / 2) + ROOM_PER_HIT);
    for (const hit of hits) {
      const rule = this.ruleOf(hit);
      const input = this.inputOf(hit);
      this.reserve(rule.length + input.length);
      frame();
      this.phrase(rule).phrase(input).number(hit.start).phrase(END).number(hit.end);
      this.phrase(LINE).number(hit.line).phrase(COLUMN).number(hit.column);
      this.phrase(END_LINE).number(hit.endLine).phrase(END_COLUMN).number(hit.endColumn);
      this.phrase(FINGERPRINT).ascii(hit.fingerprint);
      this.phrase(PREVIEW).quoted(hit.preview);
      this.rest(hit);
      this.phrase(after);
    }
    return this.bytes.subarray(0, this.length);
  }

  phrase({ words, length }: Phrase): this {
    const { view } = this;
    for (let i = 0, at = this.length; 4 * i < length; i++, at += 4) view.setInt32(at, words[i]!, true);
    this.length += length;
    return this;
  }

  /** A whole number from 0 up. */
  number(value: number): this {
    const { view } = this;
    if (value >= GROUP) {
      const high = Math.floor(value / GROUP);
      this.number(high);
      view.setInt32(this.length, DIGITS[value - high * GROUP]!, true);
      this.length += 4;
    } else {
      const zeros = Number(value < 10) + Number(value < 100) + Number(value < 1000);
      view.setInt32(this.length, DIGITS[value]! >> (8 * zeros), true);
      this.length += 4 - zeros;
    }
    return this;
  }

  /** Returns false, having written nothing, if JSON would escape a character or needs several bytes for one. */
  private ascii(text: string): boolean {
    const { bytes, length } = this;
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code < 0x20 || code > 0x7e || code === QUOTE || code === BACKSLASH) return false;
      bytes[length + i] = code;
    }
    this.length += text.length;
    return true;
  }

  private quoted(text: string): void {
    this.bytes[this.length++] = QUOTE;
    if (this.ascii(text)) this.bytes[this.length++] = QUOTE;
    else this.text(JSON.stringify(text).slice(1));
  }

  private text(text: string): void {
    this.reserve(3 * text.length);
    this.length += this.bytes.write(text, this.length);
  }

  private rest(hit: Hit): void {
    const { ruleset, secret, decoded, severity, commit, text } = hit;
    if ((ruleset ?? secret ?? decoded ?? severity ?? commit ?? text) === undefined) {
      this.bytes[this.length++] = CLOSING;
      return;
    }
    const { textTruncated, lineText, before, after } = hit;
    const rare: Record<Exclude<keyof Hit, CommonField>, unknown> = {
      ruleset,
      secret,
      decoded,
      severity,
      commit,
      text,
      textTruncated,
      lineText,
      before,
      after,
    };
    this.text(`,${JSON.stringify(rare).slice(1)}`);
  }

  private ruleOf({ ruleId }: Hit): Phrase {
    let phrase = this.rules.get(ruleId);
    if (phrase) return phrase;
    if (this.rules.size === MAX_KNOWN_RULES) this.rules.clear();
    this.rules.set(ruleId, (phrase = phraseOf(`"ruleId":${JSON.stringify(ruleId)}`)));
    return phrase;
  }

  private inputOf({ input: name, inputIndex: index }: Hit): Phrase {
    if (this.input?.name !== name || this.input.index !== index) {
      this.input = {
        name,
        index,
        phrase: phraseOf(`,"input":${JSON.stringify(name)},"inputIndex":${index},"start":`, this.input?.phrase),
      };
    }
    return this.input.phrase;
  }

  private reserve(bytes: number): void {
    const needed = this.length + bytes + ROOM_PER_HIT;
    if (needed > this.bytes.length) this.grow(Math.ceil(1.5 * needed));
  }

  private grow(size: number): void {
    const larger = Buffer.allocUnsafe(size);
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.view = new DataView(larger.buffer, larger.byteOffset, size);
  }
}
