/**
 * The inner tables of one piece: those that say where they begin, and so can lie anywhere in a text. They are read only
 * as far as someone asks.
 */
import { isDeepStrictEqual } from 'node:util';
import { KiB } from '../../base/limits.js';
import { firstWhere } from '../../base/search.js';
import { Catalog, type CatalogUses, type CreatedTables } from '../../protocol/catalog.js';
import type { Span } from '../../protocol/hit.js';
import type { OpenTable, TableColumn, TablesAtCut } from '../../protocol/open-tables.js';
import type { Haystack } from '../../regex/haystack.js';
import { MAX_TABLE_SIGN_BYTES } from '../../rules/tables/table-sign.js';
import type { Value } from '../context/column-values.js';
import { MAX_ROW_BYTES } from '../context/rows.js';
import type { Meanings } from './syntax.js';
import { CHUNK_BYTES, COLUMN_BITS, SYNTAXES, TableReader, type Cells } from './table-reader.js';

/** A table that starts so shortly before a cut is guessed right at once. */
const LOOKBACK = 4 * KiB;
const NONE: TablesAtCut = { from: 0, open: [] };
const NO_COLUMNS: Cells['columns'] = [];
const COLUMN_MASK = (1 << COLUMN_BITS) - 1;

/** A piece in one reading, and what it was told of its start. */
export interface TableRange extends Span {
  readonly assumed?: TablesAtCut | undefined;
  readonly created?: CreatedTables | undefined;
  readonly isExact: boolean;
}

/** The kernels' candidates for the signs, as in `PieceToResolve`. */
interface Signs {
  readonly pairs: ArrayLike<number>;
  readonly origin: number;
  readonly trustedEnd: number;
}

const columnOf = ({ header, index }: Cells['columns'][number]): TableColumn => header.columns[index]!;

export class InnerTables {
  /** Without them, the host seeks the signs itself. */
  signs: Signs | undefined;
  private readonly floor: number;
  private knownReader: TableReader | undefined;
  private knownStart: TablesAtCut | undefined;
  private knownEnd: TablesAtCut | undefined;
  /** With those that a guess has seen. */
  private createdAtStart: CreatedTables | undefined;
  private usesAtEnd = Infinity;

  /** The text can be read from `first` on. With `hasBareRows`, each row of headings begins a table. */
  constructor(
    private readonly text: Haystack,
    private readonly meanings: Meanings,
    first = 0,
    private readonly range: TableRange = { start: 0, end: text.readableEnd, isExact: true },
    readonly hasBareRows = false,
  ) {
    this.floor = Math.max(first, text.begin);
    this.createdAtStart = range.created;
  }

  get atStart(): TablesAtCut {
    const { assumed = NONE, isExact } = this.range;
    return (this.knownStart ??= isExact ? assumed : this.guess(assumed.open[0]));
  }

  get atEnd(): TablesAtCut {
    this.readTo(this.range.end);
    return this.knownEnd!;
  }

  get catalogUses(): CatalogUses {
    const { uses } = this.reader.catalog;
    return { within: uses.slice(0, this.usesAtEnd), past: uses.slice(this.usesAtEnd) };
  }

  /** Where in the range rows first may have lost their names, or else infinity. */
  get unsureAt(): number {
    const { range, signs } = this;
    const isWhole = range.start === 0 && this.text.isFinal && range.end === this.text.readableEnd;
    if (isWhole && signs?.pairs.length === 0) return Infinity;
    this.readTo(range.end);
    return this.reader.unsureAt <= range.end ? this.reader.unsureAt : Infinity;
  }

  /** Whether a value starts at `position` whose column has a label of one of the rules. */
  isLabelled(position: number, rules: readonly number[]): boolean {
    for (const column of this.columnsAt(position))
      if (columnOf(column).labels.some((rule) => rules.includes(rule))) return true;
    return false;
  }

  /** The value that starts at `position`, if the rule picks its column. */
  valueAt(position: number, rule: number): Span | undefined {
    const { header } = this.columnsAt(position).find((column) => columnOf(column).picks.includes(rule)) ?? {};
    return header && SYNTAXES[header.syntax].valueAt(this.text, position, header.isMySql === true);
  }

  /** Rising spans that hold the starts of all such values in the range, and of any just after it. */
  labelledSpans(rules: readonly number[]): Span[] {
    const { end } = this.range;
    const goesOn = this.atEnd.open.length > 0;
    const spans: Span[] = this.reader.cells.filter(
      ({ start, columns }) =>
        start < end && columns.some((column) => columnOf(column).labels.some((rule) => rules.includes(rule))),
    );
    return goesOn ? [...spans, { start: end, end }] : spans;
  }

