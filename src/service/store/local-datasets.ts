/** Datasets in the data folder: their parts in the database, and their content in `datasets/`, one file a request. */
import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { MiB } from '../../base/limits.js';
import { encodeJson } from '../../base/long-json.js';
import type { Content } from '../../inputs/input.js';
import type { Statement } from '../../protocol/database.js';
import { Appender } from './appender.js';
import { contentAt } from './content-files.js';
import type { Database } from './database.js';
import { isDiskError, onDisk, syncFolder } from './disk.js';
import { withType, type ContentRef, type DatasetPin, type JobInput, type StoredInput } from './job-record.js';

/** After unpacking, as a scan's summary has them. */
export interface DatasetCounts {
  readonly inputs: number;
  readonly bytes: number;
}

/** An input as it was given: a `path`, an `s3` or `content`. */
export type DatasetPart = StoredInput & {
  readonly addedAt: number;
  /** Which of the dataset's removals took it, counted from 1. */
  readonly removedIn?: number | undefined;
};

export type UploadPart = Extract<DatasetPart, { type: 'content' }>;

/** Its parts and counts are stored as JSON, so changing them needs a migration. Replacing a dataset gives it another id. */
export interface DatasetRecord extends Required<DatasetPin> {
  readonly parts: readonly DatasetPart[];
  readonly maxAge?: string | undefined;
  /** Unless it has changed since it was last counted. */
  readonly counts?: DatasetCounts | undefined;
  /** It was replaced or deleted, and is kept for the jobs that began before. */
  readonly isRetired?: boolean;
}

interface DatasetRow {
  id: string;
  name: string;
  counts: string | null;
  part_count: number;
  removals: number;
  max_age: string | null;
}

/** Contents that are written together. Unless a dataset refers to them, they last only until the next start. */
export interface Pack {
  readonly file: string;
  /** One at a time. */
  add(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<ContentRef>;
  content(ref: ContentRef): Content;
  /** Ends the pack, and makes its contents readable. */
  finish(): Promise<void>;
  /** The same, and durable. */
  sync(): Promise<void>;
  discard(): Promise<void>;
}

/** The folder may have held someone's own files before it became ours. */
const PACK_NAME = /^[\da-f-]{36}\.pack$/;

/** No user's name begins with a dot. */
const RETIRE = `UPDATE datasets SET name = '.' || id WHERE name = ?`;

export class LocalDatasets {
  constructor(
    private readonly db: Database,
    private readonly folder: string,
  ) {}

  /** Removes the packs that no dataset refers to: what a crash cut short, and unpacked archives. */
  async tidy(): Promise<void> {
    const rows = await this.db.run<{ file: string }>([`SELECT DISTINCT part ->> '$.content.file' AS file FROM parts`]);
    const wanted = new Set(rows.map(({ file }) => file));
    await this.remove((await readdir(this.folder)).filter((file) => PACK_NAME.test(file) && !wanted.has(file)));
  }

  async list(): Promise<DatasetRecord[]> {
    const records: DatasetRecord[] = [];
    for (const { id, name, counts, removals, ...row } of await this.db.run<DatasetRow>(['SELECT * FROM datasets'])) {
      const rows = await this.db.run<{ place: number; part: string; removed_in: number | null }>([
        'SELECT place, part, removed_in FROM parts WHERE dataset = ? ORDER BY place',
        id,
      ]);
      const parts = rows.map(({ place, part, removed_in }): DatasetPart => {
        const { addedAt, ...input } = JSON.parse(part) as JobInput & { addedAt: number };
        return { ...withType(input, place), addedAt, removedIn: removed_in ?? undefined };
      });
      records.push({
        id,
        name,
        parts,
        partCount: row.part_count,
        removals,
        maxAge: row.max_age ?? undefined,
        counts: counts === null ? undefined : (JSON.parse(counts) as DatasetCounts),
        isRetired: name === `.${id}`,
      });
    }
    return records;
  }

  /** Takes the name from any dataset that has it. */
  async put({ id, name, parts, maxAge }: DatasetRecord, ...alongside: Statement[]): Promise<void> {
    await this.db.run(
      [RETIRE, name],
      ['INSERT INTO datasets (id, name, max_age) VALUES (?, ?, ?)', id, name, maxAge ?? null],
      ...(await addParts(id, parts)),
      ...alongside,
    );
  }

  async extend(id: string, parts: readonly DatasetPart[], ...alongside: Statement[]): Promise<void> {
    await this.db.run(...(parts.length > 0 ? await addParts(id, parts) : []), ...alongside);
  }

