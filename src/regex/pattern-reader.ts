/** A cursor over a pattern's characters, which reports faults at their offset in bytes. */
import { encodedLength } from './utf8.js';

export class PatternError extends Error {
  override name = 'PatternError';

  constructor(
    message: string,
    /** In UTF-8 bytes from the start of the pattern. */
    readonly offset: number,
    /** The flag of the limit that the pattern passes. */
    readonly limit?: string,
  ) {
    super(message);
  }
}

export class PatternReader {
  position = 0;
  private readonly chars: string[];

  /** In bytes mode each byte of the pattern's UTF-8 is one character. */
  constructor(
    pattern: string,
    readonly isBytes: boolean,
  ) {
    this.chars = Array.from(isBytes ? Buffer.from(pattern).toString('latin1') : pattern);
  }

  get atEnd(): boolean {
    return this.position >= this.chars.length;
  }

  /** The empty string at the end. */
  peek(ahead = 0): string {
    return this.chars[this.position + ahead] ?? '';
  }

  next(): string {
    return this.atEnd ? '' : this.chars[this.position++]!;
  }

  /** Consumes the ASCII text `expected`, if it comes next. */
  eat(expected: string): boolean {
    for (let i = 0; i < expected.length; i++) if (this.peek(i) !== expected[i]) return false;
    this.position += expected.length;
    return true;
  }

  /** Consumes up to `limit` characters that each match `test`. */
  takeWhile(test: RegExp, limit = Infinity): string {
    const start = this.position;
    while (this.position - start < limit && !this.atEnd && test.test(this.peek())) this.position++;
    return this.since(start);
  }

  /** Consumes up to and including the ASCII text `closer` and returns what came before it; or consumes nothing. */
  takeUntil(closer: string): string | undefined {
    const start = this.position;
    for (let at = this.chars.indexOf(closer[0]!, start); at >= 0; at = this.chars.indexOf(closer[0]!, at + 1)) {
      this.position = at;
      if (this.eat(closer)) return this.chars.slice(start, at).join('');
    }
    this.position = start;
    return undefined;
  }

  since(start: number): string {
    return this.chars.slice(start, this.position).join('');
  }

  /** What was read since `start`, short enough for a message. */
  quote(start: number): string {
    const text = this.since(start);
    return `\`${text.length > 40 ? `${text.slice(0, 40).toWellFormed()}…` : text}\``;
  }

  error(message: string, position: number): PatternError {
    const widthOf = (char: string): number => (this.isBytes ? 1 : encodedLength(char.codePointAt(0)!));
    const offset = this.chars.slice(0, position).reduce((total, char) => total + widthOf(char), 0);
    return new PatternError(message, offset);
  }
}
