/** A cell in the text of a table, which has a tab between cells and a line for each row. */

/** Past this, a row of such cells would be mostly tabs. */
const MAX_COLUMN = 1024;

/**
 * Quotes a cell that would otherwise move the next ones out of their columns. Its last line keeps a line end, which many
 * patterns need. Doubling a quote would hide the secrets in JSON or code, so a cell with one stays as it is, and its row
 * goes on in the same column of a new line. `column` counts from 0.
 */
export function asCell(text: string, column: number): string {
  if (!/[\t\r\n]/.test(text)) return text;
  return text.includes('"') ? `${text}\n${'\t'.repeat(Math.min(column, MAX_COLUMN))}` : `"${text}\n"`;
}
