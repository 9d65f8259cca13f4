/**
 * Reads the inner tables of a text in one pass, and notes where the values start whose columns matter. It can stop at any
 * byte and go on from a few numbers, so a table has no limit, and cuts change nothing.
 */
import { KiB } from '../../base/limits.js';
import type { Catalog } from '../../protocol/catalog.js';
import type { Span } from '../../protocol/hit.js';
import type { OpenTable, TableHeader, TablesAtCut } from '../../protocol/open-tables.js';
import type { Haystack } from '../../regex/haystack.js';
import { MAX_TABLE_SIGN_BYTES, TABLE_SIGN } from '../../rules/tables/table-sign.js';
import { alterHeader, isNotRun } from './alter.js';
import { COPY, copyHeader } from './copy.js';
import { alter, create, createdHeader } from './created.js';
import { HTML, htmlHeader } from './html.js';
import { SQL, sqlHeader, typeHeader } from './sql.js';
import { LOOKAHEAD, MAX_HEADER_BYTES, type Chunk, type HeaderOutcome, type Meanings } from './syntax.js';

export const SYNTAXES = { html: HTML, copy: COPY, sql: SQL };

export const CHUNK_BYTES = 16 * KiB;
/** Of the first tries at a sign and at a header. */
const [SIGN_BYTES, HEADER_BYTES] = [2 * MAX_TABLE_SIGN_BYTES + 2, 512];
const GROWTH = 4;
/** Only the host seeks a row of headings. */
// eslint-disable-next-line no-restricted-globals -- it is a fixed pattern
const SIGN_OR_ROW = new RegExp(String.raw`${TABLE_SIGN.source}|<tr>\s{0,32}<th[\s>]`, TABLE_SIGN.flags);
/** Cells hold HTML and SQL, so tables can lie within each other. Each is a pass over the text. */
const MAX_OPEN = 8;

/** These only change the catalog, and their words can also be a column's name, comment or value. */
const isAside = (sign: string): boolean => /^alter|type$/i.test(sign);
const isRow = (sign: string): boolean => /^<tr/i.test(sign);
/** Such a sign can be a part of another's header. */
const isMinor = (sign: string): boolean => isAside(sign) || isRow(sign);

function readerFor(sign: string): (text: string, isAll: boolean) => HeaderOutcome {
  return sign.startsWith('<')
    ? htmlHeader
    : !isAside(sign)
      ? sqlHeader
      : /^alter/i.test(sign)
        ? alterHeader
        : typeHeader;
}

export const COLUMN_BITS = 17;

/** The values that start in a chunk. */
export interface Cells extends Span {
  /** Rising. Each is its offset from `start`, above `COLUMN_BITS` that hold its place in `columns`. */
  readonly packed: Uint32Array;
  readonly columns: readonly { readonly header: TableHeader; readonly index: number }[];
}

export class TableReader {
  readonly cells: Cells[] = [];
  at: number;
  /** Where the first sign ends whose rows the catalog was unsure of. */
  unsureAt = Infinity;
  private open: OpenTable[];
  private readonly sign: RegExp;
  /** How things stood before the last sign, if its header has not all arrived. */
  private beforeUnread: TablesAtCut | undefined;

  /** Nothing before `floor` can be read. No sign ends between an offset and `nextSign` of it. */
  constructor(
    private readonly text: Haystack,
    private readonly floor: number,
    private readonly meanings: Meanings,
    readonly catalog: Catalog,
    private readonly nextSign: (at: number) => number,
    cut: number,
    tables: TablesAtCut,
    hasBareRows: boolean,
  ) {
    this.sign = hasBareRows ? SIGN_OR_ROW : TABLE_SIGN;
    ({ from: this.at, open: this.open } = moved(tables, cut));
  }

  /** For a cut where it has stopped. */
  get tables(): TablesAtCut {
    return moved(this.beforeUnread ?? { from: this.at, open: this.open }, -this.at);
  }

  readTo(limit: number): void {
    while (this.at < limit) {
      if (this.open.length > 0) {
        const end = Math.min(limit, this.at + CHUNK_BYTES);
        this.readChunk(end, this.nextSign(this.at) < end);
        continue;
      }
      const sign = this.signIn(this.at, limit);
      if (sign) this.takeSign(sign.text, sign.start);
      this.at = sign ? sign.start + sign.text.length : limit;
    }
  }

