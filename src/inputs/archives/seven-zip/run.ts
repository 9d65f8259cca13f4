/** One command of 7-Zip, on a thread of its own. If it fails, hangs or runs out of memory, only its own input is a skip. */
import { Worker } from 'node:worker_threads';
import { Condition } from '../../../base/condition.js';
import { KiB, MiB } from '../../../base/limits.js';
import type { FromSevenZip, SevenZipChannel, ToSevenZip } from '../../../protocol/seven-zip.js';
import type { Skip } from '../../../protocol/skip.js';
import type { Chunks } from '../../reader.js';
import { BAD_CHECKSUM, CORRUPT, CUT_SHORT } from '../archive.js';
import type { Budget } from '../budget.js';

export type Fault = [code: Skip['code'], message: string];

const CHANNEL_BYTES = MiB;
/** What a command counts as in the budget, since even one that makes nothing takes some milliseconds. */
const COMMAND_COST = 64 * KiB;
/** How long 7-Zip may work without reading or writing. */
const PATIENCE_MS = 60_000;
const IDLE_MS = 5000;
const MAX_IDLE_THREADS = 4;
const GAVE_UP: Fault = ['limit', 'Its decoder ran out of memory or time.'];
/** By what 7-Zip says. It is not passed on, since it may quote the archive. */
const FAULTS: readonly (readonly [RegExp, Fault])[] = [
  [/Wrong password/, ['encrypted', 'It is encrypted.']],
  [/Unsupported/, ['unsupported', 'It is packed with a method or setting that is not supported.']],
  [/allocate|memory/i, GAVE_UP],
  [/Unexpected end/, ['damaged', CUT_SHORT]],
  [/CRC Failed/, ['damaged', BAD_CHECKSUM]],
  [/data after the end/, ['damaged', 'Other bytes follow its end.']],
];

const idle = new Map<SevenZipThread, NodeJS.Timeout>();

class SevenZipThread {
  readonly channel: SevenZipChannel = {
    bytes: new Uint8Array(new SharedArrayBuffer(CHANNEL_BYTES)),
    answer: new Int32Array(new SharedArrayBuffer(4)),
  };
  readonly worker = new Worker(new URL('./main.js', import.meta.url), { workerData: this.channel });
  /** 7-Zip waits after each message, so there is never a second. */
  private message: FromSevenZip | undefined;
  private isLost = false;
  private readonly changes = new Condition();

  constructor() {
    this.worker.on('message', (message: FromSevenZip) => {
      this.message = message;
      this.changes.notify();
    });
    this.worker.on('error', () => this.end());
    this.worker.on('exit', () => this.end());
  }

  /** Nothing once the thread is lost. */
  async next(): Promise<FromSevenZip | undefined> {
    const timer = setTimeout(() => this.end(), PATIENCE_MS);
    await this.changes.until(() => this.isLost || this.message !== undefined);
    clearTimeout(timer);
    const { message } = this;
    this.message = undefined;
    return message;
  }

  reply(length: number): void {
    Atomics.store(this.channel.answer, 0, length);
    Atomics.notify(this.channel.answer, 0);
  }

  end(): void {
    this.isLost = true;
    idle.delete(this);
    void this.worker.terminate();
    this.changes.notify();
  }
}

/** Whoever makes one closes it, since a `Reader` that is dropped does not end its chunks. */
export class SevenZipRun {
  /** Known once the output has ended. */
  fault: Fault | undefined;
  private thread: SevenZipThread | undefined;

  constructor(
    private readonly args: readonly string[],
    private readonly budget: Budget,
    /** The file at `ARCHIVE_PATH`, or what gives up to `length` bytes of the standard input. */
    private readonly input: Buffer | ((length: number) => Promise<Buffer>),
  ) {}

  async *output(): Chunks<void> {
    const { args, budget, input } = this;
    await budget.spend(COMMAND_COST);
    if (!budget.isSpent) {
      const thread = (this.thread = takeThread());
      thread.worker.postMessage({ args, file: typeof input === 'function' ? undefined : input } satisfies ToSevenZip);
      yield* this.serve(thread);
    }
    // An archive reports no damage once its budget is spent, but it does scan the raw bytes.
    if (budget.isSpent) this.fault = ['damaged', CUT_SHORT];
  }

  close(): void {
    this.thread?.end();
  }

  private async *serve(thread: SevenZipThread): Chunks<void> {
    const { budget, input } = this;
    const shared = thread.channel.bytes;
    let copy = Buffer.alloc(0);
    while (!budget.isSpent) {
      const message = await thread.next();
      if (!message) return void (this.fault = GAVE_UP);
      if (message.type === 'exit') {
        if (!message.isSuccess)
          this.fault = FAULTS.find(([words]) => words.test(message.errors))?.[1] ?? ['damaged', CORRUPT];
        if (idle.size >= MAX_IDLE_THREADS) return;
        this.thread = undefined;
        return void idle.set(thread, setTimeout(() => thread.end(), IDLE_MS).unref());
      }
      if (message.type === 'read') {
        thread.reply(typeof input === 'function' ? (await input(message.length)).copy(shared) : 0);
        continue;
      }
      // With a copy, 7-Zip can go on while these bytes are unpacked further.
      if (copy.length < message.length) copy = Buffer.allocUnsafe(message.length);
      copy.set(shared.subarray(0, message.length));
      thread.reply(message.length);
      yield copy.subarray(0, await budget.spend(message.length));
    }
  }
}

function takeThread(): SevenZipThread {
  for (const [thread, timer] of idle) {
    clearTimeout(timer);
    idle.delete(thread);
    return thread;
  }
  return new SevenZipThread();
}
