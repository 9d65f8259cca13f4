/** Finds the values in the columns that a rule picks. It reads row after row, since a line may be the rest of a cell. */
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { endOfRun } from '../byte-runs.js';
import { documentRowAt, insideOf } from './document-rows.js';
import { SHORT_NAME, takesRowOf, type Change, type Header } from './headers.js';
import { cellAt, DOCUMENT_SEPARATOR, MAX_ROW_BYTES, rowAt, SEPARATORS } from './rows.js';
import { BAR, byteSet, IN_LINE, isBlank, isLineEnd, QUOTE, SPACE, TAB, type Row } from './syntax.js';

/** Reading starts so far before a range, so that it is in step with the rows even if it starts within quotes. */
const LEAD_BYTES = 2 * MAX_ROW_BYTES;

const PADDING = byteSet(/ /);
const IN_QUOTES = byteSet(/[^"]/, true);
const IN_CELL = new Map(SEPARATORS.map((separator) => [separator, IN_LINE.with(separator, -1)]));

const [KEYS, VALUES] = [/(?:key|name|setting|parameter|property|option|variable)$/i, /value$/i];
/** Translations have the same header, and words under keys such as `login.password`. */
const SETTING = /^(?=\D*\d)\S+$/;

/** Whether a rule's pattern has a match that starts in a range. */
export type Picks = (text: Haystack, start: number, end: number) => boolean;

/** It has no quotes or spaces around it. */
export interface Value extends Span {
  readonly name: string;
}

/** What holds for the rows that start at `from` or later. */
interface Table {
  readonly from: number;
  readonly header: Header | undefined;
  readonly indexes: readonly number[];
  /** In a list of settings: the column of values, each of which is picked by the key before it. */
  readonly valueIndex: number;
}

/** The tables from the first that has a picked column. */
export function pickedTables(head: Haystack, changes: readonly Change[], picks: Picks): Table[] {
  const tables: Table[] = [];
  for (const { from, header: first } of changes) {
    let [header, indexes] = [first, first ? pickedIn(head, first, picks) : []];
    if (first?.hasNumbers) indexes = indexes.filter((index) => index > 0);
    // That may have been a title. In a list of settings or fields, though, a row's first cell is a name.
    if (indexes.length === 0 && first?.second)
      [header, indexes] = [first.second, pickedIn(head, first.second, picks).filter((index) => index > 0)];
    const listed = indexes.length === 0 ? first : header;
    const valueIndex = listed ? valueIndexOf(head, listed) : -1;
    if (valueIndex >= 0) header = listed;
    // A row with a cell too many can pass for a new header, and must not hide the rows below it.
    if (indexes.length === 0 && valueIndex < 0 && !tables.at(-1)?.header?.isDoubtful) continue;
    if (valueIndex < 0 || indexes.includes(valueIndex)) tables.push({ from, header, indexes, valueIndex: -1 });
    else tables.push({ from, header, indexes: [...indexes, valueIndex].sort((a, b) => a - b), valueIndex });
  }
  return tables;
}

/** -1 unless the header is like `key,value`. */
function valueIndexOf(head: Haystack, header: Header): number {
  const index = header.names.findIndex((name, i, names) => VALUES.test(name) && KEYS.test(names[i - 1] ?? ''));
  return index > 0 && pickedIn(head, header, () => true).includes(index) ? index : -1;
}

/** Every cell will be a hit, so a lone word, a sentence or indented code must not pass for a header. */
function pickedIn(head: Haystack, { separator, names, span, isDoubtful }: Header, picks: Picks): number[] {
  const first = head.byteAt(span.start);
  // `psql` begins its header with one space.
  const isIndented = first === SPACE && separator === BAR ? isBlank(head.byteAt(span.start + 1)) : isBlank(first);
  if (separator < 0 || (isIndented && first !== (separator === DOCUMENT_SEPARATOR ? TAB : separator))) return [];
  const isShort = names.map((name) => SHORT_NAME.test(name));
  if (isDoubtful && isShort.includes(false)) return [];
  const row = rowAt(head, span.start, span.end + 1, separator)!;
  return row.starts.flatMap((start, i) => (isShort[i] && picks(head, start, cellAt(row, i).end) ? i : []));
}

/** The values that start in a range. */
export function* valuesIn(text: Haystack, range: Span, tables: readonly Table[], picks: Picks): Generator<Value> {
  if (tables.length === 0) return;
  const nextLine = (at: number): number => endOfRun(text, at, at, IN_LINE, range.end) + 1;
  const lead = range.start - LEAD_BYTES;
  for (let at = lead > tables[0]!.from ? nextLine(lead) : tables[0]!.from; at < range.end;) {
    const { header, indexes, valueIndex } = tables.findLast(({ from }) => from <= at)!;
    if (!header || indexes.length === 0 || isLineEnd(text.byteAt(at))) {
      at = nextLine(at);
      continue;
    }
    const isDocument = header.separator === DOCUMENT_SEPARATOR;
    const row = isDocument ? documentRowAt(text, at, at + MAX_ROW_BYTES) : cellsFrom(text, at, header.separator);
    at = nextLine(row.end);
    const width = row.starts.length;
    if (!takesRowOf(header, width)) continue;
    for (const index of indexes) {
      if (index >= width) break;
      const cell = cellAt(row, index);
      const { start, end } = valueIn(text, isDocument ? insideOf(text, cell) : cell);
      if (start < range.start || start >= Math.min(end, range.end)) continue;
      if (index === valueIndex) {
        const key = cellAt(row, index - 1);
        const name = picks(text, key.start, key.end) ? textOf(text, valueIn(text, key)) : '';
        if (name && SHORT_NAME.test(name) && SETTING.test(textOf(text, { start, end }))) yield { start, end, name };
        continue;
      }
      const name = header.names[index]!;
      // Exports that were joined repeat their header.
      if (textOf(text, { start, end }) !== name) yield { start, end, name };
    }
  }
}

const textOf = (text: Haystack, { start, end }: Span): string => text.slice(start, end).toString();

/** Both rise. Of two that start together, the first's is kept. */
export function* merged(first: Iterable<Value>, second: Iterable<Value>): Generator<Value> {
  const others = second[Symbol.iterator]();
  let other = others.next();
  for (const value of first) {
    for (; !other.done && other.value.start <= value.start; other = others.next())
      if (other.value.start < value.start) yield other.value;
    yield value;
  }
  for (; !other.done; other = others.next()) yield other.value;
}

/** The row at `start`, cut after `MAX_ROW_BYTES`. Unlike `rowAt`, it takes a quote that no cell ends with for text. */
function cellsFrom(text: Haystack, start: number, separator: number): Pick<Row, 'starts' | 'end'> {
  const limit = start + MAX_ROW_BYTES;
  const inCell = IN_CELL.get(separator)!;
  const starts: number[] = [];
  for (let at = start; ; at++) {
    starts.push(at);
    at = endOfRun(text, at, afterQuoted(text, at, inCell, limit), inCell, limit);
    if (at >= limit || text.peek(at) !== separator) return { starts, end: at };
  }
}

/** The end of the cell at `start` if it is quoted, or else `start`. */
function afterQuoted(text: Haystack, start: number, inCell: Int8Array, limit: number): number {
  let at = endOfRun(text, start, start, PADDING, limit);
  if (text.peek(at) !== QUOTE) return start;
  do {
    at = endOfRun(text, start, at + 1, IN_QUOTES, limit);
    if (at >= limit || text.peek(at++) < 0) return start;
  } while (text.peek(at) === QUOTE);
  at = endOfRun(text, start, at, PADDING, limit);
  return inCell[text.peek(at)] === 0 ? start : at;
}

function valueIn(text: Haystack, { start, end }: Span): Span {
  while (start < end && text.byteAt(start) === SPACE) start++;
  while (start < end && text.byteAt(end - 1) === SPACE) end--;
  const isQuoted = end - start >= 2 && text.byteAt(start) === QUOTE && text.byteAt(end - 1) === QUOTE;
  return isQuoted ? { start: start + 1, end: end - 1 } : { start, end };
}
