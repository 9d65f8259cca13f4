/** A cell in the text of a table, which has a tab between cells and a line for each row. */

/**
 * Quotes a cell that would otherwise move the next ones out of their columns. Its last line keeps a line end, which many
 * patterns need. One with a quote in it stays as it is, since doubling that would hide the secrets in JSON or code.
 */
export function asCell(text: string): string {
  return /[\t\r\n]/.test(text) && !text.includes('"') ? `"${text}\n"` : text;
}
