/**
 * Assertions such as `^` and `\b`. Each depends only on the kinds of the bytes on either side of a position, so it
 * is a truth table of 5 × 5 bits, and reversing or relaxing one is an operation on that table.
 */

/** The kinds of neighbour. `EDGE` is the start or end of the input. */
export const EDGE = 0;
const LINE_FEED = 1;
const RETURN = 2;
const WORD = 3;
export const OTHER = 4;
export const KIND_COUNT = 5;

export const KIND_OF_BYTE: Uint8Array = new Uint8Array(256).map((_, byte) => {
  if (byte === 0x0a) return LINE_FEED;
  if (byte === 0x0d) return RETURN;
  return /\w/.test(String.fromCharCode(byte)) ? WORD : OTHER;
});

export function isWordByte(byte: number): boolean {
  return KIND_OF_BYTE[byte] === WORD;
}

export type Look = number;

export function holds(look: Look, before: number, after: number): boolean {
  return ((look >> (before * KIND_COUNT + after)) & 1) === 1;
}

function tabulate(test: (before: number, after: number) => boolean): Look {
  let look = 0;
  for (let bit = 0; bit < KIND_COUNT ** 2; bit++) {
    if (test(Math.floor(bit / KIND_COUNT), bit % KIND_COUNT)) look |= 1 << bit;
  }
  return look;
}

export const isLineEdge = (kind: number): boolean => kind === EDGE || kind === LINE_FEED;

export const ALWAYS = tabulate(() => true);
export const TEXT_START = tabulate((before) => before === EDGE);
export const TEXT_END = tabulate((_, after) => after === EDGE);
export const LINE_START = tabulate(isLineEdge);
export const LINE_END = tabulate((_, after) => isLineEdge(after));
export const CRLF_LINE_START = tabulate(
  (before, after) => isLineEdge(before) || (before === RETURN && after !== LINE_FEED),
);
export const CRLF_LINE_END = tabulate(
  (before, after) => after === EDGE || after === RETURN || (after === LINE_FEED && before !== RETURN),
);
export const WORD_BOUNDARY = tabulate((before, after) => (before === WORD) !== (after === WORD));
export const NOT_WORD_BOUNDARY = tabulate((before, after) => (before === WORD) === (after === WORD));
export const NO_WORD_BEFORE = tabulate((before) => before !== WORD);
export const NO_WORD_AFTER = tabulate((_, after) => after !== WORD);

export function reversed(look: Look): Look {
  return tabulate((before, after) => holds(look, after, before));
}

/** Lets a line feed stand for an edge too. Inputs in a batch lie between line feeds, so kernels need know no edges. */
export function withPaddedEdges(look: Look): Look {
  const meanings = (kind: number): number[] => (kind === LINE_FEED ? [LINE_FEED, EDGE] : [kind]);
  return tabulate((before, after) => meanings(before).some((b) => meanings(after).some((a) => holds(look, b, a))));
}

export function tellsStartFromOther(look: Look): boolean {
  return tabulate((_, after) => holds(look, EDGE, after) !== holds(look, OTHER, after)) !== 0;
}
