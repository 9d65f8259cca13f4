/**
 * Finds the tables that say where they begin, and so can lie anywhere in a text: those of HTML, and the `COPY` blocks of
 * `pg_dump`. Only so much of each counts, since a piece cannot read further back.
 */
import { KiB } from '../../base/limits.js';
import { firstWhere } from '../../base/search.js';
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { startOfRun } from '../byte-runs.js';
import type { Value } from './column-values.js';
import { SHORT_NAME } from './headers.js';
import { IN_LINE, isLineEnd, SPACES, TAB } from './syntax.js';

/** With its header, it is within `REACH` in UTF-16 too. */
export const INNER_TABLE_BYTES = 40 * KiB;
const HEADER_BYTES = 6 * KiB;
const MAX_VALUE_BYTES = KiB;
const BLOCK_BYTES = 2 * KiB;
/** The kernels' twin is `TABLE_START` in build.ts. */
const START = /<(?:table|TABLE)[ \t\r\n>]|FROM stdin;/g;
export const START_BYTES = 11;
const [LESS, GREATER] = [0x3c, 0x3e];
/** Where lines were picked out of a dump, only the next block ends one. */
const COPY_END = /^\\\.$|^COPY .*FROM stdin;/;

/** A tag, or a line of the text between tags. */
const HTML_PART = /<(\/?[a-z]+)?[^>]*>?|[^<\s][^<\r\n]*/gi;
/** A template's or a script's variable, or an empty cell. */
const NO_HTML_VALUE = /^\{.*\}$|^["'].*["']$|^(?:&\w+;)+$|^[@$][\w.>-]+$/;
const MAX_SPAN = 64;

interface Cell extends Span {
  readonly column: number;
}

/** What was read of a table. The cells' offsets are from its start. */
interface Content {
  readonly names: readonly string[];
  readonly cells: readonly Cell[];
}

const NOTHING: Content = { names: [], cells: [] };

export class InnerTable {
  private knownNames: readonly string[] | undefined;
  private knownCells: readonly Cell[] | undefined;

  constructor(
    private readonly text: Haystack,
    readonly start: number,
    private readonly floor: number,
  ) {}

  get isHtml(): boolean {
    return this.text.byteAt(this.start) === LESS;
  }

  get names(): readonly string[] {
    return (this.knownNames ??= this.read(HEADER_BYTES, false).names);
  }

  private get cells(): readonly Cell[] {
    return (this.knownCells ??= this.read(INNER_TABLE_BYTES + MAX_VALUE_BYTES, true).cells.filter(
      ({ start, end }) => start < INNER_TABLE_BYTES && end - start < MAX_VALUE_BYTES,
    ));
  }

  /** Of the value that starts at `position`. */
  nameAt(position: number): string | undefined {
    if (this.names.length === 0) return undefined;
    const at = position - this.start;
    const cell = this.cells[firstWhere(this.cells, ({ start }) => start >= at)];
    return cell?.start === at ? this.names[cell.column] : undefined;
  }

  /** The values that start in a range, in the columns that are picked. */
  valuesIn(range: Span, picks: (name: string) => boolean): Value[] {
    const isPicked = this.names.map((name) => SHORT_NAME.test(name) && picks(name));
    if (!isPicked.includes(true)) return [];
    // The last of them must have arrived.
    this.text.inLineUpTo(range.end - 1, range.end + MAX_VALUE_BYTES);
    return this.cells
      .filter(({ column }) => isPicked[column])
      .map(({ start, end, column }) => ({
        start: this.start + start,
        end: this.start + end,
        name: this.names[column]!,
      }))
      .filter(({ start }) => start >= range.start && start < range.end);
  }

  private read(length: number, wantsCells: boolean): Content {
    const { text, start } = this;
    const body = text.slice(start, Math.min(start + length, text.readableEnd)).toString('latin1');
    if (this.isHtml) return readHtml(body, wantsCells);
    const lineStart = startOfRun(text, start, Math.max(this.floor, start - HEADER_BYTES), IN_LINE);
    return readCopy(text.slice(lineStart, start).toString(), wantsCells ? body : '');
  }
}

export class InnerTables {
  private readonly blocks = new Map<number, InnerTable[]>();

  /** The text can be read from `first` on. */
  constructor(
    private readonly text: Haystack,
    private readonly first: number,
  ) {}

  startingIn(from: number, to: number): InnerTable[] {
    const tables: InnerTable[] = [];
    const [first, last] = [Math.max(from, this.first), Math.min(to, this.text.readableEnd)];
    for (let block = first - (first % BLOCK_BYTES); block < last; block += BLOCK_BYTES)
      for (const table of this.inBlock(block)) if (table.start >= from && table.start < to) tables.push(table);
    return tables;
  }

  /** The name of the column whose value starts at `start`. */
  nameAt(start: number): string | undefined {
    if (!this.mayStartValue(start)) return undefined;
    const tables = this.startingIn(start - INNER_TABLE_BYTES, start);
    // The cells of a dump may hold HTML or SQL, and its block goes on after those.
    const block = (): InnerTable | undefined => tables.findLast((table) => !table.isHtml && table.names.length > 0);
    return tables.at(-1)?.nameAt(start) ?? block()?.nameAt(start);
  }

  private mayStartValue(start: number): boolean {
    const { text, first } = this;
    if (start <= first) return false;
    const last = text.byteAt(start - 1);
    if (last === TAB || isLineEnd(last)) return true;
    const at = startOfRun(text, start, Math.max(first, start - MAX_VALUE_BYTES), SPACES);
    return at > first && text.byteAt(at - 1) === GREATER;
  }

  private inBlock(block: number): InnerTable[] {
    const { text, blocks, first } = this;
    if (!blocks.has(block)) {
      const from = Math.max(block, first);
      const part = text.slice(from, Math.min(block + BLOCK_BYTES + START_BYTES, text.readableEnd)).toString('latin1');
      const starts = Array.from(part.matchAll(START), ({ index }) => from + index);
      const tables = starts.map((start) => new InnerTable(text, start, Math.max(first, text.begin)));
      blocks.set(
        block,
        tables.filter(({ start }) => start < block + BLOCK_BYTES),
      );
    }
    return blocks.get(block)!;
  }
}

/** `head` is the line up to where `body` starts. */
function readCopy(head: string, body: string): Content {
  const names = /^COPY [^(;\t]+\(([^;\t]+)\) $/.exec(head)?.[1]!.replaceAll('"', '').split(', ');
  if (!names) return NOTHING;
  const cells: Cell[] = [];
  let column = -1;
  for (const { 1: value, 2: gap, index } of body.matchAll(/([^\t\r\n]*)(\t|\r?\n|\r|$)/g)) {
    if (column === 0 && COPY_END.test(value!)) break;
    if (column >= 0 && value) cells.push({ start: index, end: index + value.length, column });
    column = gap === '\t' ? column + 1 : 0;
  }
  return { names, cells };
}

/** The header is the first row of several names. A cell's value is its first text. It ends at any table within it. */
function readHtml(body: string, wantsCells: boolean): Content {
  const cells: Cell[] = [];
  let names: string[] | undefined;
  let row: { name: string; isHeading: boolean }[] = [];
  let [column, nextColumn, wantsValue] = [-1, 0, false];
  for (const { 0: part, 1: tagName, index } of body.matchAll(HTML_PART)) {
    const tag = tagName?.toLowerCase();
    if (index > 0 && (tag === 'table' || tag === '/table')) break;
    if (tag === 'tr' || tag === '/tr') {
      names ??= namesOf(row);
      if (names && !wantsCells) break;
      [row, column, nextColumn, wantsValue] = [[], -1, 0, false];
    } else if (tag === 'td' || tag === 'th') {
      [column, wantsValue] = [nextColumn, tag === 'td'];
      nextColumn += Math.min(MAX_SPAN, Number(/\bcolspan=["']?([1-9]\d*)/i.exec(part)?.[1] ?? 1));
      if (!names) row[column] = { name: '', isHeading: tag === 'th' };
    } else if (!part.startsWith('<') && column >= 0) {
      const value = part.replace(/(?<![ \t])[ \t]+$/, '');
      if (!names) row[column]!.name += ` ${value}`;
      else if (wantsValue && !NO_HTML_VALUE.test(value))
        cells.push({ start: index, end: index + value.length, column });
      wantsValue = false;
    }
  }
  return { names: names ?? [], cells };
}

/** Nothing for a title. In a form or a list of settings, each row begins with a name, and there is no header. */
function namesOf(row: readonly ({ name: string; isHeading: boolean } | undefined)[]): string[] | undefined {
  const names = Array.from(row, (cell) =>
    Buffer.from(cell?.name ?? '', 'latin1')
      .toString()
      .replace(/(?:\s|&nbsp;)+/g, ' ')
      .trim(),
  );
  const cells = row.filter((cell) => cell !== undefined);
  if (cells.length < 2) return undefined;
  if (cells.every(({ isHeading }) => isHeading)) return names;
  if (cells[0]!.isHeading || names.filter(Boolean).length < 2) return [];
  return names.length > 2 ? names : names.with(0, '');
}
