/** Writes a cell of a table, in the forms that `cell-marks.ts` describes. */
import { CLOSE_CELL, FILLER, OPEN_CELL } from '../../protocol/cell-marks.js';

/** Past this, a row of such cells would be mostly fillers. */
const MAX_COLUMN = 1024;
/* eslint-disable no-control-regex -- The marks are control characters. */
const NEEDS_CARE = /[\t-\r\x1f]/;
const LIKE_MARK = /\f|(?<=^|[\r\n])[\v\x1f]/g;
/* eslint-enable no-control-regex */

/**
 * `before` has the tabs and line ends that lead to the cell, and `column` counts from 0. The last line of a cell of
 * several keeps a line end, which many patterns need.
 */
export function withCell(before: string, cell: string, column: number): string {
  if (!NEEDS_CARE.test(cell)) return before + cell;
  const text = cell.replace(LIKE_MARK, ' ');
  if (!/[\t\r\n]/.test(text)) return before + text;
  if (!text.includes('"')) return `${before}${OPEN_CELL}${text}\n${CLOSE_CELL}`;
  const end = `\n${FILLER.repeat(Math.min(column, MAX_COLUMN))}`;
  if (column > 0 && before.endsWith('\t')) return before.slice(0, -1) + OPEN_CELL + text + end;
  // No tab can become its mark. Without tabs of its own, its lines stay in the first column.
  return before + text.replaceAll('\t', ' ') + end;
}
