/**
 * Where an unquoted secret ends in a row of a table. It may have the separator in it, so it takes along the cells that its
 * row has too many, and all that follows if that may be more of it.
 */
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { HeadLines } from '../context/head-lines.js';
import { MAX_ROW_BYTES, rowAt, SEPARATORS } from '../context/rows.js';
import { SPACE } from '../context/syntax.js';
import type { Lines } from '../lines.js';

const MAX_TAIL_BYTES = 256;
const JUDGED_CELLS = 3;
/** Up to a blank, a quote or the end of an element. */
const TAIL = /^(?:(?!<\/[\w:.-]+>|\]\]>)[!#-~\x80-\xff])*/;
/** One that data seldom has, before any other assignment. */
const RARE_MARK = /^[^=]*[!#-&(-*<>?[-^`{-~]/;
/** It begins like no word or number. */
const ODD_CELL =
  /^[,;|]+(?:[.:/@=_']|[A-Za-z]{1,2}[,;:/+=']|[A-Za-z]+\d|\d+[A-Za-z]|[A-Za-z]*(?:[a-z][A-Z]|[A-Z]{2}[a-z]))/;

interface Count {
  readonly start: number;
  readonly separator: number;
  /** How many more cells the row has than the narrowest of the first rows. */
  readonly surplus: number;
  /** One of those assigns nothing, so it has no such secret itself. */
  readonly isSure: boolean;
}

export class CellEnds {
  private readonly headLines: HeadLines;
  /** A long row can have many secrets. */
  private last: Count | undefined;
  /** By separator, those of the head's lines. */
  private readonly widths = new Map<number, number[]>();

  /** `head` has the start of the input. Unless it is `text` itself, all its lines come before the secrets. */
  constructor(
    private readonly text: Haystack,
    private readonly lines: Lines,
    private readonly head: Haystack,
  ) {
    this.headLines = new HeadLines(head, false);
  }

  /** The ends of the first cells that it takes, and then its own. None if it takes no more. */
  endsOf(secret: Span): number[] {
    const { text } = this;
    const separator = text.peek(secret.end);
    if (!SEPARATORS.includes(separator)) return [];
    const line = this.lines.around(secret);
    const textOf = (start: number, end: number): string =>
      text.slice(start, Math.min(end, start + MAX_TAIL_BYTES)).toString('latin1');
    const tail = TAIL.exec(textOf(secret.end, line.end))![0];
    const { surplus, isSure } = this.countOf(line, separator);
    const char = String.fromCharCode(separator);
    const { length } = tail.split(char, 1 + surplus).join(char);
    const rest = tail.slice(length);
    // A password with one such mark was made from all of them.
    const goesOn =
      RARE_MARK.test(rest) || ODD_CELL.test(rest) || (!isSure && RARE_MARK.test(textOf(secret.start, secret.end)));
    const taken = goesOn ? tail : tail.slice(0, length);
    const lengths = Array.from({ length: JUDGED_CELLS }, (_, i) => taken.split(char, i + 2).join(char).length);
    return [...new Set([...lengths, taken.length])].filter(Boolean).map((length) => secret.end + length);
  }

  private countOf({ start, end }: Span, separator: number): Count {
    if (this.last?.start === start && this.last.separator === separator) return this.last;
    const row = end - start < MAX_ROW_BYTES ? rowAt(this.text, start, end + 1, separator) : undefined;
    const at = this.head === this.text ? start : Infinity;
    const above = this.headLines.before(at).filter((line) => line.end < at);
    const known = this.widths.get(separator) ?? this.widths.set(separator, []).get(separator)!;
    const widths = above.map((line, i) => (known[i] ??= this.widthOf(line, separator)));
    const surplus = Math.max(0, (row?.starts.length ?? 0) - Math.min(...widths));
    const isSure = row !== undefined && above.some((line, i) => line.mayBeNames && widths[i]! < Infinity);
    return (this.last = { start, separator, surplus, isSure });
  }

  /** `Infinity` for a title or prose, where a space follows a comma. */
  private widthOf(line: Span, separator: number): number {
    const { head } = this;
    const { starts = [] } = rowAt(head, line.start, line.end + 1, separator) ?? {};
    const isRow = starts.length > 1 && starts.every((start) => start === line.end || head.byteAt(start) !== SPACE);
    return isRow ? starts.length : Infinity;
  }
}
