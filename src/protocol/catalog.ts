/**
 * The tables that an input has created so far, for the `INSERT`s that name no columns. A piece starts from what it is
 * told, and notes its uses. Replaying those on the true catalog shows whether it was told enough.
 *
 * Its size is bounded, so it drops the oldest tables. From then on, a search for a name that it lacks says that it is unsure.
 */
import { isDeepStrictEqual } from 'node:util';
import { KiB } from '../base/limits.js';
import type { TableHeader } from './open-tables.js';

/** As JSON. A checkpoint holds the catalog, and must fit in one NATS message. */
const [MAX_HEADERS_BYTES, MAX_LISTS_BYTES] = [320 * KiB, 64 * KiB];
/** What the JSON of a key takes, with its commas and the place of its value. */
const KEY_BYTES = 17;

/** A table's header, or the hashes of all its names, which its heirs and `ALTER TABLE` need even if none matters. */
type Known = TableHeader | string;

/** In place of a list that may have been dropped. */
export const LOST_LIST = '?';

/** For a table whose columns may have been dropped. `header` is the best guess at them, if there is one. */
export const unsure = (header: TableHeader = { syntax: 'sql', columns: [] }): TableHeader => ({
  ...header,
  isUnsure: true,
});

export const isUnsure = (value: Known | undefined): boolean =>
  typeof value === 'object' ? value.isUnsure === true : value === LOST_LIST;

/** The oldest first. A key is the CRC-32 of a name. Tables that are alike, as those of tenants are, share a value. */
export interface CreatedTables {
  readonly keys: readonly number[];
  /** For each key, its place in `values`. */
  readonly places: readonly number[];
  readonly values: readonly Known[];
  /** Older checkpoints do not say. */
  readonly hasDropped?: { readonly headers: boolean; readonly lists: boolean };
}

type Search = 'header' | 'list';

/** Without a value, no column of the new table matters, or none was found. */
export interface CatalogUse {
  readonly type: 'create' | Search;
  readonly keys: readonly number[];
  readonly value: Known | undefined;
}

/** Those of a piece in one reading. It may read on past its end, but what is created there is the next piece's. */
export interface CatalogUses {
  readonly within: readonly CatalogUse[];
  readonly past: readonly CatalogUse[];
}

export const NONE_CREATED: CreatedTables = { keys: [], places: [], values: [] };

interface Shared {
  readonly value: Known;
  readonly json: string;
  users: number;
}

/** Keeps the newest keys that fit. */
class Shelf {
  hasDropped = false;
  readonly byKey = new Map<number, Shared>();
  /** It sees what is added later. A new iterator would step over all that has been removed. */
  private readonly oldest = this.byKey.keys();
  private readonly byJson = new Map<string, Shared>();
  private bytes = 0;

  constructor(private readonly maxBytes: number) {}

  /** One that has dropped a key stays nearly full. */
  get mayHaveDropped(): boolean {
    return 2 * this.bytes > this.maxBytes;
  }

  add(key: number, value: Known, json: string): void {
    const shared = this.byJson.get(json) ?? { value, json, users: 0 };
    this.bytes += KEY_BYTES;
    if (shared.users++ === 0) {
      this.byJson.set(json, shared);
      this.bytes += json.length;
    }
    this.byKey.set(key, shared);
    this.hasDropped ||= this.bytes > this.maxBytes;
    while (this.bytes > this.maxBytes) this.remove(this.oldest.next().value!);
  }

  remove(key: number): boolean {
    const shared = this.byKey.get(key);
    if (!shared) return false;
    this.bytes -= KEY_BYTES;
    if (--shared.users === 0) {
      this.byJson.delete(shared.json);
      this.bytes -= shared.json.length;
    }
    return this.byKey.delete(key);
  }
}

/** `CreatedTables` in a form that can be searched and changed. */
class Shelves {
  readonly headers = new Shelf(MAX_HEADERS_BYTES);
  /** Apart, so that tables which do not matter never push out those that do. */
  readonly lists = new Shelf(MAX_LISTS_BYTES);

