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

const plain = (table: string): string => table.replace(/[`"'[\]]/g, '').toLowerCase();
const listKeyOf = (table: string): number => crc32(`(${plain(table)})`);

/** A name with a schema also answers to the same name without one, and the other way round, but to no other schema. */
function keysOf(table: string, creates: boolean): number[] {
  const full = plain(table);
  const bare = full.slice(full.lastIndexOf('.') + 1);
  const others = full !== bare ? [creates ? `*.${bare}` : bare] : creates ? [] : [`*.${bare}`];
  return [full, ...others].map((name) => crc32(name));
}

export function create(catalog: Catalog, meanings: Meanings, { form, names, creates, parents }: Creation): void {
  if (names.length === 0 && parents.length === 1) {
    // A plain copy needs no list of the parent's names.
    catalog.create(keysOf(creates, true), catalog.headerOf(keysOf(parents[0]!, false)));
    catalog.create([listKeyOf(creates)], catalog.listOf(listKeyOf(parents[0]!)));
    return;
  }
  const columns: (TableColumn | null)[] = [];
  const hashes = new Set<string>();
  const add = (hash: string, column: TableColumn | null = null): void => {
    // A column that a parent has too keeps the parent's place.
    if (parents.length === 0 || !hashes.has(hash)) columns.push(column);
    hashes.add(hash);
  };
  const lists = parents.map((parent) => catalog.listOf(listKeyOf(parent)));
  const inherited = parents.map((parent) => catalog.headerOf(keysOf(parent, false)));
  lists.forEach((list, parent) => hashesIn(list).forEach((hash, i) => add(hash, inherited[parent]?.columns[i])));
  const own = meanings.headerOf(form, names);
  names.forEach((name, i) => add(hashOf(name), own?.columns[i]));
  const header = headerWith(form, columns);
  // Without a parent's list, the places of the columns are unknown.
  const isLost = lists.includes(LOST_LIST);
  const isGuess = inherited.some(isUnsure) || (isLost && [own, ...inherited].some(Boolean));
  catalog.create(keysOf(creates, true), isGuess ? unsure(header) : header);
  catalog.create([listKeyOf(creates)], isLost ? LOST_LIST : [...hashes].join(''));
}

export function alter(catalog: Catalog, meanings: Meanings, { form, alters, changes }: Alteration): void {
  const list = catalog.listOf(listKeyOf(alters));
  const old = catalog.headerOf(keysOf(alters, false));
  const named = meanings.headerOf(form, changes.map(({ to = '' }) => to));
  const hashes = hashesIn(list);
  if (hashes.length === 0) {
    // Without its list, the places of the columns are unknown.
    if (old ?? (list === LOST_LIST && named)) catalog.create(keysOf(alters, true), unsure(old));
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
    if (after !== undefined) at = hashes.indexOf(hashOf(after)) + 1;
    hashes.splice(at, 0, hashOf(to));
    columns.splice(at, 0, named?.columns[i] ?? null);
  });
  const header = headerWith({ ...form, isMySql: old?.isMySql ?? form.isMySql === true }, columns);
  catalog.create(keysOf(alters, true), isUnsure(old) ? unsure(header) : header);
  catalog.create([listKeyOf(alters)], hashes.join(''));
}

export function createdHeader(catalog: Catalog, table: string, isSqlite: boolean): TableHeader | undefined {
  const header = catalog.headerOf(keysOf(table, false));
  return isSqlite && header?.isMySql ? { ...header, isMySql: false } : header;
}
