/** Rows of HTML with no `<table>` around them, as `sqlite3 -html` writes them. The kernels have no sign for those. */

export const ROWS_START_BYTES = 64;
const LESS = 0x3c;

export function startsWithRows(head: Buffer): boolean {
  const isLikely = head[0] === LESS || head[0]! <= 0x20;
  return isLikely && /^\s*<tr>\s*<th[\s>]/i.test(head.toString('latin1', 0, ROWS_START_BYTES));
}