  /** The first sign that ends after `from`, and by `to`. Only the text near the kernels' candidates is read. */
  private signIn(from: number, to: number): { text: string; start: number } | undefined {
    for (let [at, length] = [from, SIGN_BYTES]; at < to; length = Math.min(GROWTH * length, CHUNK_BYTES)) {
      const start = this.nextSign(at);
      if (start >= to) break;
      if (start > at) length = SIGN_BYTES;
      at = Math.min(to, start + length);
      const origin = this.originFor(start);
      const text = this.text.slice(origin, at).toString('latin1');
      const { sign } = this;
      sign.lastIndex = 0;
      for (let found; (found = sign.exec(text));) {
        if (origin + sign.lastIndex <= start) continue;
        // `matchAll` starts from there.
        sign.lastIndex = 0;
        return { text: found[0], start: origin + found.index };
      }
    }
    return undefined;
  }

  /** Where the text begins that has each sign which ends after `at`. */
  private originFor(at: number): number {
    return Math.max(Math.min(at, this.floor), at - MAX_TABLE_SIGN_BYTES);
  }

  private readChunk(end: number, mayHaveSign: boolean): void {
    const { text: haystack, at: start } = this;
    const origin = this.originFor(start);
    const text = haystack.slice(origin, Math.min(end + LOOKAHEAD, haystack.readableEnd)).toString('latin1');
    const packed: number[] = [];
    const columns: Cells['columns'][number][] = [];
    const places = new Map<TableHeader, number[]>();
    const add: Chunk['add'] = (at, header, index) => {
      const own = places.get(header) ?? places.set(header, []).get(header)!;
      own[index] ??= columns.push({ header, index }) - 1;
      packed.push(((origin + at - start) << COLUMN_BITS) | own[index]);
    };
    const readRows = (to: number): void => {
      const chunk = { text, origin, haystack, add };
      this.open = this.open.filter((table) => SYNTAXES[table.header.syntax].readRows(table, chunk, to));
    };
    for (const { 0: sign, index } of mayHaveSign ? text.slice(0, end - origin).matchAll(this.sign) : []) {
      if (origin + index + sign.length <= start) continue;
      readRows(index + sign.length);
      this.takeSign(sign, origin + index);
    }
    readRows(end - origin);
    this.at = end;
    if (packed.length > 0) this.cells.push({ start, end, packed: Uint32Array.from(packed).sort(), columns });
  }

  private takeSign(sign: string, start: number): void {
    const { catalog, meanings } = this;
    const found = this.headerAt(sign, start);
    if (found === 'more') this.beforeUnread ??= moved({ from: start + sign.length - 1, open: this.open }, 0);
    if (typeof found !== 'object' || (isAside(sign) && isNotRun(this.text, start, this.floor))) return;
    if ('creates' in found) {
      create(catalog, meanings, found);
      return;
    }
    if ('alters' in found) {
      alter(catalog, meanings, found);
      return;
    }
    // Nothing else ends the rows of the query before.
    if (isRow(sign) && 'names' in found && found.names.length > 0)
      this.open = this.open.filter(({ header, depth }) => header.syntax !== 'html' || depth > 0);
    const { open } = this;
    const header =
      'names' in found
        ? meanings.headerOf(found.form, found.names)
        : createdHeader(catalog, found.table, found.isSqlite);
    if (header?.isUnsure) this.unsureAt = Math.min(this.unsureAt, start + sign.length);
    if (!header?.columns.length) return;
    if (open.length === MAX_OPEN) open.pop();
    const at = start + Math.max(found.length, sign.length);
    open.push({ header, at, column: header.columns.length, mode: found.mode, count: 0, depth: 0 });
  }

  /** A header ends before the next sign, so no byte is read for many. A minor sign ends only its like. */
  private headerAt(sign: string, start: number): HeaderOutcome {
    const { text } = this;
    if (sign.endsWith(';')) return copyHeader(text, start, this.floor);
    for (let length = HEADER_BYTES, searchedTo = start + sign.length; ; length *= GROWTH) {
      const end = Math.min(start + length, text.readableEnd);
      let next = this.signIn(searchedTo, end);
      while (next && isMinor(next.text) && !isMinor(sign)) next = this.signIn(next.start + next.text.length, end);
      searchedTo = end;
      const own = text.slice(start, next?.start ?? end).toString('latin1');
      const isAll = next !== undefined || end - start >= MAX_HEADER_BYTES || (end === text.readableEnd && text.isFinal);
      const found = readerFor(sign)(own, isAll);
      if (found !== 'more') return found;
      if (isAll) return undefined;
      if (end === text.readableEnd) return 'more';
    }
  }
}

/** A copy. */
function moved({ from, open }: TablesAtCut, by: number): { from: number; open: OpenTable[] } {
  return { from: from + by, open: open.map((table) => ({ ...table, at: table.at + by })) };
}
