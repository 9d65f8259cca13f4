/** The header of a table whose columns are lined up with spaces, as databases and reports print them. */
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { BAR, SPACE } from './syntax.js';

/** A title may look like a header, and a header may take two lines. */
const MAX_HEADERS = 3;
/** U+2502 is the upright line of a box. One character beyond ASCII would double the memory of every worker's bundle. */
const CELL = /[^ \u2502|]+(?: [^ \u2502|]+)*/g;
const WIDE_GAP = /[^ ] {2}|[\u2502|]/;
const NO_HEADER = /\d{3}|[={};\t\0\ufffd]/;
/** In characters. */
export const MAX_WIDTH = 512;

const FIRST_OF_BOX = 0xe2;

/** Whether a line's bytes may have a `WIDE_GAP`. */
export function mayBeAligned(text: Haystack, { start, end }: Span): boolean {
  const { bytes, origin } = text.cover(start);
  if (end > text.to) return true;
  for (let at = start - origin, spaces = 2; at < end - origin; at++) {
    const byte = bytes[at];
    spaces = byte === SPACE ? spaces + 1 : 0;
    if (spaces === 2 || byte === BAR || byte === FIRST_OF_BOX) return true;
  }
  return false;
}

interface Cell {
  readonly name: string;
  readonly start: number;
  readonly end: number;
}

export class AlignedHeaders {
  private readonly headers: { readonly from: number; readonly cells: readonly Cell[] }[] = [];

  get isComplete(): boolean {
    return this.headers.length === MAX_HEADERS;
  }

  get names(): string[] {
    return this.headers.flatMap(({ cells }) => cells.map(({ name }) => name));
  }

  /** `from` is where the line below starts. */
  take(line: string, from: number): void {
    if (line.length > MAX_WIDTH || !WIDE_GAP.test(line) || NO_HEADER.test(line)) return;
    const cells = Array.from(line.matchAll(CELL), ({ 0: name, index }) => {
      return { name, start: index, end: index + name.length };
    });
    if (cells.length > 1) this.headers.push({ from, cells });
  }

  hasAnyBefore(at: number): boolean {
    return this.headers.length > 0 && this.headers[0]!.from <= at;
  }

  /** What stands above the characters from `start` to `end` of a line at `at`. */
  namesAbove(at: number, start: number, end: number): string {
    return this.headers
      .flatMap(({ from, cells }) => (from <= at ? cells.filter((cell) => cell.start < end && cell.end > start) : []))
      .map(({ name }) => name)
      .join(' ');
  }
}