  constructor({ keys, places, values, hasDropped }: CreatedTables) {
    const jsons = values.map((value) => JSON.stringify(value));
    places.forEach((place, i) => this.add(keys[i]!, values[place]!, jsons[place]!));
    this.headers.hasDropped = hasDropped?.headers ?? this.headers.mayHaveDropped;
    this.lists.hasDropped = hasDropped?.lists ?? this.lists.mayHaveDropped;
  }

  get tables(): CreatedTables {
    const all = [...this.headers.byKey, ...this.lists.byKey];
    const placeOf = new Map<Known, number>();
    const places = all.map(([, { value }]) => placeOf.get(value) ?? placeOf.set(value, placeOf.size).size - 1);
    const hasDropped = { headers: this.headers.hasDropped, lists: this.lists.hasDropped };
    return { keys: all.map(([key]) => key), places, values: [...placeOf.keys()], hasDropped };
  }

  get(key: number): Known | undefined {
    return (this.headers.byKey.get(key) ?? this.lists.byKey.get(key))?.value;
  }

  add(key: number, value: Known, json: string): void {
    (typeof value === 'string' ? this.lists : this.headers).add(key, value, json);
  }

  remove(key: number): boolean {
    return this.headers.remove(key) || this.lists.remove(key);
  }
}

export class Catalog {
  readonly uses: CatalogUse[] = [];
  private knownShelves: Shelves | undefined;
  private knownTables: CreatedTables | undefined;
  /** The first keys of the searches since the last change. */
  private readonly sought = new Set<number>();

  constructor(tables = NONE_CREATED) {
    this.knownTables = tables;
  }

  /** The same object for as long as nothing changes. */
  get tables(): CreatedTables {
    return (this.knownTables ??= this.shelves.tables);
  }

  /** A table that does not matter hides only those of its first key. */
  create(keys: readonly number[], value: Known | undefined): void {
    this.uses.push({ type: 'create', keys, value });
    this.sought.clear();
    // Once headers have been dropped, it takes an empty entry to be sure that a table does not matter.
    const entry = value || (this.shelves.headers.hasDropped ? '' : undefined);
    for (const key of value ? keys : keys.slice(0, 1)) {
      if (this.shelves.remove(key) || entry !== undefined) this.knownTables = undefined;
      if (entry !== undefined) this.shelves.add(key, entry, JSON.stringify(entry));
    }
  }

  /** By the first of `keys` that is known. */
  headerOf(keys: readonly number[]): TableHeader | undefined {
    const value = this.find('header', keys);
    return typeof value === 'object' ? value : undefined;
  }

  listOf(keys: readonly number[]): string {
    const value = this.find('list', keys);
    return typeof value === 'string' ? value : '';
  }

  /** Whether each search finds here what it found then. */
  replay(uses: readonly CatalogUse[]): boolean {
    let isSame = true;
    for (const { type, keys, value } of uses) {
      if (type === 'create') this.create(keys, value);
      else isSame &&= isDeepStrictEqual(this.peek(type, keys), value);
    }
    return isSame;
  }

  private find(type: Search, keys: readonly number[]): Known | undefined {
    const value = this.peek(type, keys);
    if (!this.sought.has(keys[0]!)) this.uses.push({ type, keys, value });
    this.sought.add(keys[0]!);
    return value;
  }

  private peek(type: Search, keys: readonly number[]): Known | undefined {
    const { shelves } = this;
    const values = keys.map((key) => shelves.get(key));
    const value = values.find(Boolean);
    if (type === 'list') return values[0] === undefined && shelves.lists.hasDropped ? LOST_LIST : value;
    const header = typeof value === 'object' ? value : undefined;
    return values[0] === undefined && shelves.headers.hasDropped ? unsure(header) : header;
  }

  /** Most texts have no SQL, and never need them. */
  private get shelves(): Shelves {
    return (this.knownShelves ??= new Shelves(this.knownTables!));
  }
}
