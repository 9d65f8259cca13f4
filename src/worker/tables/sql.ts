/**
 * The rows that SQL inserts. Their names stand in the `INSERT`, or in a `CREATE TABLE` before it, as dumps
 * have them. A cell's value is a number or the inside of a string, also as a call's first argument.
 */
import type { Haystack } from '../../regex/haystack.js';
import { endOfRun } from '../byte-runs.js';
import { MAX_ROW_BYTES } from '../context/rows.js';
import { BACKSLASH, byteClass, byteSet, COMMA, DASH, isLineEnd, isQuote, SLASH, SPACE } from '../context/syntax.js';
import { fromLatin1, type HeaderOutcome, type Syntax } from './syntax.js';

/** In a string, a table's `count` is the quote. */
const [BETWEEN_ROWS, CELL_START, IN_CELL, STRING_START, IN_STRING] = [0, 1, 2, 3, 4];
const [IN_LINE_COMMENT, IN_COMMENT, AFTER_STAR] = [5, 6, 7];
/** In what may lead to a cell's string: a prefix, a type, or a function such as `MD5` or `CAST`. */
const BEFORE_STRING = 8;
/** Of the brackets within a cell. */
const MAX_DEPTH = 8;
const [OPEN, CLOSE, STAR, SEMICOLON] = [0x28, 0x29, 0x2a, 0x3b];
const [OPEN_ARRAY, CLOSE_ARRAY] = [0x5b, 0x5d];

const VERB =
  '(?:insert|replace|(create)  ?(?:temp(?:orary)? |unlogged |or replace |memory |cached )?table)(?:\\s{1,14}(?:into|ignore|or [a-z]{1,9}|if not exists)){0,2}';
export const NAME = '((?:`[^`]{1,64}`|"[^"]{1,64}"|\'\\w{1,64}\'|\\[[^\\]]{1,64}\\]|[\\w$#.{}%\\x80-\\xff-]){1,140}?)';
/** Before the table or the type whose columns a new table takes. */
const COPIES =
  '(?:like|(?:partition\\s{1,40})?of|as\\s{1,40}table|(?:as\\s{1,40}(?:\\(\\s{0,40})?)?select\\s{1,40}\\*\\s{1,40}from)';
/* eslint-disable no-restricted-globals -- they are joined from fixed parts */
const LEAD = new RegExp(
  `^${VERB}\\s{1,40}${NAME}(?:\\s{1,40}as \\w{1,64})?(?:\\s{0,40}(?:--.{0,200}[\\r\\n]\\s{0,40})?(?=\\()|\\s{1,40}((?:overriding system value )?values?)\\s{0,40}(?=\\()|\\s{1,40}${COPIES}\\s{1,40}(?=\\S))`,
  'i',
);
const TYPE_LEAD = new RegExp(`^create  ?type\\s{1,40}${NAME}\\s{1,40}as\\s{0,40}(?=\\()`, 'i');
/* eslint-enable no-restricted-globals */
/** If so much text has no `LEAD`, or no `VALUES` after its names, it is no statement. */
export const MAX_LEAD = 400;
const VALUES = /^\s*(?:overriding \w+ value\s+)?values?\s*(?=[(/-])/i;
/** A backslash escapes, unless it is all of a string or stands before PostgreSQL's cast. */
const TOKEN =
  /`[^`]*`|"[^"]*"|'\\'(?=[\s,)])|'(?:[^'\\]|\\(?='::)|\\(?!'::)[^])*'|--.*|\/\*[^]*?(?:\*\/|$)|\bARRAY\[|\[[^\]]*\]|\b[Aa][Ss]\s*\(|[(),;`"'[\]]/g;
