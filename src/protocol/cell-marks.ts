/**
 * The text of a document's table has a line for each row and a tab between cells. A cell's quotes cannot be doubled, since
 * that would hide the secrets in JSON or code. So quotes mean nothing there, and a cell with tabs or line ends stands
 * between marks that no cell holds. It has one of two forms, shown here in the third column:
 *
 *     a TAB b TAB OPEN text LF CLOSE TAB d
 *     a TAB b OPEN text LF FILLER FILLER TAB d
 *
 * Fingerprints name lines and columns, and jobs resume at offsets, so neither form may change its length.
 */

/** White space to RE2, so a pattern that needs a gap before its match finds one. */
export const OPEN_CELL = '\f';
export const CLOSE_CELL = '\v';
/** Stands for an earlier column, so the rest of the row can be read even where the cell is too long to read back. */
export const FILLER = '\x1f';
