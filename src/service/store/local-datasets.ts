/** Datasets in the data folder: their parts in the database, and their content in `datasets/`, one file a request. */
import { randomUUID } from 'node:crypto';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ServiceError } from '../../base/errors.js';
import type { Content } from '../../inputs/input.js';
import type { Statement } from '../../protocol/database.js';
import { Appender } from './appender.js';
import { contentAt } from './content-files.js';
import type { Database } from './database.js';
import { onDisk, syncFolder } from './disk.js';
import { withType, type ContentRef, type DatasetPin, type JobInput, type StoredInput } from './job-record.js';

/** After unpacking, as a scan's summary has them. */
export interface DatasetCounts {
  readonly inputs: number;
  readonly bytes: number;
}

/** Its parts and counts are stored as JSON, so changing them needs a migration. */
export interface DatasetRecord {
  /** Replacing a dataset gives it another. Under one id, parts are only ever added. */
  readonly id: string;
  readonly name: string;
  /** Its inputs as they were given: a `path`, an `s3` or `content`. */
  readonly parts: readonly JobInput[];
  /** Unless parts were added since they were last counted. */
  readonly counts?: DatasetCounts | undefined;
}

/** Contents that are written together. Unless a dataset refers to them, they last only until the next start. */
export interface Pack {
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

export class LocalDatasets {
  constructor(
    private readonly db: Database,
    private readonly folder: string,
  ) {}

  /** Removes the packs that no dataset refers to: uploads that a crash cut, and unpacked archives. */
  async tidy(): Promise<void> {
    const wanted = new Set((await this.list()).flatMap(({ parts }) => packsOf(parts.map(withType))));
    await this.remove((await readdir(this.folder)).filter((file) => PACK_NAME.test(file) && !wanted.has(file)));
  }

  async list(): Promise<DatasetRecord[]> {
    const rows = await this.db.run<{ id: string; name: string; counts: string | null }>(['SELECT * FROM datasets']);
    const records: DatasetRecord[] = [];
    for (const { id, name, counts } of rows) {
      const requests = await this.db.run<{ parts: string }>([
        'SELECT parts FROM dataset_parts WHERE dataset = ? ORDER BY first',
        id,
      ]);
      const parts = requests.flatMap((request) => JSON.parse(request.parts) as JobInput[]);
      records.push({ id, name, parts, counts: counts === null ? undefined : (JSON.parse(counts) as DatasetCounts) });
    }
    return records;
  }

  /** Takes the name from any dataset that has it. */
  async put({ id, name, parts }: DatasetRecord): Promise<void> {
    await this.db.run(
      ['DELETE FROM datasets WHERE name = ?', name],
      ['INSERT INTO datasets (id, name) VALUES (?, ?)', id, name],
      addParts(id, 0, parts),
    );
  }

  async extend({ id, partCount }: DatasetPin, parts: readonly JobInput[]): Promise<void> {
    await this.db.run(addParts(id, partCount, parts), ['UPDATE datasets SET counts = NULL WHERE id = ?', id]);
  }

  /** Does nothing if the dataset has grown since. */
  async setCounts({ id, partCount }: DatasetPin, counts: DatasetCounts): Promise<void> {
    const sql = `UPDATE datasets SET counts = ? WHERE id = ?
      AND NOT EXISTS (SELECT 1 FROM dataset_parts WHERE dataset = id AND first >= ? AND parts != '[]')`;
    await this.db.run([sql, JSON.stringify(counts), id, partCount]);
  }

  /** Its `packs` are left for `remove`, unless the reserve is used up and only they can make the room to delete it. */
  async delete(id: string, packs: readonly string[]): Promise<void> {
    const deleteRows = (): Promise<void> => this.db.remove(['DELETE FROM datasets WHERE id = ?', id]);
    await deleteRows().catch(async (error: unknown) => {
      if (!(error instanceof ServiceError && error.code === 'disk_error')) throw error;
      await this.remove(packs);
      await deleteRows();
    });
  }

  async pack(): Promise<Pack> {
    const file = `${randomUUID()}.pack`;
    const path = join(this.folder, file);
    const appender = await onDisk(() => Appender.open(path));
    const { ino } = await stat(path);
    return {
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

  /** The packs of a dataset that was replaced or deleted stay readable until this, or the next start. */
  async remove(files: Iterable<string>): Promise<void> {
    for (const file of files) await rm(join(this.folder, file), { force: true });
  }
}

function addParts(id: string, first: number, parts: readonly JobInput[]): Statement {
  return ['INSERT INTO dataset_parts VALUES (?, ?, ?)', id, first, JSON.stringify(parts)];
}

export function packsOf(parts: readonly StoredInput[]): string[] {
  return [...new Set(parts.flatMap((part) => (part.type === 'content' ? part.content.file : [])))];
}
