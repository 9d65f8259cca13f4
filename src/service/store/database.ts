/**
 * SQLite on a thread of its own, so that a commit waiting for the disk does not hold up HTTP. It is no
 * pool: transactions must keep their order, and a thread that took the place of a lost one would not hold the lock.
 */
import { Worker } from 'node:worker_threads';
import { ServiceError } from '../../base/errors.js';
import type { DatabaseReply, DatabaseRequest, Statement } from '../../protocol/database.js';
import { asDiskError } from './disk.js';

export class Database {
  private readonly waiting: { resolve: (rows: unknown[]) => void; reject: (error: unknown) => void }[] = [];
  private readonly exited: Promise<void>;
  private failure: Error | undefined;

  private constructor(private readonly thread: Worker) {
    thread.on('message', (reply: DatabaseReply) => {
      const { resolve, reject } = this.waiting.shift()!;
      if (reply.type === 'rows') resolve(reply.rows);
      else reject(asDiskError(Object.assign(new Error(reply.message), { code: reply.code })));
    });
    thread.on('error', (error) => (this.failure = error));
    this.exited = new Promise((resolve) => {
      thread.on('exit', () => {
        this.failure ??= new ServiceError('unavailable', 'The store is closed.');
        for (const { reject } of this.waiting.splice(0)) reject(this.failure);
        resolve();
      });
    });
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
    if (this.failure) throw this.failure;
    this.thread.postMessage({ type: 'transaction', statements } satisfies DatabaseRequest);
    return (await this.nextReply()) as Row[];
  }

  async close(): Promise<void> {
    this.thread.postMessage({ type: 'close' } satisfies DatabaseRequest);
    await this.exited;
  }

  private nextReply(): Promise<unknown[]> {
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }
}
