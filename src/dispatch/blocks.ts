/** Lays a dataset's inputs out in blocks, each of which is a batch that can stay on the device. */
import { createHash } from 'node:crypto';
import type { Content, Files, Input } from '../inputs/input.js';
import type { Block, Placement } from '../inputs/placement.js';
import { contextStart, layOut, type Range } from '../protocol/batch-layout.js';
import { fileCountOf, sizeAt, sliceList, stampsOf } from '../protocol/file-list.js';
import type { Tuning } from '../protocol/tuning.js';
import type { BlockContent } from '../protocol/worker.js';

export interface BlockSize extends Pick<Tuning, 'segmentBytes' | 'marginBytes'> {
  readonly maxBytes: number;
}

export const MAX_INPUTS_PER_BLOCK = 4096;

/** What the next block has so far: consecutive whole files from the one at `first`, or one range of an input. */
type Pending = { readonly ranges: Range[] } & (
  | { readonly type: 'files'; readonly files: Files; readonly first: number; readonly placed: Files[] }
  | { readonly type: 'range'; readonly content: Content; readonly stamp: string; readonly placed: Placement[] }
);

/** The arrays that it returns are filled as their blocks end, so call `endBlock` after the last input. */
export class BlockCutter {
  readonly blocks: Block[] = [];
  private pending: Pending[] = [];
  private cost = 0;
  private count = 0;

  constructor(
    private readonly dataset: string,
    private readonly size: BlockSize,
  ) {}

  /** None of them may be larger than a block. */
  addFiles<T extends Files>(files: T): T[] {
    const placed: T[] = [];
    for (let i = 0; i < fileCountOf(files.list); i++) {
      const end = sizeAt(files.list, i);
      this.reserve(end);
      if (i === 0 || this.pending.length === 0)
        this.pending.push({ type: 'files', files, first: i, placed, ranges: [] });
      this.pending.at(-1)!.ranges.push({ start: 0, end, readableEnd: end, isFinal: true });
    }
    return placed;
  }

  /** `stamp` changes whenever the bytes may have. */
  addInput({ content }: Input, stamp: string): Placement[] {
    const { length } = content;
    const share = Math.ceil(length / Math.max(1, Math.ceil(length / this.size.maxBytes)));
    const placed: Placement[] = [];
    let start = 0;
    do {
      const end = Math.min(length, start + share);
      const readableEnd = Math.min(length, end + this.size.marginBytes);
      this.reserve(end - start);
      const ranges = [{ start, end, readableEnd, isFinal: readableEnd === length }];
      this.pending.push({ type: 'range', content, stamp, placed, ranges });
      start = end;
    } while (start < length);
    return placed;
  }

  endBlock(): void {
    const { dataset, pending } = this;
    if (pending.length === 0) return;
    const { segmentBytes, marginBytes } = this.size;
    const { slots, ...bounds } = layOut(
      pending.flatMap(({ ranges }) => ranges),
      segmentBytes,
    );
    const bytes = slots.reduce((total, { piece }) => total + piece.end - piece.start, 0);
    const contents: BlockContent[] = [];
    const starts = Uint32Array.from(slots, ({ piece, origin }) => piece.start - origin);
    const block = { key: '', dataset, bytes, ...bounds, segmentBytes, contents, starts, isUnusable: false };
    const key = createHash('sha256').update(`${dataset} ${segmentBytes} ${marginBytes}\0`);
    let slot = 0;
    for (const next of pending) {
      const { piece, origin, trustedEnd } = slots[slot]!;
      slot += next.ranges.length;
      if (next.type === 'files') {
        const list = sliceList(next.files.list, next.first, next.first + next.ranges.length);
        key.update(stampsOf(list));
        contents.push({ type: 'files', list, origin });
        next.placed.push({ ...next.files, list, placement: { block, origin } });
      } else {
        const [start, end] = [contextStart(piece.start), piece.readableEnd];
        key.update(`${next.stamp} ${start} ${end}\0`);
        contents.push({ type: 'range', source: next.content.source(start, end), origin, start, end });
        next.placed.push({ block, start: piece.start, end: piece.end, origin, trustedEnd });
      }
    }
    block.key = key.digest('hex');
    this.blocks.push(block);
    [this.pending, this.cost, this.count] = [[], 0, 0];
  }

  private reserve(bytes: number): void {
    if (this.cost + bytes > this.size.maxBytes || this.count === MAX_INPUTS_PER_BLOCK) this.endBlock();
    this.cost += bytes + this.size.segmentBytes;
    this.count++;
  }
}
