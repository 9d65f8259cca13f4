/** What each kind of inner table must say: how its header reads, and how its rows do. */
import { KiB } from '../../base/limits.js';
import type { Span } from '../../protocol/hit.js';
import type { OpenTable, TableForm, TableHeader } from '../../protocol/open-tables.js';
import type { Haystack } from '../../regex/haystack.js';

/** Within what a piece can read back, in UTF-16 too. */
export const MAX_HEADER_BYTES = 32 * KiB;
/** How far the reading of rows may look ahead. */
export const LOOKAHEAD = KiB;

interface Names {
  readonly form: TableForm;
  readonly names: readonly string[];
}

interface BeforeRows {
  /** How many characters of the text it takes. */
  readonly length: number;
  readonly mode: number;
}

/** A table that is created, and those whose columns come before its own. */
export interface Creation extends Names {
  readonly creates: string;
  readonly parents: readonly string[];
}

/** Without `from` a column is added, and without `to` it is dropped. */
export interface ColumnChange {
  readonly from?: string;
  readonly to?: string;
  /** The name before its new place, which is empty for the first. */
  readonly after?: string | undefined;
}

export interface Alteration {
  readonly form: TableForm;
  readonly alters: string;
  readonly changes: readonly ColumnChange[];
}

/** The names with their rows, or either of them with the name of its table. */
export type FoundHeader =
  (Names & BeforeRows) | Creation | Alteration | (BeforeRows & { readonly table: string; readonly isSqlite: boolean });

/** `more` says that the text is too short to tell. */
export type HeaderOutcome = FoundHeader | 'more' | undefined;

export interface Meanings {
  /** Nothing if no name matters to the rule set. */
  headerOf(form: TableForm, names: readonly string[]): TableHeader | undefined;
}

/** Nothing if no column matters. */
export function headerWith(form: TableForm, columns: TableHeader['columns']): TableHeader | undefined {
  const count = columns.findLastIndex(Boolean) + 1;
  return count > 0 ? { ...form, columns: columns.slice(0, count) } : undefined;
}

/** Some of a text as Latin-1, with `LOOKAHEAD` bytes after it if they have arrived. */
export interface Chunk {
  readonly text: string;
  readonly origin: number;
  readonly haystack: Haystack;
  /** Notes that a value of the table's starts at an index of `text`. */
  add(index: number, header: TableHeader, column: number): void;
}

export interface Syntax {
  /** Reads the rows up to the index `end`, or a byte or two past it. Returns whether the table is still open. */
  readRows(table: OpenTable, chunk: Chunk, end: number): boolean;
  /** Matches up to where a row seems to start, in mode 0. It is only for guessing. */
  readonly beforeRow: RegExp;
  /** The value that starts at `start`, unless it only stands for one. */
  valueAt(text: Haystack, start: number, isMySql: boolean): Span | undefined;
}

/** The text from `index` up to and with the first `last`, or else as far as one may look. Throws `Starved` for less. */
export function lookAhead({ text, origin, haystack }: Chunk, index: number, last: string): string {
  const ahead = text.slice(index, index + LOOKAHEAD);
  const at = ahead.indexOf(last);
  if (at < 0) haystack.upTo(origin + index + LOOKAHEAD);
  return at < 0 ? ahead : ahead.slice(0, at + 1);
}

export const fromLatin1 = (text: string): string =>
  /[\x80-\xff]/.test(text) ? Buffer.from(text, 'latin1').toString() : text;
