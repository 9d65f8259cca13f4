/**
 * The tables that an input has created so far, for the `INSERT`s that name no columns. A piece starts from what it is
 * told, and notes its uses. Replaying those on the true catalog shows whether it was told enough.
 */
import { isDeepStrictEqual } from 'node:util';
import { KiB } from '../base/limits.js';
import type { TableHeader } from './open-tables.js';

/** As JSON. A checkpoint holds the catalog, and must fit in one NATS message. */
const MAX_CATALOG_BYTES = 384 * KiB;

/** `key` is the CRC-32 of a name. */
interface CreatedTable {
  readonly key: number;
  readonly header: TableHeader;
  readonly bytes: number;
}

/** The oldest first. */
export type CreatedTables = readonly CreatedTable[];

/** Without a header, no column of the new table matters, or none was found. */
export interface CatalogUse {
  readonly creates: boolean;
  readonly keys: readonly number[];
  readonly header: TableHeader | undefined;
}

/** Those of a piece in one reading. It may read on past its end, but what is created there is the next piece's. */
export interface CatalogUses {
  readonly within: readonly CatalogUse[];
  readonly past: readonly CatalogUse[];
}

export const NONE_CREATED: CreatedTables = [];

export class Catalog {
  readonly uses: CatalogUse[] = [];
  private readonly byKey = new Map<number, CreatedTable>();
  private bytes = 0;
  /** The first keys of the searches since the last change. */
  private readonly sought = new Set<number>();

  constructor(private unchanged: CreatedTables | null = NONE_CREATED) {
    for (const table of unchanged!) this.add(table);
  }

  /** The same array for as long as nothing changes. */
  get tables(): CreatedTables {
    return (this.unchanged ??= [...this.byKey.values()]);
  }

  /** A table that does not matter hides only those of its first key. */
  create(keys: readonly number[], header: TableHeader | undefined): void {
    this.uses.push({ creates: true, keys, header });
    this.sought.clear();
    for (const key of header ? keys : keys.slice(0, 1)) {
      if (header || this.byKey.has(key)) this.unchanged = null;
      this.remove(key);
      if (header) this.add({ key, header, bytes: JSON.stringify({ key, header, bytes: MAX_CATALOG_BYTES }).length });
    }
    while (this.bytes > MAX_CATALOG_BYTES) this.remove(this.byKey.keys().next().value!);
  }

  /** By the first of `keys` that is known. */
  find(keys: readonly number[]): TableHeader | undefined {
    const header = this.peek(keys);
    if (!this.sought.has(keys[0]!)) this.uses.push({ creates: false, keys, header });
    this.sought.add(keys[0]!);
    return header;
  }

  /** Whether each search finds here what it found then. */
  replay(uses: readonly CatalogUse[]): boolean {
    let isSame = true;
    for (const { creates, keys, header } of uses) {
      if (creates) this.create(keys, header);
      else isSame &&= isDeepStrictEqual(this.peek(keys), header);
    }
    return isSame;
  }

  private peek(keys: readonly number[]): TableHeader | undefined {
    return keys.map((key) => this.byKey.get(key)).find(Boolean)?.header;
  }

  private add(table: CreatedTable): void {
    this.byKey.set(table.key, table);
    this.bytes += table.bytes;
  }

  private remove(key: number): void {
    this.bytes -= this.byKey.get(key)?.bytes ?? 0;
    this.byKey.delete(key);
  }
}
