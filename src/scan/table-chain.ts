/**
 * Carries the inner tables of one input from piece to piece. Pieces run side by side, so each guesses which tables are open
 * at its start. Once the piece before has told, one that guessed wrong runs again.
 */
import { isDeepStrictEqual } from 'node:util';
import { NO_TABLES, type AssumedTables, type OpenTables } from '../protocol/open-tables.js';
import type { RangeEntry } from './entry.js';

/** A table is assumed to go on for so many times its length so far. That bounds the work which its end makes vain. */
const EXPECTED_GROWTH = 3;

const UNKNOWN: AssumedTables = { tables: NO_TABLES, isExact: false };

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
  ) {
    this.since = at;
  }

  assumedAt(start: number): AssumedTables {
    const { at, since, tables } = this;
    if (start > at + EXPECTED_GROWTH * (at - since)) return UNKNOWN;
    return { tables, isExact: start === at };
  }

  /** Takes pieces in any order. Returns those that are now known to be right, in order, and those that must run again. */
  add(entry: RangeEntry): { right: RangeEntry[]; wrong: RangeEntry[] } {
    const { waiting, tables: before } = this;
    const [right, wrong]: [RangeEntry[], RangeEntry[]] = [[], []];
    waiting.set(entry.start, entry);
    for (let next; (next = waiting.get(this.at));) {
      waiting.delete(this.at);
      const { result, piece } = next;
      const { from = NO_TABLES, to = NO_TABLES } = (result?.type === 'rows' && result.tables) || {};
      if (result?.type === 'rows' && !piece!.tables?.isExact && !isDeepStrictEqual(from, this.tables)) {
        wrong.push(next);
        break;
      }
      if (!areAlike(to, this.tables)) this.since = next.end;
      [this.at, this.tables] = [next.end, to];
      right.push(next);
    }
    // Those further on need not wait their turn to find out.
    const hasNews = right.length > 0 && before.length + this.tables.length > 0;
    for (const other of hasNews ? waiting.values() : waiting.has(entry.start) ? [entry] : []) {
      if (!this.isDoubtful(other)) continue;
      waiting.delete(other.start);
      wrong.push(other);
    }
    return { right, wrong };
  }

  /** Whether it would now be told of another table, and would probably guess otherwise. */
  private isDoubtful({ start, piece, result }: RangeEntry): boolean {
    const { tables } = this.assumedAt(start);
    const guessed = (result?.type === 'rows' && result.tables?.from) || NO_TABLES;
    return !areAlike(tables, piece!.tables?.tables ?? NO_TABLES) && !areAlike(tables, guessed);
  }
}
