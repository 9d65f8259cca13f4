/**
 * Cuts a dataset into blocks, each of which is a batch that can stay on the device. Where a block ends depends on the
 * inputs near it and not on all before, so a change to one file leaves most blocks as they were.
 */
import { hash } from 'node:crypto';
import type { Input } from '../inputs/input.js';
import type { BlockContent, Placement } from '../inputs/placement.js';
import { contextStart, layOut, type Range } from '../protocol/batch-layout.js';
import type { Tuning } from '../protocol/tuning.js';

export interface Item {
  readonly input: Input;
  /** It changes whenever the bytes may have. */
  readonly stamp: string;
}

const MAX_INPUTS_PER_BLOCK = 4096;
/** Blocks of small inputs end at this share of the most, on average. */
const USUAL_SHARE = 1 / 2;

type Part = Range & { readonly item: number };

/** Per item, its stays in order. */
export function cutIntoBlocks(
  dataset: string,
  items: readonly Item[],
  maxBytes: number,
  tuning: Tuning,
): Placement[][] {
  const { segmentBytes, marginBytes } = tuning;
  const staysOf = items.map((): Placement[] => []);
  let parts: Part[] = [];
  let cost = 0;

  function endBlock(): void {
    if (parts.length === 0) return;
    const { slots, length, anchorEnd } = layOut(parts, segmentBytes);
    const contents = parts.map(({ item, start, readableEnd }) => `${items[item]!.stamp} ${start} ${readableEnd}`);
    const key = hash('sha256', [dataset, segmentBytes, marginBytes, ...contents].join('\0'));
    const bytes = parts.reduce((total, { start, end }) => total + end - start, 0);
    const ranges = slots.map(({ piece: { item, start, readableEnd: end }, origin }): BlockContent => {
      const source = items[item]!.input.content.source(contextStart(start), end);
      return { type: 'range', source, origin, start: contextStart(start), end };
    });
    const block = { key, dataset, bytes, length, anchorEnd, contents: ranges, isUnusable: false };
    for (const { piece, origin, trustedEnd } of slots) {
      staysOf[piece.item]!.push({ block, start: piece.start, end: piece.end, origin, trustedEnd });
    }
    [parts, cost] = [[], 0];
  }

  items.forEach(({ input: { name, content } }, item) => {
    const { length } = content;
    const share = Math.ceil(length / Math.max(1, Math.ceil(length / maxBytes)));
    let start = 0;
    do {
      const end = Math.min(length, start + share);
      const readableEnd = Math.min(length, end + marginBytes);
      if (cost + end - start > maxBytes || parts.length === MAX_INPUTS_PER_BLOCK) endBlock();
      parts.push({ item, start, end, readableEnd, isFinal: readableEnd === length });
      cost += end - start + segmentBytes;
      start = end;
    } while (start < length);
    if (scatter(name) < Math.max(length / maxBytes, 1 / MAX_INPUTS_PER_BLOCK) / USUAL_SHARE) endBlock();
  });
  endBlock();
  return staysOf;
}

/** A number from 0 to 1 that looks random, and is always the same for a name. */
function scatter(name: string): number {
  let mixed = 0;
  for (let i = 0; i < name.length; i++) mixed = Math.imul(mixed ^ (mixed >>> 15) ^ name.charCodeAt(i), 0x9e3779b1);
  return (mixed >>> 0) / 2 ** 32;
}
