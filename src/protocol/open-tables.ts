/**
 * The inner tables that are open at a cut. Jobs store this as JSON, so a header is reduced to what it means to the rule
 * set, and holds no name that a hit could not show.
 */

export interface TableColumn {
  /** The rules that have a label in its name. */
  readonly labels: readonly number[];
  /** The rules with `column` that pick it. */
  readonly picks: readonly number[];
  /** Its name, if it is picked and its hits may show that. */
  readonly field: string;
}

/** What a header says about its rows beside their names. */
export interface TableForm {
  readonly syntax: 'html' | 'copy' | 'sql';
  /** In its strings, a backslash always begins an escape. */
  readonly isMySql?: boolean;
}

export interface TableHeader extends TableForm {
  /** Up to the last that matters to the set. The others are null. */
  readonly columns: readonly (TableColumn | null)[];
  /** The catalog may have lost the true ones. */
  readonly isUnsure?: boolean;
}

/** A table, and how far its rows have been read. Its syntax gives meaning to the last three numbers. */
export interface OpenTable {
  readonly header: TableHeader;
  at: number;
  /** All that lie past the header's last count as one. */
  column: number;
  mode: number;
  count: number;
  depth: number;
}

/** Offsets are from the cut, and in the reading's own text. */
export interface TablesAtCut {
  /** Where reading goes on. That is before the cut if the rest of a header had not arrived. */
  readonly from: number;
  readonly open: readonly Readonly<OpenTable>[];
}

/** For each reading of a piece. Empty if none has a table. */
export type OpenTables = readonly TablesAtCut[];

export const NO_TABLES: OpenTables = [];
