/** What an `ALTER TABLE` does to the names and the order of a table's columns. */
import type { Haystack } from '../../regex/haystack.js';
import { CONSTRAINT, INDEX, listAt, MAX_LEAD, NAME, nameIn } from './sql.js';
import type { ColumnChange, HeaderOutcome } from './syntax.js';

const ID = '(`[^`]{1,64}`|"[^"]{1,64}"|\\[[^\\]]{1,64}\\]|[^\\s(]{1,64})';
/* eslint-disable no-restricted-globals -- they are joined from fixed parts */
const LEAD = new RegExp(`^alter  ?table(?:\\s{1,14}(?:if exists|only)){0,2}\\s{1,40}${NAME}\\s`, 'i');
const NAMES = new RegExp(`^${ID}(?:\\s+(?:to\\s+)?${ID})?`, 'i');
const PLACE = new RegExp(`\\s(?:(first)|after\\s+${ID})\\s*$`, 'i');
/* eslint-enable no-restricted-globals */
/** Strings and names are matched too, so that nothing in them passes for a comment. */
const COMMENTS = /(`[^`]*`|"[^"]*"|'[^']*')|--.*|\/\*(?:[^*]|\*(?!\/))*(?:\*\/)?/g;
const VERB = /^(add|drop|rename|change|modify)\b\s*(column\b\s*)?(?:if (?:not )?exists\s+)?/i;
const NEW_NAME = /^rename\s+(?:(?:to|as)\s+)?(\S+)$/i;
/** What else a statement can add, drop or rename. A column can be named `key` or `period` too. */
const NO_COLUMN =
  /^(?:(?:constraint|primary|foreign|unique|fulltext|spatial|check|partition|default|period for|system versioning)\b|exclude\s*(?:using|\())/i;
const NAMED_INDEX = /^(?:key|index)\s+(?!to\b)/i;
/** An item without a verb repeats the last one, as in SQL Server, unless it is an action or an option of its own. */
const OTHER_ACTION =
  /^(?:(?:alter|set|reset|enable|disable|validate|convert|inherit|no|force|order by|owner to|character set|collate)\b|comment\s*'|\w+\s*=)/i;
/** The text before a statement that is commented out, or is a cell of a row, as in a log of changes. */
const NOT_RUN = /(?:^|[\s;])(?:--.*|#(?:[ \t].*)?|\/\*(?!!)(?:[^*]|\*(?!\/))*)$|(?:,|\W\() ?[EN]?'$/;
/** SQL Server needs no `;` before it. */
const NEXT_STATEMENT = /[\r\n](?:go|select|update|create|declare|exec)\s/i;
/** How far before a statement the start of a comment is sought. */
const COMMENT_REACH = 1024;

/** Following such a statement would move the columns of the real rows. Nothing before `floor` can be read. */
export function isNotRun(text: Haystack, start: number, floor: number): boolean {
  return NOT_RUN.test(text.slice(Math.min(start, Math.max(floor, start - COMMENT_REACH)), start).toString('latin1'));
}

/** With `isAll`, no more of the text will be given. */
export function alterHeader(text: string, isAll: boolean): HeaderOutcome {
  const lead = LEAD.exec(text.slice(0, MAX_LEAD));
  if (!lead) return text.length < MAX_LEAD ? 'more' : undefined;
  const table = lead[1]!;
  const body = text.slice(lead[0].length).replace(NEXT_STATEMENT, '\n;');
  const list = listAt(`(${body}${isAll ? ';' : ''}`, 0, ';');
  if (typeof list !== 'object') return list;
  const form = { syntax: 'sql' as const, isMySql: table.includes('`') };
  const items = list.items.flatMap(({ item, isGenerated }) =>
    isGenerated ? [] : item.replace(COMMENTS, (_, kept?: string) => kept ?? ' ').trim(),
  );
  const newName = NEW_NAME.exec(items[0] ?? '')?.[1];
  if (newName) {
    const schema = newName.includes('.') ? '' : table.slice(0, table.lastIndexOf('.') + 1);
    return { form, names: [], creates: schema + newName, parents: [table] };
  }
  const changes = changesIn(items);
  return changes.length > 0 ? { form, alters: table, changes } : undefined;
}

function changesIn(items: readonly string[]): ColumnChange[] {
  let verb = '';
  return items.flatMap((item) => {
    const [lead = '', own, keyword] = VERB.exec(item) ?? [];
    verb = own?.toLowerCase() ?? (OTHER_ACTION.test(item) ? '' : verb);
    const rest = item.slice(lead.length);
    const list = rest.startsWith('(') ? listAt(rest, 0) : undefined;
    const parts = typeof list === 'object' ? list.items.map(({ item }) => item.trim()) : [rest];
    return parts.flatMap((part) => (verb && (keyword ?? isColumn(verb, part)) ? (changeIn(verb, part) ?? []) : []));
  });
}

function isColumn(verb: string, text: string): boolean {
  return !NO_COLUMN.test(text) && !CONSTRAINT.test(text) && !(verb === 'add' ? INDEX : NAMED_INDEX).test(text);
}

function changeIn(verb: string, text: string): ColumnChange | undefined {
  const [, first, second = ''] = NAMES.exec(text) ?? [];
  if (!first) return undefined;
  const name = nameIn(first);
  const place = PLACE.exec(text);
  const after = place ? nameIn(place[2] ?? '') : undefined;
  if (verb === 'add') return { to: name, after };
  if (verb === 'drop') return { from: name };
  if (verb === 'modify') return place ? { from: name, to: name, after } : undefined;
  return { from: name, to: nameIn(second), after };
}
