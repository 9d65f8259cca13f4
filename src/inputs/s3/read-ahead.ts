/**
 * Fetches objects in order, as ranges in memory, with many requests in flight: across small objects, and within a
 * large one. A range is read at the network's pace whatever the scan does, so a silent connection is a stalled one.
 */
import { setMaxListeners } from 'node:events';
import { Condition } from '../../base/condition.js';
import { MiB } from '../../base/limits.js';
import type { Input, SkipItem } from '../input.js';
import type { Client, Range, S3Object } from './client.js';

/** An object, and the input that it is to be. */
export interface ListedObject extends Pick<Input, 'name' | 'index' | 'part'> {
  readonly type: 'object';
  readonly bucket: string;
  readonly object: S3Object;
}

export type ObjectList = AsyncIterable<ListedObject | SkipItem> | Iterable<ListedObject | SkipItem>;

export interface Transfer extends ListedObject {
  readonly control: AbortController;
  /** Begun and not yet taken, in order. */
  readonly ranges: { readonly length: number; readonly range: Promise<Range> }[];
}

export const RANGE_BYTES = 4 * MiB;
/** For one reader. Where there are more than `FULL_SHARES`, they share that many times as much. */
const MAX_BYTES = 64 * MiB;
const MAX_REQUESTS = 32;
const FULL_SHARES = 4;
const MAX_QUEUED = 1024;

export class ReadAhead {
  private readonly queue: (Transfer | SkipItem)[] = [];
  private readonly transfers = new Set<Transfer>();
  private bytes = 0;
  private requests = 0;
  private hasAll = false;
  private readonly changes = new Condition();
  private readonly control = new AbortController();
  /** Aborts when the reader is closed, or its list fails. It ends every request. */
  readonly signal = this.control.signal;

  constructor(
    private readonly client: Client,
    list: (signal: AbortSignal) => ObjectList,
    private readonly readers: Set<ReadAhead>,
  ) {
    setMaxListeners(0, this.signal);
    readers.add(this);
    this.request(list(this.signal)).catch((error: unknown) => this.close(error));
  }

  close(reason: unknown): void {
    this.control.abort(reason);
    this.readers.delete(this);
    for (const transfer of this.transfers) this.end(transfer);
    this.changes.notify();
  }

  /** The one before must have been ended. Nothing after the last. */
  async next(): Promise<Transfer | SkipItem | undefined> {
    await this.until(() => this.queue.length > 0 || this.hasAll);
    this.changes.notify();
    return this.queue.shift();
  }

  async nextRange({ ranges, control: { signal } }: Transfer): Promise<Range> {
    await this.until(() => ranges.length > 0 || signal.aborted);
    signal.throwIfAborted();
    const range = await ranges[0]!.range;
    this.bytes -= ranges.shift()?.length ?? 0;
    this.changes.notify();
    return range;
  }

  /** Gives up what has not been taken of it. */
  end(transfer: Transfer): void {
    this.transfers.delete(transfer);
    transfer.control.abort(this.signal.reason ?? null);
    for (const { length } of transfer.ranges.splice(0)) this.bytes -= length;
    this.changes.notify();
  }

  private async request(list: ObjectList): Promise<void> {
    for await (const next of list) {
      await this.until(() => this.queue.length < MAX_QUEUED);
      if (next.type === 'skip') this.queue.push(next);
      else await this.requestRanges({ ...next, control: new AbortController(), ranges: [] });
      this.changes.notify();
    }
    this.hasAll = true;
    this.changes.notify();
  }

  private async requestRanges(transfer: Transfer): Promise<void> {
    const { bucket, object, ranges } = transfer;
    const { signal } = transfer.control;
    setMaxListeners(0, signal);
    this.queue.push(transfer);
    this.transfers.add(transfer);
    for (let start = 0; start < object.size; start += RANGE_BYTES) {
      const length = Math.min(RANGE_BYTES, object.size - start);
      await this.until(() => this.hasRoomFor(length) || signal.aborted);
      if (signal.aborted) return;
      const range = this.client.read(bucket, object, start, start + length, signal);
      const onSettled = (): void => {
        this.requests--;
        this.changes.notify();
      };
      range.then(onSettled, onSettled);
      this.requests++;
      this.bytes += length;
      ranges.push({ length, range });
      this.changes.notify();
    }
  }

  /** One range is always let through, so no reader waits for another. */
  private hasRoomFor(length: number): boolean {
    const share = Math.min(1, FULL_SHARES / this.readers.size);
    return this.bytes === 0 || (this.bytes + length <= share * MAX_BYTES && this.requests < share * MAX_REQUESTS);
  }

  private async until(isMet: () => boolean): Promise<void> {
    await this.changes.until(() => this.signal.aborted || isMet());
    this.signal.throwIfAborted();
  }
}
