/**
 * A job's events: one file of NDJSON, of which the `commits` table says how much counts. A file rather than rows,
 * because removing gigabytes of hits is then quick, gives the space back, and works on a full disk.
 */
import { open } from 'node:fs/promises';
import { free } from '../../base/buffers.js';
import { MiB } from '../../base/limits.js';
import type { Statement } from '../../protocol/database.js';
import type { Summary } from '../../protocol/summary.js';
import { Appender } from './appender.js';
import type { Database } from './database.js';
import { onDisk } from './disk.js';
import { firstSeqOf, lastSeqOf, linesBetween } from './event-lines.js';
import { isPast, progressOf, type Checkpoint } from './job-record.js';
import type { ResultWriter } from './store.js';

interface Commit {
  input: number;
  position: number;
  seq: number;
  log_bytes: number;
}

/** Each read or write costs the HTTP thread a trip to the thread pool, so they are large. */
const IO_BYTES = 2 * MiB;
const NO_COMMIT: Commit = { input: -1, position: 0, seq: 0, log_bytes: 0 };

export interface EventLog {
  readonly db: Database;
  readonly id: string;
  readonly path: string;
}

/** The latest commit that does not go past `seq`. */
export async function lastCommit({ db, id }: EventLog, seq = Number.MAX_SAFE_INTEGER): Promise<Commit> {
  const sql = 'SELECT * FROM commits WHERE job = ? AND seq <= ? ORDER BY input DESC, position DESC LIMIT 1';
  return (await db.run<Commit>([sql, id, seq]))[0] ?? NO_COMMIT;
}

export class LogWriter implements ResultWriter {
  seq = 0;
  private last = NO_COMMIT;

  private constructor(
    private readonly log: EventLog,
    private readonly file: Appender,
    private readonly end: (summary: Summary, commit: Statement) => Promise<void>,
  ) {}

  static async open(log: EventLog, end: LogWriter['end']): Promise<LogWriter> {
    const writer = new LogWriter(log, await Appender.open(log.path, { writeBytes: IO_BYTES, onWritten: free }), end);
    try {
      writer.last = await lastCommit(log);
      await writer.rewind();
      return writer;
    } catch (error) {
      await writer.close();
      throw error;
    }
  }

  committed(): AsyncIterable<Buffer> {
    return readEvents(this.log, 0);
  }

  async stage(lines: Buffer): Promise<void> {
    if (firstSeqOf(lines) !== this.seq + 1) throw new Error(`Event ${firstSeqOf(lines)} does not follow ${this.seq}`);
    this.seq = lastSeqOf(lines);
    await onDisk(() => this.file.append(lines));
  }

  async commit(checkpoint: Checkpoint): Promise<void> {
    const { db, id } = this.log;
    const { ordinal: input, position } = checkpoint.place;
    if (!isPast(checkpoint.place, { ordinal: this.last.input, position: this.last.position }))
      return onDisk(() => this.rewind());
    const commit = await this.sync(input, position);
    await db.run(
      this.insertion(commit),
      ['INSERT OR REPLACE INTO checkpoints VALUES (?, ?)', id, JSON.stringify(checkpoint)],
      ['UPDATE jobs SET progress = ? WHERE id = ?', JSON.stringify(progressOf(checkpoint.totals)), id],
    );
    this.last = commit;
  }

  async finish(summary: Summary): Promise<void> {
    // A place after every input.
    await this.end(summary, this.insertion(await this.sync(Number.MAX_SAFE_INTEGER, 0)));
  }

  close(): Promise<void> {
    return this.file.close();
  }

  /** The events reach the disk before the row that publishes them. */
  private async sync(input: number, position: number): Promise<Commit> {
    if (this.seq > this.last.seq) await onDisk(() => this.file.sync());
    return { input, position, seq: this.seq, log_bytes: this.file.length };
  }

  private insertion({ input, position, seq, log_bytes }: Commit): Statement {
    return ['INSERT INTO commits VALUES (?, ?, ?, ?, ?)', this.log.id, input, position, seq, log_bytes];
  }

  private async rewind(): Promise<void> {
    await this.file.truncate(this.last.log_bytes);
    this.seq = this.last.seq;
  }
}

export async function* readEvents(log: EventLog, after: number): AsyncGenerator<Buffer> {
  const to = await lastCommit(log);
  if (to.seq <= after) return;
  const file = await open(log.path);
  try {
    // Each read begins with a line, so that none has to be put together.
    for (let at = (await lastCommit(log, after)).log_bytes, size = IO_BYTES; at < to.log_bytes;) {
      const buffer = Buffer.allocUnsafe(Math.min(size, to.log_bytes - at));
      const { bytesRead } = await file.read(buffer, 0, buffer.length, at);
      const lines = buffer.subarray(0, buffer.subarray(0, bytesRead).lastIndexOf('\n') + 1);
      if (lines.length === 0 && bytesRead < size) throw new Error(`${log.path} has lost committed events`);
      size = lines.length === 0 ? 2 * size : IO_BYTES;
      at += lines.length;
      if (lines.length > 0 && lastSeqOf(lines) > after) yield linesBetween(lines, after);
    }
  } finally {
    await file.close();
  }
}
