/**
 * Carries the inner tables of one input from piece to piece. Pieces run side by side, so each guesses which tables are open
 * at its start, and which have been created. Once the piece before has told, one that guessed wrong runs again.
 */
import { isDeepStrictEqual } from 'node:util';
import { Catalog, isUnsure, NONE_CREATED, type CreatedTables } from '../protocol/catalog.js';
import { NO_TABLES, type OpenTables } from '../protocol/open-tables.js';
import type { AssumedTables, Rows } from '../protocol/piece.js';
import type { RangeEntry } from './entry.js';

/** A table is assumed to go on for so many times its length so far. That bounds the work which its end makes vain. */
const EXPECTED_GROWTH = 3;

const rowsOf = ({ result }: RangeEntry): Rows | undefined => (result?.type === 'rows' ? result : undefined);

/** A guess starts from the outermost table of each reading. */
const outermost = (tables: OpenTables): unknown[] => tables.map(({ open }) => open[0]?.header);
const areAlike = (a: OpenTables, b: OpenTables): boolean => a === b || isDeepStrictEqual(outermost(a), outermost(b));

export class TableChain {
  /** The first cut at which the outermost of `tables` was open. */
  private since: number;
  /** The finished pieces past `at`, by their start. */
  private readonly waiting = new Map<number, RangeEntry>();

  /** The pieces up to `at` are right, and `tables` are open there. */
  constructor(
    private at: number,
    private tables: OpenTables,
    private created: readonly CreatedTables[],
  ) {
    this.since = at;
  }

  assumedAt(start: number): AssumedTables {
    const { at, since, created } = this;
    const tables = start > at + EXPECTED_GROWTH * (at - since) ? NO_TABLES : this.tables;
    return { tables, created, isExact: start === at };
  }

  /** Takes pieces in any order. Returns those that are now known to be right, in order, and those that must run again. */
  add(entry: RangeEntry): { right: RangeEntry[]; wrong: RangeEntry[] } {
    const { waiting, tables: before, created: createdBefore } = this;
    const [right, wrong]: [RangeEntry[], RangeEntry[]] = [[], []];
    waiting.set(entry.start, entry);
    for (let next; (next = waiting.get(this.at));) {
      waiting.delete(this.at);
      const rows = rowsOf(next);
      const { from = NO_TABLES, to = NO_TABLES } = rows?.tables ?? {};
      const { created, isConfirmed } = this.replay(rows);
      if (rows && !next.piece!.tables?.isExact && !(isConfirmed && isDeepStrictEqual(from, this.tables))) {
        wrong.push(next);
        break;
      }
      if (!areAlike(to, this.tables)) this.since = next.end;
      next.created = { from: this.created, to: created };
      [this.at, this.tables, this.created] = [next.end, to, created];
      right.push(next);
    }
    // Those further on need not wait their turn to find out.
    const hasNews = right.length > 0 && (before.length + this.tables.length > 0 || this.created !== createdBefore);
    const catalogs = this.created.map((tables) => new Catalog(tables));
    for (const other of hasNews ? waiting.values() : waiting.has(entry.start) ? [entry] : []) {
      if (!this.isDoubtful(other) && !this.lackedTable(other, catalogs)) continue;
      waiting.delete(other.start);
      wrong.push(other);
    }
    return { right, wrong };
  }

  /** The catalogs after a piece that starts at `at`, and whether they give what it found in its own. */
  private replay(rows: Rows | undefined): { created: readonly CreatedTables[]; isConfirmed: boolean } {
    let isConfirmed = true;
    const created = (rows?.catalogUses ?? []).map(({ within, past }, reading) => {
      const catalog = new Catalog(this.created[reading]);
      const isRight = catalog.replay(within);
      const { tables } = catalog;
      isConfirmed &&= isRight && catalog.replay(past);
      return tables;
    });
    const isNew = created.some((tables, reading) => tables !== (this.created[reading] ?? NONE_CREATED));
    return { created: isNew ? created : this.created, isConfirmed };
  }

  /** Whether it sought a table in vain that it would now be told of. */
  private lackedTable(entry: RangeEntry, catalogs: readonly Catalog[]): boolean {
    if (entry.piece!.tables?.created === this.created) return false;
    return (rowsOf(entry)?.catalogUses ?? []).some(({ within }, reading) => {
      const missed = within.filter(({ type, value }) => type !== 'create' && (!value || isUnsure(value)));
      return catalogs[reading]?.replay(missed) === false;
    });
  }

  /** Whether it would now be told of another table, and would probably guess otherwise. */
  private isDoubtful(entry: RangeEntry): boolean {
    const { start, piece } = entry;
    const { tables } = this.assumedAt(start);
    const guessed = rowsOf(entry)?.tables?.from ?? NO_TABLES;
    return !areAlike(tables, piece!.tables?.tables ?? NO_TABLES) && !areAlike(tables, guessed);
  }
}
