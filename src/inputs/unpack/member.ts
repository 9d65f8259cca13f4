/** The content of a member or view: extents of spool blocks, which it may share with its neighbours. */
import { firstWhere } from '../../base/search.js';
import type { Extent, Source } from '../../protocol/source.js';
import type { Content } from '../input.js';
import type { Spool } from '../spool/spool.js';

export interface BlockOwner {
  readonly spool: Spool;
  /** One user fewer needs the block. */
  drop(position: number): void;
  /** The scan has moved on, so there may be room to unpack more. */
  onProgress(): void;
}

const ignore = (): void => undefined;

export class Member implements Content {
  readonly isHeld = true;
  length = 0;
  overdue = 0;
  ended = false;
  error: Error | undefined;
  onChange = ignore;
  isClosed = false;
  private extents: Extent[] = [];
  private scannedTo = 0;
  private charged = 0;

  constructor(private readonly owner: BlockOwner) {}

  get unscanned(): number {
    return this.isClosed ? 0 : this.length - this.scannedTo;
  }

  /** Takes over one use of the block. */
  append(position: number, length: number): void {
    if (this.isClosed) this.owner.drop(position);
    else this.extents.push({ start: this.length, position, length });
    this.length += length;
  }

  source(start: number, end: number): Source {
    return { kind: 'spool', extents: this.extents.filter((at) => at.start < end && at.start + at.length > start) };
  }

  release(position: number, keptBytes = 0): void {
    const first = firstWhere(this.extents, ({ start }) => start >= keptBytes);
    const last = firstWhere(this.extents, ({ start, length }) => start + length > position);
    for (const extent of this.extents.splice(first, last - first)) this.owner.drop(extent.position);
    this.hold(position, position);
  }

  hold(start: number, end: number): void {
    this.owner.spool.charge(end - start - this.charged);
    this.charged = end - start;
    this.scannedTo = Math.max(this.scannedTo, end);
    this.owner.onProgress();
  }

  fail(error: Error): void {
    this.error = error;
    this.onChange();
  }

  close(): void {
    this.isClosed = true;
    this.release(this.length);
  }
}
