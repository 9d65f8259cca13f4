/** Splits a row of a table into cells. */
import { KiB } from '../../base/limits.js';
import type { Haystack } from '../../regex/haystack.js';
import { isLineEnd, QUOTE, SPACE } from './syntax.js';

export const MAX_ROW_BYTES = 32 * KiB;

export interface Row {
  /** Where each cell starts. */
  readonly starts: readonly number[];
  /** Before its line end. */
  readonly end: number;
  /** A quote closes a cell that none opened, so the row may have begun on an earlier line. */
  readonly hasStrayQuote: boolean;
}

/** A quoted cell may hold separators and line ends. Nothing, if the row does not end before `limit`. */
export function rowAt(
  text: Haystack,
  start: number,
  limit: number,
  isSeparator: (byte: number) => boolean,
): Row | undefined {
  const starts = [start];
  let [isQuoted, mayOpen, hasStrayQuote] = [false, true, false];
  for (let at = start; at < limit; at++) {
    const byte = text.peek(at);
    if (byte < 0 || (!isQuoted && isLineEnd(byte))) return { starts, end: at, hasStrayQuote };
    if (byte === QUOTE) {
      // A doubled quote closes the cell and opens it again.
      if (isQuoted || mayOpen) mayOpen = !(isQuoted = !isQuoted);
      else hasStrayQuote = true;
    } else if (!isQuoted && isSeparator(byte)) {
      starts.push(at + 1);
      mayOpen = true;
    } else if (byte !== SPACE) {
      mayOpen = false;
    }
  }
  return undefined;
}
