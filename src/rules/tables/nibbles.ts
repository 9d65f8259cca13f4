/**
 * Tables of 16 bytes, which a CPU looks up for 16 positions in one instruction. Starts are dealt into eight buckets,
 * and a position passes if all its nibbles fit one bucket. It replaces the pairs or, with few keys, the grams.
 */
import type { KeyStarts } from './key-starts.js';
import * as layout from './layout.js';
import type { TableWriter } from './table-writer.js';

const BUCKETS = 8;
/** With more, a bucket would pass too many mixtures of its starts. */
const MAX_STARTS = 2 * BUCKETS;

export function writeNibbles(writer: TableWriter, { regular, irregular }: KeyStarts): void {
  const areFew = irregular.reduce((count, starts) => count + starts.size, regular.size) <= MAX_STARTS;
  // No byte of a start is 0, so that marks its end.
  const starts = (areFew ? [...irregular, regular] : irregular.slice(1, 3)).flatMap((some) => [...some]);
  const nibbles = new Uint8Array(32 * layout.NIBBLE_OFFSETS);
  starts.forEach((start, index) => {
    const bucket = 1 << Math.floor((index * BUCKETS) / starts.length);
    for (let offset = 0; offset < layout.NIBBLE_OFFSETS; offset++) {
      const byte = (start >>> (8 * offset)) & 0xff;
      for (let nibble = 0; nibble < 16; nibble++) {
        if (byte === 0 || nibble === (byte & 15)) nibbles[32 * offset + nibble]! |= bucket;
        if (byte === 0 || ((nibble << 4) | 0x20) === (byte & 0xf0)) nibbles[32 * offset + 16 + nibble]! |= bucket;
      }
    }
  });
  writer.header[layout.AT_NIBBLES] = writer.add(new Uint32Array(nibbles.buffer));
  writer.header[layout.NIBBLE_KEYS] = areFew ? layout.ALL_KEYS : starts.length > 0 ? layout.PAIR_KEYS : layout.NO_KEYS;
}
