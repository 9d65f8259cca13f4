/** What an `ALTER TABLE` does to the names and the order of a table's columns. */
import { listAt, MAX_LEAD, NAME, nameIn } from './sql.js';
import type { ColumnChange, HeaderOutcome } from './syntax.js';

const ID = '(`[^`]{1,64}`|"[^"]{1,64}"|\\[[^\\]]{1,64}\\]|[^\\s(]{1,64})';
/* eslint-disable no-restricted-globals -- they are joined from fixed parts */
const LEAD = new RegExp(`^alter table(?:\\s{1,14}(?:if exists|only)){0,2}\\s{1,40}${NAME}\\s`, 'i');
const ACTION = new RegExp(
  `^(?:\\s|--.*[\\r\\n])*(add|drop|rename|change|modify)\\s+(column\\s+)?(?:if (?:not )?exists\\s+)?${ID}(?:\\s+(?:to\\s+)?${ID})?`,
  'i',
);
const PLACE = new RegExp(`\\s(?:(first)|after\\s+${ID})\\s*$`, 'i');
/* eslint-enable no-restricted-globals */
const NEW_NAME = /^\s*rename\s+(?:to|as)\s+(\S+)\s*$/i;
/** What else a statement can add, drop or rename. */
const NO_COLUMN =
  /^(?:constraint|primary|foreign|unique|key|index|fulltext|spatial|check|exclude|partition|period|system|default)$/i;

/** With `isAll`, no more of the text will be given. */
export function alterHeader(text: string, isAll: boolean): HeaderOutcome {
  const lead = LEAD.exec(text.slice(0, MAX_LEAD));
  if (!lead) return text.length < MAX_LEAD ? 'more' : undefined;
  const table = lead[1]!;
  const list = listAt(`(${text.slice(lead[0].length)}${isAll ? ';' : ''}`, 0, ';');
  if (typeof list !== 'object') return list;
  const form = { syntax: 'sql' as const, isMySql: table.includes('`') };
  const newName = NEW_NAME.exec(list.items[0]!.item)?.[1];
  if (newName) return { form, names: [], creates: newName, parents: [table] };
  const changes = list.items.flatMap(({ item, isGenerated }) => (isGenerated ? [] : (changeIn(item) ?? [])));
  return changes.length > 0 ? { form, alters: table, changes } : undefined;
}

function changeIn(item: string): ColumnChange | undefined {
  const [, action, keyword, first, second = ''] = ACTION.exec(item) ?? [];
  if (!first || (!keyword && NO_COLUMN.test(first))) return undefined;
  const [verb, name] = [action!.toLowerCase(), nameIn(first)];
  const place = PLACE.exec(item);
  const after = place ? nameIn(place[2] ?? '') : undefined;
  if (verb === 'add') return { to: name, after };
  if (verb === 'drop') return { from: name };
  if (verb === 'modify') return place ? { from: name, to: name, after } : undefined;
  return { from: name, to: nameIn(second), after };
}
