/** Unpacks one top-level input. It waits for bytes and spool blocks asynchronously, so one thread serves many. */
import { writevSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { totalLength } from '../../base/buffers.js';
import { Condition } from '../../base/condition.js';
import { ServiceError } from '../../base/errors.js';
import { KiB } from '../../base/limits.js';
import { placeInSpool, readSource, UnreadableError } from '../../protocol/source.js';
import type { FromExtractor, ToExtractor, UnpackTask, Window } from '../../protocol/unpacking.js';
import { Reader, type Chunks } from '../reader.js';
import { throwSpoolError } from '../spool/spool.js';
import { Budget } from './budget.js';
import { unpack, type Extraction } from './extract.js';
import { Output, type UnpackChannel } from './output.js';

const READ_BYTES = 512 * KiB;
const TURN_MS = 10;
/** How long unpacked bytes wait for more of an upload before they are handed over anyway. */
const PATIENCE_MS = 25;

export class Extractor implements Extraction, UnpackChannel {
  readonly output: Output;
  readonly budget: Budget;
  private window: Window;
  private position = 0;
  private readonly blocks: number[] = [];
  private exclusion: boolean | undefined;
  private isCancelled = false;
  private isUnreadable = false;
  private turnEnd = performance.now() + TURN_MS;
  private readonly changes = new Condition();

  constructor(
    readonly task: UnpackTask,
    readonly send: (message: FromExtractor) => void,
  ) {
    this.window = task.window;
    this.output = new Output(this);
    const onSpent = (message: string): void => this.output.skip({ input: task.name, code: 'limit', message });
    this.budget = new Budget(task.limits, (wanted) => this.lengthOnceAt(wanted), onSpent);
  }

  async run(): Promise<void> {
    await unpack(this, this.task.name, this.task.format, new Reader(this.read()), 0, this.task.isScanned);
    await this.output.finish();
  }

  receive(message: ToExtractor): void {
    if (message.type === 'blocks') this.blocks.push(...message.positions);
    else if (message.type === 'window') this.window = message.window;
    else if (message.type === 'exclusion') this.exclusion = message.isExcluded;
    else this.isCancelled = true;
    this.changes.notify();
  }

  isCutOff(): boolean {
    return this.isUnreadable || this.budget.isSpent;
  }

  hasArrived(): boolean {
    return this.window.ended;
  }

  async isExcluded(name: string): Promise<boolean> {
    if (!this.task.hasExclusions) return false;
    this.exclusion = undefined;
    this.send({ type: 'isExcluded', name });
    await this.until(() => this.exclusion !== undefined);
    return this.exclusion!;
  }

  async giveWay(): Promise<void> {
    if (performance.now() < this.turnEnd) return;
    await nextTurn();
    this.turnEnd = performance.now() + TURN_MS;
    await this.until(() => true);
  }

  async store(...chunks: Buffer[]): Promise<number> {
    const { spoolFds } = this.task;
    await this.until(() => this.blocks.length > 0);
    const position = this.blocks.shift()!;
    const { file, offset } = placeInSpool(position, spoolFds.length);
    let written = 0;
    try {
      written = writevSync(spoolFds[file]!, chunks, offset);
    } catch (error) {
      throwSpoolError(error);
    }
    if (written < totalLength(chunks)) throwSpoolError({ code: 'ENOSPC' });
    return position;
  }

  private async lengthOnceAt(wanted: number): Promise<number> {
    if (this.window.length < wanted && !this.window.ended) await this.fetchWindow(wanted);
    return this.window.length;
  }

  private async *read(): Chunks<void> {
    let buffer = Buffer.alloc(0);
    while (!(this.window.ended && this.position === this.window.length)) {
      if (this.position === this.window.end) await this.fetchWindow(this.position + 1);
      const length = Math.min(READ_BYTES, this.window.end - this.position);
      if (buffer.length < length) buffer = Buffer.allocUnsafe(length);
      try {
        readSource(this.window.source, this.task.spoolFds, this.position, buffer.subarray(0, length));
      } catch (error) {
        if (!(error instanceof UnreadableError)) throw error;
        this.isUnreadable = true;
        this.output.skip({ input: this.task.name, code: 'unreadable', message: error.message });
        return;
      }
      this.position += length;
      yield buffer.subarray(0, length);
    }
  }

  private async fetchWindow(length: number): Promise<void> {
    const old = this.window;
    this.send({ type: 'need', start: this.position, length });
    let isOverdue = false;
    const timer = setTimeout(() => {
      isOverdue = true;
      this.changes.notify();
    }, PATIENCE_MS);
    await this.until(() => this.window !== old || isOverdue).finally(() => clearTimeout(timer));
    if (this.window === old) await this.output.flush();
    await this.until(() => this.window !== old);
  }

  private async until(isMet: () => boolean): Promise<void> {
    await this.changes.until(() => this.isCancelled || isMet());
    if (this.isCancelled) throw new ServiceError('cancelled', 'Unpacking was cancelled.');
  }
}
