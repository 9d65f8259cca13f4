/** Puts the tables that SQL creates or alters into the catalog, and finds them there by name. */
import { crc32 } from 'node:zlib';
import { isUnsure, LOST_LIST, unsure, type Catalog } from '../../protocol/catalog.js';
import type { TableColumn, TableHeader } from '../../protocol/open-tables.js';
import { headerWith, type Alteration, type Creation, type Meanings } from './syntax.js';

/** A catalog is stored, so it holds a hash for a name. */
const HASH_LENGTH = 5;
const hashOf = (name: string): string => (crc32(name.toLowerCase()) >>> 7).toString(32).padStart(HASH_LENGTH, '0');
const hashesIn = (list: string): string[] =>
  Array.from({ length: list.length / HASH_LENGTH }, (_, i) => list.slice(HASH_LENGTH * i, HASH_LENGTH * (i + 1)));

const unquoted = (table: string): string => table.replace(/[`"'[\]]/g, '');
/** In PostgreSQL, `"Users"` and `users` are two tables. */
const keepsCase = (table: string): boolean => table.includes('"') && table !== table.toLowerCase();
const nameOf = (table: string): string => (keepsCase(table) ? unquoted(table) : unquoted(table).toLowerCase());
const withoutSchema = (name: string): string => name.slice(name.lastIndexOf('.') + 1);
const keysOf = (names: readonly string[]): number[] => [...new Set(names)].map((name) => crc32(name));
const listKeysOf = (names: readonly string[]): number[] => keysOf(names.map((name) => `(${name})`));

/** For a table that does not matter, so that none in another case answers for it. */
const NO_HEADER = '-';

/** A table also answers to its name in any case, as `~name`, and without its schema, as `*.name`. */
function namesGiven(table: string, withBare = true): string[] {
  const full = unquoted(table).toLowerCase();
  const names = keepsCase(table) ? [nameOf(table), `~${full}`] : [full];
  return withBare && full.includes('.') ? [...names, `*.${withoutSchema(full)}`] : names;
}

/** The nearest spelling wins. A name with a schema also finds a table without one, but none of another schema. */
function namesSought(table: string): string[] {
  const full = unquoted(table).toLowerCase();
  const bare = withoutSchema(full);
  return [nameOf(table), full, `~${full}`, ...(full === bare ? [`*.${bare}`] : [bare, `~${bare}`])];
}

function setHeader(catalog: Catalog, table: string, header: TableHeader | undefined): void {
  catalog.create(keysOf(namesGiven(table, header !== undefined)), header ?? (keepsCase(table) ? NO_HEADER : undefined));
}

const headerOf = (catalog: Catalog, table: string): TableHeader | undefined =>
  catalog.headerOf(keysOf(namesSought(table)));
const setList = (catalog: Catalog, table: string, list: string): void =>
  catalog.create(listKeysOf(namesGiven(table)), list);
const listOf = (catalog: Catalog, table: string): string => catalog.listOf(listKeysOf(namesSought(table)));

export function create(catalog: Catalog, meanings: Meanings, { form, names, creates, parents }: Creation): void {
  if (names.length === 0 && parents.length === 1) {
    // A plain copy needs no list of the parent's names.
    const [header, list] = [headerOf(catalog, parents[0]!), listOf(catalog, parents[0]!)];
    // A table of unknown columns often takes the place of one with the same, as SQLite's migrations have it.
    if (!header && list === '') return;
    setHeader(catalog, creates, header);
    setList(catalog, creates, list);
    return;
  }
  const columns: (TableColumn | null)[] = [];
  const hashes = new Set<string>();
  const add = (hash: string, column: TableColumn | null = null): void => {
    // A column that a parent has too keeps the parent's place.
    if (parents.length === 0 || !hashes.has(hash)) columns.push(column);
    hashes.add(hash);
  };
  const lists = parents.map((parent) => listOf(catalog, parent));
  const inherited = parents.map((parent) => headerOf(catalog, parent));
  lists.forEach((list, parent) => hashesIn(list).forEach((hash, i) => add(hash, inherited[parent]?.columns[i])));
  const own = meanings.headerOf(form, names);
  names.forEach((name, i) => add(hashOf(name), own?.columns[i]));
  const header = headerWith(form, columns);
  // Without a parent's list, the places of the columns are unknown.
  const isLost = lists.includes(LOST_LIST);
  const isGuess = inherited.some(isUnsure) || (isLost && [own, ...inherited].some(Boolean));
  setHeader(catalog, creates, isGuess ? unsure(header) : header);
  setList(catalog, creates, isLost ? LOST_LIST : [...hashes].join(''));
}

export function alter(catalog: Catalog, meanings: Meanings, { form, alters, changes }: Alteration): void {
  const list = listOf(catalog, alters);
  const old = headerOf(catalog, alters);
  const named = meanings.headerOf(
    form,
    changes.map(({ to = '' }) => to),
  );
  const hashes = hashesIn(list);
  if (hashes.length === 0) {
    // Without its list, the places of the columns are unknown. One that is added at the end moves none.
    const moves = changes.some(({ from, after }) => (from ?? after) !== undefined);
    if (list === LOST_LIST && (named ?? (old && moves))) setHeader(catalog, alters, unsure(old));
    return;
  }
  const columns = hashes.map((_, i) => old?.columns[i] ?? null);
  changes.forEach(({ from, to, after }, i) => {
    let at = hashes.indexOf(hashOf(from ?? to!));
    // It cannot add a column that is there, or change one that is not.
    if (from === undefined ? at >= 0 : at < 0) return;
    if (at < 0) at = hashes.length;
    for (const array of [hashes, columns]) array.splice(at, 1);
    if (to === undefined) return;
    if (after === '') at = 0;
    else if (after !== undefined) at = hashes.indexOf(hashOf(after)) + 1 || at;
    hashes.splice(at, 0, hashOf(to));
    columns.splice(at, 0, named?.columns[i] ?? null);
  });
  const header = headerWith({ ...form, isMySql: old?.isMySql ?? form.isMySql === true }, columns);
  setHeader(catalog, alters, isUnsure(old) ? unsure(header) : header);
  setList(catalog, alters, hashes.join(''));
}

export function createdHeader(catalog: Catalog, table: string, isSqlite: boolean): TableHeader | undefined {
  const header = headerOf(catalog, table);
  return isSqlite && header?.isMySql ? { ...header, isMySql: false } : header;
}