  /** The values that start in the range, in the columns that a rule picks. */
  *valuesOf(rule: number): Generator<Value> {
    const { range, text } = this;
    this.readTo(range.end);
    for (const { start: origin, packed, columns } of this.reader.cells) {
      const isPicked = columns.map((column) => columnOf(column).picks.includes(rule));
      for (const cell of isPicked.includes(true) ? packed : []) {
        const start = origin + (cell >>> COLUMN_BITS);
        if (!isPicked[cell & COLUMN_MASK] || start < range.start || start >= range.end) continue;
        const column = columns[cell & COLUMN_MASK]!;
        const value = SYNTAXES[column.header.syntax].valueAt(text, start, column.header.isMySql === true);
        if (value && start < value.end) yield { start, end: value.end, name: columnOf(column).field };
      }
    }
  }

  /** Those in which a value starts at `position`. Tables can lie within each other. */
  private columnsAt(position: number): Cells['columns'] {
    const { end } = this.range;
    if (position >= this.reader.at) this.readTo(position < end ? Math.min(end, position + CHUNK_BYTES) : position + 1);
    const all = this.reader.cells;
    const cells = all.length > 0 ? all[firstWhere(all, (other) => other.end > position)] : undefined;
    if (!cells || cells.start > position) return NO_COLUMNS;
    const { packed, columns } = cells;
    const offset = position - cells.start;
    const found: Cells['columns'][number][] = [];
    for (let i = firstWhere(packed, (cell) => cell >>> COLUMN_BITS >= offset); i < packed.length; i++) {
      if (packed[i]! >>> COLUMN_BITS > offset) break;
      found.push(columns[packed[i]! & COLUMN_MASK]!);
    }
    return found;
  }

  private get reader(): TableReader {
    return (this.knownReader ??= this.readerFrom(this.atStart, this.nextSign));
  }

  private readerFrom(tables: TablesAtCut, nextSign: (at: number) => number): TableReader {
    const { text, floor, meanings, range } = this;
    return new TableReader(
      text,
      floor,
      meanings,
      new Catalog(this.createdAtStart),
      nextSign,
      range.start,
      tables,
      this.hasBareRows,
    );
  }

  private readTo(limit: number): void {
    const { reader, range } = this;
    reader.readTo(Math.min(limit, range.end));
    if (reader.at === range.end && !this.knownEnd)
      [this.knownEnd, this.usesAtEnd] = [reader.tables, reader.catalog.uses.length];
    reader.readTo(Math.min(limit, this.text.readableEnd));
  }

  /** The kernels may have missed a sign that lies across a cut. */
  private readonly nextSign = (at: number): number => {
    const { signs, range } = this;
    if (!signs || (range.start > 0 && at < range.start + MAX_TABLE_SIGN_BYTES)) return at;
    const { pairs, origin, trustedEnd } = signs;
    const isAhead = (_: unknown, i: number): boolean => pairs[2 * i]! + origin >= at - MAX_TABLE_SIGN_BYTES;
    const anchor = (pairs[2 * firstWhere({ length: pairs.length / 2 }, isAhead)] ?? Infinity) + origin;
    return Math.max(at, Math.min(anchor - 1, range.end, trustedEnd));
  };

  /** Reads the text just before the piece, as if the table that was open earlier went on through its last row. */
  private guess(earlier: OpenTable | undefined): TablesAtCut {
    const { start } = this.range;
    const open = earlier ? [this.atLastRow(earlier)] : [];
    const from = Math.min(Math.max(this.floor - start, -LOOKBACK), open[0]?.at ?? 0, 0);
    const reader = this.readerFrom({ from, open }, (at) => at);
    reader.readTo(start);
    this.createdAtStart = reader.catalog.tables;
    const { tables } = reader;
    // A dump can have a statement for each row, whose own header has now been read.
    const [first, ...others] = tables.open;
    const isTwice =
      first?.header === earlier?.header && others.some(({ header }) => isDeepStrictEqual(header, first!.header));
    return isTwice ? { ...tables, open: others } : tables;
  }

  private atLastRow(table: OpenTable): OpenTable {
    const { header } = table;
    const { start } = this.range;
    for (const reach of [LOOKBACK, MAX_ROW_BYTES]) {
      const before = this.text.slice(Math.min(start, Math.max(this.floor, start - reach)), start).toString('latin1');
      const last = [...before.matchAll(SYNTAXES[header.syntax].beforeRow)].at(-1);
      if (last)
        return { header, at: last.index + last[0].length - before.length, column: 0, mode: 0, count: 0, depth: 0 };
    }
    return table;
  }
}
