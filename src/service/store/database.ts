/** SQLite on a thread of its own, so that a commit waiting for the disk does not hold up HTTP. */
import { Worker } from 'node:worker_threads';
import { ServiceError } from '../../base/errors.js';
import type { Reply, Statement } from './database-thread.js';
import { asDiskError } from './disk.js';

export class Database {
  private readonly waiting: { resolve: (rows: unknown[]) => void; reject: (error: unknown) => void }[] = [];
  private readonly exited: Promise<void>;
  private failure: Error | undefined;

  private constructor(private readonly thread: Worker) {
    thread.on('message', (reply: Reply) => {
      const { resolve, reject } = this.waiting.shift()!;
      if ('rows' in reply) resolve(reply.rows);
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
    this.thread.postMessage(statements);
    return (await this.nextReply()) as Row[];
  }

  async close(): Promise<void> {
    this.thread.postMessage('close');
    await this.exited;
  }

  private nextReply(): Promise<unknown[]> {
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }
}