  async setMaxAge(id: string, maxAge: string | undefined): Promise<void> {
    await this.db.run(['UPDATE datasets SET max_age = ? WHERE id = ?', maxAge ?? null, id]);
  }

  /** Does nothing if the dataset has changed since. */
  async setCounts({ id, partCount, removals }: Required<DatasetPin>, counts: DatasetCounts): Promise<void> {
    const sql = 'UPDATE datasets SET counts = ? WHERE id = ? AND part_count = ? AND removals = ?';
    await this.db.run([sql, JSON.stringify(counts), id, partCount, removals]);
  }

  markRemoved(id: string, removal: number, indexes: readonly number[]): Promise<void> {
    const sql = 'UPDATE parts SET removed_in = ? WHERE dataset = ? AND place IN (SELECT value FROM json_each(?))';
    return this.db.remove(
      [sql, removal, id, JSON.stringify(indexes)],
      ['UPDATE datasets SET removals = ?, counts = NULL WHERE id = ?', removal, id],
    );
  }

  /** Forgets the parts that this removal and the earlier ones took. */
  purge(id: string, removal: number): Promise<void> {
    return this.db.remove(['DELETE FROM parts WHERE dataset = ? AND removed_in <= ?', id, removal]);
  }

  /** Takes, by index, where uploads lie now. */
  async move(id: string, moved: ReadonlyMap<number, ContentRef>): Promise<void> {
    const sql = `INSERT INTO parts (dataset, place, part) SELECT ?, value ->> 0, value -> 1 FROM json_each(CAST(? AS TEXT)) WHERE true
      ON CONFLICT DO UPDATE SET part = json_set(part, '$.content', json(excluded.part))`;
    await this.db.run([sql, id, await encodeJson([...moved])]);
  }

  /** Frees its name. Its `packs` are left for `remove`, unless the reserve is used up and only they can make the room. */
  async retire(name: string, packs: readonly string[]): Promise<void> {
    await this.db.remove([RETIRE, name]).catch(async (error: unknown) => {
      if (!isDiskError(error)) throw error;
      await this.remove(packs);
      await this.db.remove([RETIRE, name]);
    });
  }

  delete(id: string): Promise<void> {
    return this.db.remove(['DELETE FROM datasets WHERE id = ?', id]);
  }

  async pack(): Promise<Pack> {
    const file = `${randomUUID()}.pack`;
    const path = join(this.folder, file);
    const appender = await onDisk(() => Appender.open(path));
    const { ino } = await stat(path);
    return {
      file,
      add: (chunks) =>
        onDisk(async () => {
          const start = appender.length;
          for await (const chunk of chunks) await appender.append(chunk);
          return { file, start, length: appender.length - start };
        }),
      content: (ref) => contentAt(path, ino, ref),
      finish: () => onDisk(() => appender.flush().then(() => appender.close())),
      sync: () =>
        onDisk(async () => {
          await appender.sync();
          await appender.close();
          await syncFolder(this.folder);
        }),
      discard: () => appender.close().finally(() => this.remove([file])),
    };
  }

  async content(ref: ContentRef): Promise<Content> {
    const path = join(this.folder, ref.file);
    // If it has been lost, the scan finds it unreadable and says so.
    const stats = await stat(path).catch(() => undefined);
    return contentAt(path, stats?.ino ?? 0, ref);
  }

  /** Throws unless all of it is there. */
  async *read({ file, start, length }: ContentRef, signal?: AbortSignal): AsyncGenerator<Buffer> {
    if (length === 0) return;
    const range = { start, end: start + length - 1, highWaterMark: MiB, signal };
    const stream = createReadStream(join(this.folder, file), range);
    yield* stream;
    if (stream.bytesRead < length) throw new Error(`${file} has lost stored content`);
  }

  /** 0 for one that has gone. */
  async sizeOf(file: string): Promise<number> {
    return (await stat(join(this.folder, file)).catch(() => undefined))?.size ?? 0;
  }

  async remove(files: Iterable<string>): Promise<void> {
    for (const file of files) await rm(join(this.folder, file), { force: true });
  }
}

async function addParts(id: string, parts: readonly DatasetPart[]): Promise<Statement[]> {
  const json = await encodeJson(parts);
  const rows = `SELECT ?, value ->> 'index', json_remove(value, '$.type', '$.index') FROM json_each(CAST(? AS TEXT))`;
  return [
    [`INSERT INTO parts (dataset, place, part) ${rows}`, id, json],
    ['UPDATE datasets SET part_count = part_count + ?, counts = NULL WHERE id = ?', parts.length, id],
  ];
}
