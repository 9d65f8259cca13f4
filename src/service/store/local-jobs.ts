/** Jobs in the data folder: their state in the database, and their content and events in `jobs/ID/`. */
import { randomUUID } from 'node:crypto';
import { readdir, rm, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeJson, encodeJson } from '../../base/long-json.js';
import type { Content } from '../../inputs/input.js';
import type { Statement } from '../../protocol/database.js';
import type { Summary } from '../../protocol/summary.js';
import type { StoredSource } from '../../rules/source.js';
import { ContentWriter, openContent } from './content-files.js';
import type { Database } from './database.js';
import { FILE_MODE, onDisk, syncFolder } from './disk.js';
import { lastCommit, LogWriter, readEvents, type EventLog } from './event-log.js';
import {
  headingOf,
  JOB_ID,
  progressOf,
  type Checkpoint,
  type ContentRef,
  type JobFilter,
  type JobHeading,
  type JobInput,
  type JobRecord,
  type JobSpec,
} from './job-record.js';
import { DROP_UNUSED_SOURCES, keepSource } from './local-rule-sets.js';
import type { JobDraft, ResultWriter } from './store.js';

interface JobRow {
  id: string;
  heading: string;
  progress: string;
  ended_at: number | null;
  summary: string | null;
  seq: number | null;
}

type Heading = JobHeading & Pick<JobRecord, 'isDeleted'>;

const ACCEPTED = `SELECT *, (SELECT seq FROM commits WHERE job = id ORDER BY input DESC, position DESC LIMIT 1) AS seq
  FROM jobs WHERE heading IS NOT NULL`;

const HAS_LABELS = `NOT EXISTS (SELECT 1 FROM json_each(?) AS wanted WHERE NOT EXISTS (
  SELECT 1 FROM json_each(heading, '$.labels') AS own
  WHERE own.key = wanted.value ->> 0 AND own.value = coalesce(wanted.value ->> 1, own.value)))`;
const IS_KEPT = "heading IS NOT NULL AND heading ->> 'isDeleted' IS NULL";

/** Only the service that runs the unfinished jobs knows their states. */
export interface LocalFilter extends JobFilter {
  readonly among?: { readonly unfinished: readonly string[]; readonly withEnded: boolean } | undefined;
}

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true });

export class LocalJobs {
  constructor(
    private readonly db: Database,
    private readonly folder: string,
  ) {}

  /** Removes what a crash left behind: jobs that were still arriving, and files that were about to go. */
  async tidy(): Promise<void> {
    const rows = await this.db.run<Pick<JobRow, 'id' | 'ended_at'>>([`SELECT id, ended_at FROM jobs WHERE ${IS_KEPT}`]);
    const endings = new Map(rows.map((row) => [row.id, row.ended_at]));
    for (const id of await readdir(this.folder)) {
      // The folder may have held someone's own files before it became ours.
      if (!JOB_ID.test(id)) continue;
      if (!endings.has(id)) await remove(join(this.folder, id));
      else if (endings.get(id) !== null) await remove(this.contentFolder(id));
    }
    await this.db.remove([`DELETE FROM jobs WHERE NOT (${IS_KEPT})`], DROP_UNUSED_SOURCES);
  }

  /** Pins the rules: a source, or what a name stands for now. Gives nothing if there is no such name. */
  async draft(rules: string | StoredSource): Promise<JobDraft | undefined> {
    const id = randomUUID();
    const pin: Statement[] =
      typeof rules === 'string'
        ? [['INSERT INTO specs (job, source) SELECT ?, source FROM rule_sets WHERE name = ?', id, rules]]
        : [keepSource(rules), ['INSERT INTO specs (job, source) VALUES (?, ?)', id, rules.key]];
    const pinned = await this.db.run(['INSERT INTO jobs (id) VALUES (?)', id], ...pin, [
      'SELECT job FROM specs WHERE job = ?',
      id,
    ]);
    if (pinned.length === 0) {
      await this.delete(id);
      return undefined;
    }
    const content = await onDisk(() => ContentWriter.open(this.contentFolder(id))).catch(async (error: unknown) => {
      await this.delete(id);
      throw error;
    });
    return {
      addContent: (chunks) => onDisk(() => content.add(chunks)),
      accept: (spec) => onDisk(() => this.accept(id, spec, content)),
      discard: async () => {
        await content.close();
        await this.delete(id);
      },
    };
  }

  async get(id: string): Promise<JobRecord | undefined> {
    return (await this.select([`${ACCEPTED} AND id = ?`, id]))[0];
  }

  async withReceipt(key: string): Promise<JobRecord | undefined> {
    return (await this.select([`${ACCEPTED} AND heading ->> '$.receipt.key' = ?`, key]))[0];
  }

  /** Newest first. */
  list(offset: number, limit: number, { owner, labels, among }: LocalFilter = {}): Promise<JobRecord[]> {
    const tests: Statement[] = [[`${ACCEPTED} AND ${IS_KEPT}`]];
    if (owner !== undefined) tests.push(["heading ->> 'owner' = ?", owner]);
    if (labels) tests.push([HAS_LABELS, JSON.stringify(labels)]);
    if (among) {
      const sql = 'iif(ended_at IS NULL, id IN (SELECT value FROM json_each(?)), ?)';
      tests.push([sql, JSON.stringify(among.unfinished), Number(among.withEnded)]);
    }
    const sql = `${tests.map(([test]) => test).join(' AND ')} ORDER BY number DESC LIMIT ? OFFSET ?`;
    return this.select([sql, ...tests.flatMap(([, ...values]) => values), limit, offset]);
  }

