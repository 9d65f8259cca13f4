/** One command of 7-Zip, on a thread of its own. If it fails, hangs or runs out of memory, only its own input is a skip. */
import { Worker } from 'node:worker_threads';
import { copyShared } from '../../../base/buffers.js';
import { bundleOf } from '../../../base/bundles.js';
import { Condition } from '../../../base/condition.js';
import { KiB } from '../../../base/limits.js';
import type { FromSevenZip, SevenZipChannel, ToSevenZip } from '../../../protocol/seven-zip.js';
import type { Skip } from '../../../protocol/skip.js';
import { BLOCK_BYTES } from '../../../protocol/source.js';
import type { Chunks } from '../../reader.js';
import { BAD_CHECKSUM, CORRUPT, CUT_SHORT } from '../archive.js';
import type { Budget } from '../budget.js';

export type Fault = [code: Skip['code'], message: string];

const INPUT_BYTES = 512 * KiB;
const OUTPUT_COUNT = 3;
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
    input: new Uint8Array(new SharedArrayBuffer(INPUT_BYTES)),
    answer: new Int32Array(new SharedArrayBuffer(4)),
    // One of this size goes to the spool as it is.
    outputs: Array.from({ length: OUTPUT_COUNT }, () => new Uint8Array(new SharedArrayBuffer(BLOCK_BYTES))),
    outputsInUse: new Int32Array(new SharedArrayBuffer(4)),
  };
  readonly worker = new Worker(bundleOf('seven-zip.cjs'), { workerData: this.channel });
  private readonly messages: FromSevenZip[] = [];
  private isLost = false;
  private readonly changes = new Condition();

  constructor() {
    this.worker.on('message', (message: FromSevenZip) => {
      this.messages.push(message);
      this.changes.notify();
    });
    this.worker.on('error', () => this.end());
    this.worker.on('exit', () => this.end());
  }

  /** Nothing once the thread is lost. */
  async next(): Promise<FromSevenZip | undefined> {
    const timer = setTimeout(() => this.end(), PATIENCE_MS);
    await this.changes.until(() => this.isLost || this.messages.length > 0);
    clearTimeout(timer);
    return this.messages.shift();
  }

  reply(bytes: Uint8Array): void {
    const { input, answer } = this.channel;
    Atomics.store(answer, 0, copyShared(bytes, input));
    Atomics.notify(answer, 0);
  }

  /** Lets 7-Zip fill the oldest output again. */
  freeOutput(): void {
    Atomics.sub(this.channel.outputsInUse, 0, 1);
    Atomics.notify(this.channel.outputsInUse, 0);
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
    private readonly readsAhead = false,
  ) {}

  async *output(): Chunks<void> {
    const { args, budget, input, readsAhead } = this;
    await budget.spend(COMMAND_COST);
    if (!budget.isSpent) {
      const thread = (this.thread = takeThread());
      const file = typeof input === 'function' ? undefined : input;
      thread.worker.postMessage({ args, file, readsAhead } satisfies ToSevenZip);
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
        thread.reply(typeof input === 'function' ? await input(INPUT_BYTES) : Buffer.alloc(0));
        continue;
      }
      const { output, start, end } = message;
      yield Buffer.from(thread.channel.outputs[output]!.buffer, start, await budget.spend(end - start));
      if (end === BLOCK_BYTES) thread.freeOutput();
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
