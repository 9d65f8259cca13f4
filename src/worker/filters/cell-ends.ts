/**
 * Where an unquoted secret ends amid other text. It may have any mark in it, so it goes on to the next blank, unless what
 * follows a mark is plainly something else. In a table, it takes along the cells that its row has too many.
 */
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { HeadLines } from '../context/head-lines.js';
import { MAX_ROW_BYTES, rowAt } from '../context/rows.js';
import { SPACE } from '../context/syntax.js';
import type { Lines } from '../lines.js';

/** So much of its line is read on either side of a secret. */
const MAX_SIDE_BYTES = 256;
const JUDGED_PARTS = 3;
/** With its escapes. */
const MAX_QUOTE_BYTES = 4;
/** A blank, the end of an element, or the UTF-8 of a wide space, a closing quote, an ellipsis, a box or a stop in Chinese. */
const WORD_END =
  /[^!-~\x80-\xff]|<\/[\w:.-]+>|<br\b|\]\]>|\xc2\xa0|(?:\xc2\xbb|\xe2\x80[\x9c\x9d\xa6])(?![\w!#-&*@^])|\xe2\x94|\xe3\x80|\xef\xbc|$/;
/** Where a string may be open: a quote, also as an entity, or an escaped blank. */
const STRING_END = /(?<=(?<!\\)(?:\\\\)*)"|\\+(?:[nrt]|u00[01]|x[01]|$)|&(?:quot|apos|lt|#\w+);/;
/** Elsewhere, a quote that opens a cell, or closes a string from an earlier line. */
const STRAY_QUOTE = /(?<=[,;|])"[\w.@-]*(?:[",]|$)|\\*"+[,;)\]}>/]*$|"[,;|](?:"|[\w.-]+(?:[,;|]|$))/;
/** After an apostrophe that may have opened a string. */
const SINGLE_QUOTE = /\\*'(?!\w)/;
const NEXT_SETTING = /(?:[,;|&]|&amp;)(?:_*[A-Za-z][a-z]{2}|[A-Z]{3})[\w.%[\]-]*=|&&(?:$|\.?\/)/;
/** Such a short name is no chance only after a secret without marks. */
const NEXT_IN_QUERY = /(?<=^[\w+/.~%=-]*)(?:(?:[&?]|&amp;)[\w.%[\]-]+=|%26[\w.-]+%3D)/;
const IN_URL = /[?&][\w.-]+=$/;
/** A flag after a secret without marks, or a fragment after a long one. */
const URL_REST = /(?<=^[\w+/.~%=-]*)&[a-z_]+(?:[&)]|$)|(?<=^[\w+/.~%=-]{16,})#[a-z][a-z-]{2,}\)?$/;
/** What opens a literal of bytes, or a raw or wide string. */
const PREFIX = /^(?:[bruLN@]|br|rb|u8)(\\*["'])/;
/** A bracket after a secret without marks, and before what follows a call or a link. */
const EARLY_CLOSER = /(?<=^[\w+/.~%=-]*)[)\]}>](?=[)\]}(<]|[.,;:][a-z]{3})/;
/** The first word of a cell that has several. It is tested with the text after it. */
const PROSE = /^[,;|](?:[A-Z][a-z\x80-\xff]+ [A-Z\xc3-\xdf]|[A-Z]?[a-z]{3,} [A-Za-z]+\b(?!=))/;
const BRACKETS = ['()', '[]', '{}', '<>', '``'];
/** One that data seldom has, before any other assignment. */
const RARE_MARK = /^[^=]*[!#-&(-*<>?[-^`{-~]/;
/** It begins like no word or number. */
const ODD_CELL =
  /^[,;|]+(?:[.:/@=_']|[A-Za-z]{1,2}[,;:/+=']|[A-Za-z]+\d|\d+[A-Za-z]|[A-Za-z]*(?:[a-z][A-Z]|[A-Z]{2}[a-z]))/;
/** Where the plainer rules end a value. */
const PART_END = /[,;|&"']|\\$|(?<![\x80-\xff])[\x80-\xff]|(?<=^[\w+/-]{20,})[^\w+/.=(-]/g;

interface Count {
  readonly start: number;
  /** How many more cells the row has than the narrowest of the first rows. */
  readonly surplus: number;
  /** One of those assigns nothing, so it has no such secret itself. */
  readonly isSure: boolean;
}

export class CellEnds {
  private readonly headLines: HeadLines;
  /** By separator. A long row can have many secrets. */
  private readonly last = new Map<string, Count>();
  /** By separator, those of the head's lines. */
  private readonly widths = new Map<string, number[]>();

  /** `head` has the start of the input. Unless it is `text` itself, all its lines come before the secrets. */
  constructor(
    private readonly text: Haystack,
    private readonly lines: Lines,
    private readonly head: Haystack,
  ) {
    this.headLines = new HeadLines(head, false);
  }

  /** For a secret that begins with `known`: the ends of its first parts, and then its own. */
  endsOf(known: Span): number[] {
    const line = this.lines.around(known);
    const textOf = (start: number, end: number): string => this.text.slice(start, end).toString('latin1');
    const before = textOf(Math.max(line.start, known.start - MAX_SIDE_BYTES), known.start);
    const text = textOf(known.start, Math.min(line.end, known.end + MAX_SIDE_BYTES));
    const least = known.end - known.start;
    const word = text.slice(0, least + wordLengthIn(text.slice(least), before));
    const secret = word.slice(0, Math.max(least, this.lengthIn(word, least, before, text, line)));
    const parts = Array.from(secret.matchAll(PART_END), ({ index }) => index).filter((length) => length >= least);
    return [...parts.slice(0, JUDGED_PARTS + 1), secret.length].map((length) => known.start + length);
  }

  /** Of a secret that is a literal such as `b"…"`, only the inside. */
  withoutPrefix({ start, end }: Span): Span {
    const text = this.text.slice(start, this.text.inLineUpTo(end, end + MAX_QUOTE_BYTES)).toString('latin1');
    const [prefix, quote] = PREFIX.exec(text) ?? [];
    const closedAt = prefix ? text.indexOf(quote!, prefix.length) : -1;
    const isLiteral = closedAt >= 0 && (start + closedAt === end || start + closedAt + quote!.length === end);
    return isLiteral ? { start: start + prefix!.length, end: start + closedAt } : { start, end };
  }

  /** Of the secret in a word, which is at least `least`. `text` is the word and what follows it. */
  private lengthIn(word: string, least: number, before: string, text: string, line: Span): number {
    // Before a tab, or among settings that blanks divide, no mark is a separator.
    if (text[word.length] === '\t') return upTo(word, NEXT_SETTING).length;
    const value = valueIn(word, before, text);
    if (/^ [\w.-]+=/.test(text.slice(word.length))) return value.length;
    const marks = [...new Set(word.slice(least).match(/[,;|]/g))];
    const separator =
      marks.find((mark) => this.countOf(line, mark).isSure) ?? marks.find((mark) => before.includes(mark)) ?? marks[0];
    if (!separator) return value.length;
    const { surplus, isSure } = this.countOf(line, separator);
    const cells = (isSure ? word : value).slice(least).split(separator, 1 + surplus);
    const length = least + cells.join(separator).length;
    const rest = value.slice(length);
    // A password with one such mark was made from all of them.
    const goesOn =
      RARE_MARK.test(rest.replaceAll(separator, ',')) ||
      ODD_CELL.test(rest) ||
      (!isSure && RARE_MARK.test(word.slice(0, length)));
    return goesOn ? Math.max(length, value.length) : length;
  }

  private countOf({ start, end }: Span, separator: string): Count {
    const last = this.last.get(separator);
    if (last?.start === start) return last;
    const byte = separator.charCodeAt(0);
    const row = end - start < MAX_ROW_BYTES ? rowAt(this.text, start, end + 1, byte) : undefined;
    const at = this.head === this.text ? start : Infinity;
    const above = this.headLines.before(at).filter((line) => line.end < at);
    const known = this.widths.get(separator) ?? this.widths.set(separator, []).get(separator)!;
    const widths = above.map((line, i) => (known[i] ??= this.widthOf(line, byte)));
    const surplus = Math.max(0, (row?.starts.length ?? 0) - Math.min(...widths));
    const isSure = row !== undefined && above.some((line, i) => line.mayBeNames && widths[i]! < Infinity);
    return this.last.set(separator, { start, surplus, isSure }).get(separator)!;
  }

  /** `Infinity` for a title or prose, where a space follows a comma. */
  private widthOf(line: Span, separator: number): number {
    const { head } = this;
    const { starts = [] } = rowAt(head, line.start, line.end + 1, separator) ?? {};
    const isRow = starts.length > 1 && starts.every((start) => start === line.end || head.byteAt(start) !== SPACE);
    return isRow ? starts.length : Infinity;
  }
}

function upTo(text: string, end: RegExp): string {
  return text.slice(0, end.exec(text)?.index);
}

function wordLengthIn(text: string, before: string): number {
  const mayBeInString = before.length === MAX_SIDE_BYTES || /"|&quot;/.test(before);
  let word = upTo(upTo(text, WORD_END), mayBeInString ? STRING_END : STRAY_QUOTE);
  if (before.length === MAX_SIDE_BYTES || before.includes('\\"')) word = upTo(word, /\\+"/);
  return (/(?<!\w)'|\b[bfru]'/.test(before) ? upTo(word, SINGLE_QUOTE) : word).length;
}

/** A word without the next setting, the start of a cell of prose, and the marks that close what was open before it. */
function valueIn(word: string, before: string, text: string): string {
  const value = upTo(upTo(IN_URL.test(before) ? upTo(word, URL_REST) : word, NEXT_SETTING), NEXT_IN_QUERY);
  if (value !== word) return value;
  const closers = BRACKETS.filter((pair) => before.includes(pair[0]!)).map((pair) => pair[1]);
  const closer = EARLY_CLOSER.exec(word);
  if (closer && closers.includes(closer[0])) return word.slice(0, closer.index);
  const lastCell = word.search(/[,;|][^,;|]*$/);
  if (lastCell >= 0 && PROSE.test(text.slice(lastCell))) return word.slice(0, lastCell);
  let end = word.length;
  while (end > 0 && (closers.includes(word[end - 1]) || ',;|'.includes(word[end - 1]!))) end--;
  return word.slice(0, end);
}
