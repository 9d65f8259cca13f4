/**
 * SQLite on a thread of its own, so that a commit waiting for the disk does not hold up HTTP. It is no
 * pool: transactions must keep their order, and a thread that took the place of a lost one would not hold the lock.
 */
import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { ServiceError } from '../../base/errors.js';
import type { DatabaseReply, DatabaseRequest, Statement } from '../../protocol/database.js';
import { asDiskError } from './disk.js';

export class Database {
  /** They come in the order of the requests, and end with the thread. */
  private readonly replies: AsyncIterator<DatabaseReply[], undefined>;
  private readonly exited: Promise<unknown>;

  private constructor(private readonly thread: Worker) {
    this.replies = on(thread, 'message', { close: ['exit'] });
    this.exited = new Promise((resolve) => thread.on('exit', resolve));
  }

  /** Takes the file's lock, and brings its schema up to date. */
  static async open(path: string): Promise<Database> {
    const database = new Database(new Worker(new URL('./database-thread.js', import.meta.url), { workerData: path }));
    try {
      await database.nextReply();
      return database;
    } catch (error) {
      await database.close();
      if ((error as NodeJS.ErrnoException).code !== 'SQLITE_BUSY') throw error;
      throw new Error('another hitstream service is using it', { cause: error });
    }
  }

  /** Runs the statements as one transaction, and gives the rows of the last. */
  async run<Row = never>(...statements: Statement[]): Promise<Row[]> {
    this.thread.postMessage({ type: 'transaction', statements } satisfies DatabaseRequest);
    return (await this.nextReply()) as Row[];
  }

  /** The same for statements that give room back, which work on a full disk too. */
  async remove(...statements: Statement[]): Promise<void> {
    this.thread.postMessage({ type: 'removal', statements } satisfies DatabaseRequest);
    await this.nextReply();
  }

  async close(): Promise<void> {
    this.thread.postMessage({ type: 'close' } satisfies DatabaseRequest);
    await this.exited;
  }

  private async nextReply(): Promise<unknown[]> {
    const reply = (await this.replies.next()).value?.[0];
    if (!reply) throw new ServiceError('unavailable', 'The store is closed.');
    if (reply.type === 'rows') return reply.rows;
    throw asDiskError(Object.assign(new Error(reply.message), { code: reply.code }));
  }
}