  unfinished(): Promise<JobRecord[]> {
    return this.select([`${ACCEPTED} AND ended_at IS NULL ORDER BY number`]);
  }

  async countEnded(): Promise<number> {
    const [row] = await this.db.run<{ count: number }>(['SELECT count(ended_at) AS count FROM jobs']);
    return row!.count;
  }

  async endedBefore(time: number): Promise<string[]> {
    const rows = await this.db.run<{ id: string }>(['SELECT id FROM jobs WHERE ended_at < ?', time]);
    return rows.map(({ id }) => id);
  }

  /** Only for an unfinished job, as `checkpoint` is. */
  async spec(id: string): Promise<{ spec: JobSpec; rulesKey: string }> {
    const sql = 'SELECT CAST(spec AS BLOB) AS spec, source FROM specs WHERE job = ?';
    const [row] = await this.db.run<{ spec: ArrayBuffer; source: string }>([sql, id]);
    if (!row) throw new Error(`Job ${id} has ended`);
    return { spec: await decodeJson(Buffer.from(row.spec)), rulesKey: row.source };
  }

  /** The datasets among an unfinished job's inputs. */
  async datasetsOf(id: string): Promise<JobInput[]> {
    const sql = `SELECT value FROM specs, json_each(spec, '$.inputs') WHERE job = ? AND value -> 'dataset' IS NOT NULL`;
    return (await this.db.run<{ value: string }>([sql, id])).map(({ value }) => JSON.parse(value) as JobInput);
  }

  async checkpoint(id: string): Promise<Checkpoint | undefined> {
    const [row] = await this.db.run<{ checkpoint: string }>(['SELECT checkpoint FROM checkpoints WHERE job = ?', id]);
    return row && (JSON.parse(row.checkpoint) as Checkpoint);
  }

  content(id: string, ref: ContentRef): Promise<Content> {
    return openContent(this.contentFolder(id), ref);
  }

  /** One at a time for a job. It continues from the last commit. */
  writer(id: string): Promise<ResultWriter> {
    return onDisk(() => LogWriter.open(this.logOf(id), (summary, commit) => this.conclude(id, summary, commit)));
  }

  /** Ends a job at its last commit and removes its content. Does nothing to one that has ended. */
  async end(id: string, summary: Summary): Promise<void> {
    const log = this.logOf(id);
    // First, since on a full disk this makes the room for the summary. If the log is damaged, reading it says so.
    const { log_bytes } = await lastCommit(log);
    await truncate(log.path, log_bytes).catch(() => undefined);
    await this.conclude(id, summary);
  }

  /** The events committed so far whose `seq` is above `after`, as whole lines. Their `seq` has no gaps. */
  events(id: string, after: number): AsyncIterable<Buffer> {
    return readEvents(this.logOf(id), after);
  }

  /** Marks it as deleted, and frees its receipt's key. Its events can be read until `delete`, or the next start. */
  hide(id: string): Promise<void> {
    const patch = JSON.stringify({ isDeleted: true, receipt: null });
    return this.db.remove(['UPDATE jobs SET heading = json_patch(heading, ?) WHERE id = ?', patch, id]);
  }

  async delete(id: string): Promise<void> {
    const deleteRows = (): Promise<void> => this.db.remove(['DELETE FROM jobs WHERE id = ?', id], DROP_UNUSED_SOURCES);
    // The rows go first, so that no job is seen without its files. But a full disk may need the files' room for that.
    const isDeleted = await deleteRows().then(
      () => true,
      () => false,
    );
    await remove(join(this.folder, id));
    if (!isDeleted) await deleteRows();
  }

  private async accept(id: string, spec: JobSpec, content: ContentWriter): Promise<JobRecord> {
    const specJson = await encodeJson(spec);
    await content.sync();
    await content.close();
    await writeFile(this.logOf(id).path, '', { mode: FILE_MODE });
    await Promise.all([syncFolder(join(this.folder, id)), syncFolder(this.folder)]);
    const heading = headingOf(spec);
    const progress = { inputs: 0, bytes: 0, hits: 0 };
    await this.db.run(
      ['UPDATE specs SET spec = CAST(? AS TEXT) WHERE job = ?', specJson, id],
      ['UPDATE jobs SET heading = ?, progress = ? WHERE id = ?', JSON.stringify(heading), JSON.stringify(progress), id],
    );
    return { id, ...heading, progress, seq: 0 };
  }

  private async conclude(id: string, summary: Summary, ...commit: Statement[]): Promise<void> {
    const sql = 'UPDATE jobs SET ended_at = ?, summary = ?, progress = ? WHERE id = ? AND ended_at IS NULL';
    await this.db.run(
      ...commit,
      [sql, Date.now(), JSON.stringify(summary), JSON.stringify(progressOf(summary)), id],
      ['DELETE FROM specs WHERE job = ?', id],
      DROP_UNUSED_SOURCES,
    );
    await remove(this.contentFolder(id));
  }

  private async select(statement: Statement): Promise<JobRecord[]> {
    return (await this.db.run<JobRow>(statement)).map((row) => ({
      id: row.id,
      ...(JSON.parse(row.heading) as Heading),
      progress: JSON.parse(row.progress) as JobRecord['progress'],
      seq: row.seq ?? 0,
      ...(row.summary !== null && { endedAt: row.ended_at!, summary: JSON.parse(row.summary) as Summary }),
    }));
  }

  private contentFolder(id: string): string {
    return join(this.folder, id, 'content');
  }

  private logOf(id: string): EventLog {
    return { db: this.db, id, path: join(this.folder, id, 'events.ndjson') };
  }
}
