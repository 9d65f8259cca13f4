/** The tables of HTML. The header is the first row of several names, and a cell's value is its first text. */
import { endOfRun } from '../byte-runs.js';
import { MAX_ROW_BYTES } from '../context/rows.js';
import { byteSet, SPACE } from '../context/syntax.js';
import { fromLatin1, lookAhead, type HeaderOutcome, type Syntax } from './syntax.js';

/** Bits of a mode. A table's `count` is its next column, and its `depth` that of the tables within it. */
const [WANTS_VALUE, IN_TAG] = [1, 2];
/** So that each table that is never closed ends some time. */
const MAX_DEPTH = 3;
const [MAX_SPAN, MAX_COLUMNS] = [64, 4096];
/** Of a cell or a caption before the header's end. Code that only names `<table>` is given up after so much. */
const MAX_TEXT_BYTES = 1536;
/** A longer name with an assignment is code that speaks of cells. Its table would never be closed, and so be read on and on. */
const MAX_CODE_NAME = 256;
const LESS = 0x3c;

/** A tag, or a line of the text between tags. */
const PART = /<(\/?[a-z]+)?[^>]*>?|[^<\s][^<\r\n]*/gi;
const TABLE_TAG = /^<(\/?(?:table|t[rdh]))(?![a-z])/i;
const IN_VALUE = byteSet(/[^<\r\n]/, true);
/** A template's or a script's variable, or an empty cell. */
const NO_VALUE = /^\{.*\}$|^["'].*["']$|^(?:&\w+;)+$|^[@$][\w.>-]+(?:\[['\w]+\])?$/;

const spanOf = (tag: string): number =>
  tag.length < 12 ? 1 : Math.min(MAX_SPAN, Number(/\bcolspan=["']?([1-9]\d*)/i.exec(tag)?.[1] ?? 1));

export function htmlHeader(text: string): HeaderOutcome {
  let row: { name: string; isHeading: boolean }[] = [];
  let [column, nextColumn, textBytes] = [-1, 0, 0];
  PART.lastIndex = 0;
  for (let found; (found = PART.exec(text));) {
    const { 0: part, 1: tagName, index } = found;
    const isText = !part.startsWith('<');
    // A `<` that no name or `!` follows is a comparison.
    if (isText || (!tagName && /^<[^!/a-z]/i.test(part))) textBytes += part.length;
    if (textBytes > MAX_TEXT_BYTES) return undefined;
    if (!isText && !part.endsWith('>')) break;
    const tag = tagName?.toLowerCase();
    if (tag === '/table' || nextColumn > MAX_COLUMNS) return undefined;
    if (tag === 'tr' || tag === '/tr') {
      const names = namesOf(row);
      if (names) return { form: { syntax: 'html' }, names, length: index, mode: 0 };
      [row, column, nextColumn] = [[], -1, 0];
    } else if (tag === 'td' || tag === 'th') {
      [column, textBytes] = [nextColumn, 0];
      nextColumn += spanOf(part);
      row[column] = { name: '', isHeading: tag === 'th' };
    } else if (isText && column >= 0) {
      row[column]!.name += ` ${part}`;
    }
  }
  return 'more';
}

/** Nothing for a title. In a form or a list of settings, each row begins with a name, and there is no header. */
function namesOf(row: readonly ({ name: string; isHeading: boolean } | undefined)[]): string[] | undefined {
  const cells = row.filter((cell) => cell !== undefined);
  if (cells.length < 2) return undefined;
  const names = Array.from(row, (cell) =>
    fromLatin1(cell?.name ?? '')
      .replace(/(?:\s|&nbsp;)+/g, ' ')
      .trim(),
  ).map((name) => (name.length > MAX_CODE_NAME && name.includes(' = ') ? '' : name));
  if (cells.every(({ isHeading }) => isHeading)) return names;
  if (cells[0]!.isHeading || names.filter(Boolean).length < 2) return [];
  return names.length > 2 ? names : names.with(0, '');
}

export const HTML: Syntax = {
  beforeRow: /(?=<tr\b)/gi,

  readRows(table, chunk, end) {
    const { text, origin } = chunk;
    const { columns } = table.header;
    let { mode, column, count, depth } = table;
    let i = table.at - origin;
    while (i < end) {
      const char = text.charCodeAt(i);
      if (mode & IN_TAG || (mode === 0 && char !== LESS)) {
        const next = text.indexOf(mode & IN_TAG ? '>' : '<', i);
        i = next < 0 ? end : Math.min(next, end);
        if (i < end) mode &= ~IN_TAG;
        if (i < end && text.charCodeAt(i) !== LESS) i++;
      } else if (char === LESS) {
        const tag = lookAhead(chunk, i++, '>');
        const name = TABLE_TAG.exec(tag)?.[1]!.toLowerCase();
        if (name === 'table' || name === '/table') {
          depth += name === 'table' ? 1 : -1;
          if (depth < 0 || depth > MAX_DEPTH) return false;
          mode = 0;
        } else if (depth === 0 && (name === 'tr' || name === '/tr')) {
          [mode, column, count] = [0, columns.length, 0];
        } else if (depth === 0 && (name === 'td' || name === 'th')) {
          column = count;
          count = Math.min(columns.length, count + spanOf(tag));
          mode = name === 'td' && columns[column] ? WANTS_VALUE : 0;
        }
        mode |= IN_TAG;
      } else {
        if (char > SPACE) {
          chunk.add(i, table.header, column);
          mode = 0;
        }
        i++;
      }
    }
    Object.assign(table, { at: origin + i, mode, column, count, depth });
    return true;
  },

  valueAt(text, start) {
    const end = endOfRun(text, start, start, IN_VALUE, start + MAX_ROW_BYTES);
    const value = text
      .slice(start, end)
      .toString('latin1')
      .replace(/(?<![ \t])[ \t]+$/, '');
    return NO_VALUE.test(value) ? undefined : { start, end: start + value.length };
  },
};
