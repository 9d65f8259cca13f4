/**
 * Cuts a dataset into blocks, each of which is a batch that can stay on the device. Where a block ends depends on the
 * inputs near it and not on all before, so a change to one file leaves most blocks as they were.
 */
import { hash } from 'node:crypto';
import type { Input } from '../inputs/input.js';
import { layOut, type Place, type Range } from '../protocol/batch-layout.js';
import type { Tuning } from '../protocol/tuning.js';

export interface Block {
  /** It differs whenever the bytes or their layout may. */
  readonly key: string;
  readonly dataset: string;
  /** Of input, and of the whole buffer with its margins and padding. */
  readonly bytes: number;
  readonly length: number;
  readonly anchorEnd: number;
  readonly stays: readonly Placement[];
  /** It could not be read or does not fit, so its inputs are scanned from their sources. */
  isUnusable: boolean;
}

/** A range of an input, and its place in a block. */
export interface Placement extends Range, Place {
  readonly block: Block;
  readonly input: Input;
}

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
    const stays: Placement[] = [];
    const block = { key, dataset, bytes, length, anchorEnd, stays, isUnusable: false };
    for (const { piece, origin, trustedEnd } of slots) {
      const { item, start, end, readableEnd, isFinal } = piece;
      const stay = { block, input: items[item]!.input, start, end, readableEnd, isFinal, origin, trustedEnd };
      stays.push(stay);
      staysOf[item]!.push(stay);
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
