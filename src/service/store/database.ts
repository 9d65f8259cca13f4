/**
 * SQLite on a thread of its own, so that a commit waiting for the disk does not hold up HTTP. It is no
 * pool: transactions must keep their order, and a thread that took the place of a lost one would not hold the lock.
 */
import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { withMovableCopies } from '../../base/buffers.js';
import { bundleOf } from '../../base/bundles.js';
import { ServiceError } from '../../base/errors.js';
import type { DatabaseReply, DatabaseRequest, Statement } from '../../protocol/database.js';
import { asDiskError } from './disk.js';

export class Database {
  /** They come in the order of the requests, and end with the thread. */
  private readonly replies: AsyncIterator<DatabaseReply[], undefined>;
  private readonly exited: Promise<unknown>;
  /** Requests keep their order while a long value is being copied. */
  private readonly inTurn = pLimit(1);

  private constructor(private readonly thread: Worker) {
    this.replies = on(thread, 'message', { close: ['exit'] });
    this.exited = new Promise((resolve) => thread.on('exit', resolve));
  }

  /** Takes the file's lock, and brings its schema up to date. */
  static async open(path: string): Promise<Database> {
    const database = new Database(new Worker(bundleOf('database.cjs'), { workerData: path }));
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
    return (await this.ask('transaction', statements)) as Row[];
  }

  /** The same for statements that give room back, which work on a full disk too. */
  async remove(...statements: Statement[]): Promise<void> {
    await this.ask('removal', statements);
  }

  async close(): Promise<void> {
    await this.inTurn(() => this.thread.postMessage({ type: 'close' } satisfies DatabaseRequest));
    await this.exited;
  }

  private ask(type: 'transaction' | 'removal', asked: readonly Statement[]): Promise<unknown[]> {
    return new Promise((resolve, reject) => {
      this.inTurn(async () => {
        const moved: ArrayBuffer[] = [];
        const statements = await Promise.all(asked.map((statement) => withMovableCopies(statement, moved)));
        this.thread.postMessage({ type, statements } satisfies DatabaseRequest, moved);
        resolve(this.nextReply());
      }).catch(reject);
    });
  }

  private async nextReply(): Promise<unknown[]> {
    const reply = (await this.replies.next()).value?.[0];
    if (!reply) throw new ServiceError('unavailable', 'The store is closed.');
    if (reply.type === 'rows') return reply.rows;
    throw asDiskError(Object.assign(new Error(reply.message), { code: reply.code }));
  }
}
