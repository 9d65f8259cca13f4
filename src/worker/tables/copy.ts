/** The `COPY` blocks of `pg_dump`: a row on each line, with tabs between its cells. */
import type { Haystack } from '../../regex/haystack.js';
import { endOfRun, startOfRun } from '../byte-runs.js';
import { MAX_ROW_BYTES } from '../context/rows.js';
import { BACKSLASH, byteSet, isLineEnd, TAB } from '../context/syntax.js';
import { lookAhead, MAX_HEADER_BYTES, type HeaderOutcome, type Syntax } from './syntax.js';

const [ROW_START, CELL_START, IN_CELL] = [0, 1, 2];
const IN_HEADER = byteSet(/[^;\t\r\n]/, true);
const IN_VALUE = byteSet(/[^\t\r\n]/, true);
/** Where lines were picked out of a dump, only the next block ends one. */
const END = /^\\\.(?:[\r\n]|$)|^COPY [^\t\r]*FROM stdin;|^COPY \S+ \([^\t\r]{900}/i;
const LETTER_C = 0x63;

/** The names stand before the sign. Nothing before `floor` can be read. */
export function copyHeader(text: Haystack, sign: number, floor: number): HeaderOutcome {
  const start = startOfRun(text, sign, Math.max(floor, sign - MAX_HEADER_BYTES), IN_HEADER);
  if (start > floor && !isLineEnd(text.byteAt(start - 1))) return undefined;
  const list = /^ *COPY [^(]+\((.+)\) $/i.exec(text.slice(start, sign).toString())?.[1];
  if (list === undefined) return undefined;
  return { form: { syntax: 'copy' }, names: list.replaceAll('"', '').split(/, ?/), length: 0, mode: IN_CELL };
}

export const COPY: Syntax = {
  beforeRow: /[\r\n]/g,

  readRows(table, chunk, end) {
    const { text, origin } = chunk;
    const { columns } = table.header;
    let { mode, column } = table;
    let i = table.at - origin;
    for (; i < end; i++) {
      const char = text.charCodeAt(i);
      if (char === TAB) {
        if (column < columns.length) column++;
        mode = CELL_START;
      } else if (isLineEnd(char)) {
        column = 0;
        mode = ROW_START;
      } else if (mode !== IN_CELL) {
        const mayEnd = mode === ROW_START && (char === BACKSLASH || (char | 0x20) === LETTER_C);
        if (mayEnd && END.test(lookAhead(chunk, i, '\n'))) return false;
        if (column < columns.length && columns[column]) chunk.add(i, table.header, column);
        mode = IN_CELL;
      }
    }
    Object.assign(table, { at: origin + i, mode, column });
    return true;
  },

  valueAt: (text, start) => ({ start, end: endOfRun(text, start, start, IN_VALUE, start + MAX_ROW_BYTES) }),
};
