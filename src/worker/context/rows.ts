/** Splits a row of a table into cells. */
import { KiB } from '../../base/limits.js';
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import { documentRowAt } from './document-rows.js';
import { isLineEnd, QUOTE, SPACE, type Row } from './syntax.js';

export const MAX_ROW_BYTES = 32 * KiB;

/** Stands for each of `SEPARATORS`. */
export const ANY_SEPARATOR = 256;
/** Stands for the tabs and marks of a document's table. */
export const DOCUMENT_SEPARATOR = 257;
export const SEPARATORS = [...Buffer.from('\t;,|')];

const [OTHER, BLANK, QUOTES, LINE_END, SEPARATES] = [0, 1, 2, 3, 4];
const KINDS = new Uint8Array(256).map((_, byte) =>
  byte === SPACE
    ? BLANK
    : byte === QUOTE
      ? QUOTES
      : isLineEnd(byte)
        ? LINE_END
        : SEPARATORS.includes(byte)
          ? SEPARATES
          : OTHER,
);

/** A quoted cell may hold separators and line ends. Nothing, if the row does not end before `limit`. */
export function rowAt(text: Haystack, start: number, limit: number, separator: number): Row | undefined {
  if (separator === DOCUMENT_SEPARATOR) return documentRowAt(text, start, limit);
  const starts = [start];
  let isQuoted = false;
  let mayOpen = true;
  let hasStrayQuote = false;
  for (let from = start; from < limit;) {
    if (text.peek(from) < 0) return { starts, end: from, hasStrayQuote };
    const { bytes, origin } = text.cover(from);
    const stop = Math.min(limit, text.to) - origin;
    for (let at = from - origin; at < stop; at++) {
      const kind = KINDS[bytes[at]!];
      if (kind === OTHER) {
        mayOpen = false;
      } else if (kind === QUOTES) {
        // A doubled quote closes the cell and opens it again.
        if (isQuoted || mayOpen) mayOpen = !(isQuoted = !isQuoted);
        else hasStrayQuote = true;
      } else if (kind !== BLANK) {
        if (kind === LINE_END && !isQuoted) return { starts, end: at + origin, hasStrayQuote };
        mayOpen = !isQuoted && (separator === ANY_SEPARATOR || separator === bytes[at]);
        if (mayOpen) starts.push(at + origin + 1);
      }
    }
    from = stop + origin;
  }
  return undefined;
}

export function cellAt({ starts, end }: Pick<Row, 'starts' | 'end'>, index: number): Span {
  return { start: starts[index]!, end: (starts[index + 1] ?? end + 1) - 1 };
}