const COLUMN = /^\s*(?:--.*[\r\n]\s*|\/\*(?:[^*]|\*(?!\/))*\*\/\s*)*(?:[`"['](.+?)[`"\]']|([^\s(]+))/;
const INHERITS = /^\s*inherits\s*\(([^)]+)\)/i;
const LIKE = /^\s*like\s+([^\s;]+)/i;
const ENGINE = /^\s*engine\b/i;
/** What a table's list holds beside its columns. */
export const CONSTRAINT =
  /^\s*(?:constraint\s|(?:primary|foreign) key|(?:unique|check)\s*\(|not null\s|(?:unique|fulltext|spatial)\s+(?:key\b|index\b|[`\w]+\s*\()|(?:key|index)\s*[`(])/i;
/** It may also be a column named `key` with a type such as `Nullable(String)`, so it is an index only after the last column. */
export const INDEX = /^\s*(?:key|index)\s+\w+\s*(?:using \w+\s*)?\(\s*(?!max\))[`"a-z_]/i;

const IN_NUMBER = byteSet(/[\d.]/);
const isInCall = byteClass(/[\w(]/);
/** A placeholder, or what a program joins to the statement. */
const NO_VALUE = /^["'].*["']$|^\s*[+.&]\s.*\s[+.&]\s*$|^\+.*\+$|^%(?:\(\w+\))?s$|^[#$]?\{.*\}$|^[$:@][A-Za-z_]+$/s;
/** PHP's `$row[name]` or `$user->name`, or a joined call that is cut at its own quote. */
const CODE = /^\$[A-Za-z_]\w*(?:\[(?:\w+\])?|->\w+)$|^["'] ?[+.&] ?[\w$.]+[([]/;
/** A digit may as well end a password such as `$ummer1`, so the name must say what the variable holds. */
const VARIABLE = /^\$(?=[a-z])[A-Za-z_]*(?:[Pp](?:ass|w)|[Hh]ash|[Tt]oken|[Kk]ey)[A-Za-z_]*\d\d?$/;
const isValue = (text: string): boolean => !NO_VALUE.test(text) && !CODE.test(text) && !VARIABLE.test(text);
/** These take the name of where a value is kept. */
const LOOKS_UP =
  /\b(?:current_setting|(?:sys|session)_context|getenv|getvariable|nextval|load_file|pg_read_file)\( ?$/i;
/** Not within another call, which may hash a password with its salt. */
const JOINS = /(?<!\w\( ?)\b(?:concat|format|printf)\( ?$/i;
/** Joined to something else, a word is only the stem of generated values. A string that has more may be a password. */
const STEM = /^[a-z_-]{1,10}(?:%\d*[sd])?$/;
const MAX_CALL = 20;

/** Whether the string at `start` is only what the cell's value is worked out from. */
function isOperand(text: Haystack, start: number, value: string): boolean {
  const call = text.slice(Math.max(text.begin, start - 1 - MAX_CALL), start - 1).toString('latin1');
  return LOOKS_UP.test(call) || (JOINS.test(call) && STEM.test(value));
}

/** With `isAll`, no more of the text will be given. */
export function sqlHeader(text: string, isAll: boolean): HeaderOutcome {
  const lead = LEAD.exec(text.slice(0, MAX_LEAD));
  if (!lead) return text.length < MAX_LEAD ? 'more' : undefined;
  const [{ length }, creates, table, values] = lead;
  if (values) {
    // SQLite keeps the backticks of a `CREATE TABLE`, but writes its rows in this way, and without escapes.
    const isSqlite = lead[0].endsWith('VALUES') && !table!.includes('`');
    return { table: table!, isSqlite, length, mode: BETWEEN_ROWS };
  }
  if (text[length] !== '(') {
    const source = /^(?:"[^"]{1,64}"|[^\s;()"]){1,140}(?=[\s;()])/.exec(text.slice(length))?.[0];
    if (source === undefined) return text.length < length + MAX_LEAD ? 'more' : undefined;
    return creates ? { form: { syntax: 'sql' }, names: [], creates: table!, parents: [source] } : undefined;
  }
  const list = listAt(text, length);
  if (typeof list !== 'object') return list;
  const { items, end } = list;
  const form = { syntax: 'sql' as const, isMySql: text.lastIndexOf('`', end - 1) >= 0 };
  const tail = text.slice(end, end + MAX_LEAD);
  if (creates) {
    if (!isAll && tail.length < MAX_LEAD && !tail.includes(';')) return 'more';
    // The rows of `pg_dump`, which names schemas, and of MariaDB have a cell for a generated column. Others have none.
    const hasAll = ENGINE.test(tail) || (table!.includes('.') && !table!.includes('['));
    const columns = items.filter(({ item, isGenerated }) => (hasAll || !isGenerated) && !CONSTRAINT.test(item));
    while (INDEX.test(columns.at(-1)?.item ?? '')) columns.pop();
    const parents = INHERITS.exec(tail)?.[1]!.split(',') ?? [];
    const source = LIKE.exec(items[0]!.item)?.[1];
    if (source) parents.push(source);
    const names = columns
      .slice(source ? 1 : 0)
      .map(({ item }) => nameIn(item))
      .filter((name) => name !== '');
    return { form, names, creates: table!, parents: parents.map((parent) => parent.trim()) };
  }
  const rest = VALUES.exec(tail);
  if (rest)
    return { form, names: items.map(({ item }) => nameIn(item)), length: end + rest[0].length, mode: BETWEEN_ROWS };
  return text.length < end + MAX_LEAD ? 'more' : undefined;
}

/** PostgreSQL's composite types share their names with its tables, so the catalog takes one as a table. */
export function typeHeader(text: string): HeaderOutcome {
  const lead = TYPE_LEAD.exec(text.slice(0, MAX_LEAD));
  if (!lead) return text.length < MAX_LEAD ? 'more' : undefined;
  const list = listAt(text, lead[0].length);
  if (typeof list !== 'object') return list;
  const names = list.items.map(({ item }) => nameIn(item));
  return { form: { syntax: 'sql', isMySql: false }, names, creates: lead[1]!, parents: [] };
}

interface Item {
  readonly item: string;
  readonly isGenerated: boolean;
}

export function nameIn(item: string): string {
  const name = COLUMN.exec(item);
  return fromLatin1(name?.[1] ?? name?.[2] ?? '');
}

/** The items from the bracket that opens at `start` up to `closer`. */
export function listAt(
  text: string,
  start: number,
  closer: ')' | ';' = ')',
): { items: Item[]; end: number } | 'more' | undefined {
  const items: Item[] = [];
  let [depth, arrays, from, isGenerated] = [0, 0, start + 1, false];
  TOKEN.lastIndex = start;
  for (let token; (token = TOKEN.exec(text)?.[0]);) {
    if (token === '(') depth++;
    else if (token === ';' && (closer !== ';' || depth > 1)) return undefined;
    else if (token === 'ARRAY[') arrays++;
    else if (token === ']') arrays = Math.max(0, arrays - 1);
    else if (token[0] === 'A' || token[0] === 'a') isGenerated = ++depth === 2 || isGenerated;
    else if (token === ',' ? depth === 1 && arrays === 0 : (token === ')' || token === ';') && --depth === 0) {
      items.push({ item: text.slice(from, TOKEN.lastIndex - 1), isGenerated });
      [from, isGenerated] = [TOKEN.lastIndex, false];
      if (depth === 0) return { items, end: from };
    } else if (token.length === 1 && token !== ',' && token !== ')') break;
  }
  return 'more';
}

/** Standard SQL has no escapes, so there a backslash may be a string's last character. */
function escapesAt(text: Haystack, at: number, quote: number): boolean {
  if (text.peek(at + 1) !== quote) return true;
  const next = text.peek(at + 2);
  return next !== COMMA && next !== CLOSE && next !== quote;
}

export const SQL: Syntax = {
  beforeRow: /(?:\),|VALUES)\s*(?=\()/gi,

  readRows(table, chunk, end) {
    const { text, origin, haystack } = chunk;
    const { columns, isMySql } = table.header;
    let { mode, column, count, depth } = table;
    let i = table.at - origin;
    for (; i < end; i++) {
      const char = text.charCodeAt(i);
      if (mode === IN_STRING || mode === STRING_START) {
        if (mode === STRING_START) chunk.add(i, table.header, column);
        mode = IN_STRING;
        // A doubled quote closes the string and opens it again.
        if (char === count) [mode, count] = [IN_CELL, 0];
        else if (char === BACKSLASH && (isMySql || escapesAt(haystack, origin + i, count))) i++;
      } else if (mode === IN_CELL || mode === CELL_START || mode === BEFORE_STRING) {
        const isWanted = mode !== IN_CELL && column < columns.length && columns[column] !== null;
        if (isQuote(char)) {
          mode = isWanted ? STRING_START : IN_STRING;
          count = char;
        } else if (char === COMMA && depth === 0) {
          if (column < columns.length) column++;
          mode = CELL_START;
        } else if (char === CLOSE && depth === 0) {
          [mode, column] = [BETWEEN_ROWS, columns.length];
        } else if (char > SPACE) {
          if (char === OPEN || char === OPEN_ARRAY) depth++;
          else if (depth > 0 && (char === CLOSE || char === CLOSE_ARRAY)) depth--;
          if (char === SEMICOLON || depth > MAX_DEPTH) return false;
          const isNumber = isWanted && mode === CELL_START && char >= 0x30 && char <= 0x39;
          if (isNumber) chunk.add(i, table.header, column);
          const mayLead = isWanted && !isNumber && isInCall(char) && (char !== OPEN || mode === BEFORE_STRING);
          mode = mayLead ? BEFORE_STRING : IN_CELL;
        }
      } else if (mode === IN_LINE_COMMENT) {
        if (isLineEnd(char)) mode = BETWEEN_ROWS;
      } else if (mode !== BETWEEN_ROWS) {
        mode = char === STAR ? AFTER_STAR : char === SLASH && mode === AFTER_STAR ? BETWEEN_ROWS : IN_COMMENT;
      } else if (char === OPEN) {
        [mode, column] = [CELL_START, 0];
      } else if (char === DASH) {
        mode = IN_LINE_COMMENT;
      } else if (char === SLASH && haystack.peek(origin + i + 1) === STAR) {
        mode = IN_COMMENT;
      } else if (char > SPACE && char !== COMMA) {
        return false;
      }
    }
    Object.assign(table, { at: origin + i, mode, column, count, depth });
    return true;
  },

  valueAt(text, start, isMySql) {
    const quote = text.byteAt(start - 1);
    const limit = start + MAX_ROW_BYTES;
    if (!isQuote(quote)) return { start, end: endOfRun(text, start, start, IN_NUMBER, limit) };
    for (let end = start, byte; end < limit && (byte = text.peek(end)) >= 0; end++) {
      if (byte === BACKSLASH ? isMySql || escapesAt(text, end, quote) : byte === quote && text.peek(end + 1) === quote)
        end++;
      else if (byte === quote) {
        const value = text.slice(start, end).toString();
        return isValue(value) && !isOperand(text, start, value) ? { start, end } : undefined;
      }
    }
    return undefined;
  },
};
