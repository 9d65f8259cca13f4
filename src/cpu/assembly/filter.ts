// Filter: one pass for all keys. The gram table, the Bloom filter and the trie each see what the one before let
// through. Shader twin: filter.wgsl.
import { announcedLength, byteAt, decodeAt, fold, foldAscii, header, mix } from './common';
import { tableAt, tables, textEnd, wordAt } from './common';
import * as layout from './layout';
import { CHUNK_BYTES, MARKS, markKeyStarts } from './key-starts';
import { gaveUp, offer } from './verify';

/** The addresses that are still in question, with room for what `listMarks` writes past them. */
const STARTS = memory.data(4 * (CHUNK_BYTES + 64), 16);

export function filter(from: usize, to: usize): void {
  const rootCount = header(layout.ROOT_COUNT);
  for (let chunk = from; chunk < to && rootCount > 0 && !gaveUp; chunk += CHUNK_BYTES) {
    const length = (min<u32>(CHUNK_BYTES, to - chunk) + 15) & ~15;
    markKeyStarts(chunk, length);
    const end = keepPrefixes(listMarks(chunk, length));
    for (let item = STARTS; item < end && load<u32>(item) < to; item += 4) {
      for (let root: u32 = 0; root < rootCount; root++) walkTrie(root, load<u32>(item));
    }
  }
}

/** Returns the end of the list. It writes two addresses at a time, needed or not, to spare mispredicted branches. */
function listMarks(chunk: usize, length: u32): usize {
  let end = STARTS;
  for (let i: u32 = 0; i < length; i += 64) {
    let marks = load<u64>(i >> 3, MARKS);
    let item = end;
    end += 4 * u32(popcnt(marks));
    do {
      store<u32>(item, chunk + i + u32(ctz(marks)));
      marks &= marks - 1;
      store<u32>(item, chunk + i + u32(ctz(marks)), 4);
      marks &= marks - 1;
      item += 8;
    } while (marks != 0);
  }
  return end;
}

function holds(prefixes: usize, shift: u32, hash: u32): u32 {
  const word = wordAt(prefixes, hash >> shift);
  const mixed = hash ^ (hash >> 15);
  return (word >> mixed) & (word >> (mixed >> 5));
}

/** Keeps the starts that may be the prefix of one key, and returns the list's new end. */
function keepPrefixes(end: usize): usize {
  const gramBytes = header(layout.GRAM_BYTES);
  const mask = u32.MAX_VALUE >> (32 - 8 * gramBytes);
  const pairs = tableAt(layout.AT_PAIRS);
  const prefixes = tableAt(layout.AT_PREFIXES);
  const shift = header(layout.PREFIX_SHIFT);
  let kept = STARTS;
  for (let item = STARTS; item < end; item += 4) {
    const at = load<u32>(item);
    const first = (load<u32>(at) | layout.CASE_BITS) & mask;
    const second = (load<u32>(at + gramBytes) | layout.CASE_BITS) & mask;
    const third = (load<u32>(at + 2 * gramBytes) | layout.CASE_BITS) & mask;
    const one = mix(0, first);
    const two = mix(one, second);
    let passes = u32((first & layout.HIGH_BITS) == 0) & u32(((second | third) & layout.HIGH_BITS) != 0);
    passes |= wordAt(pairs, (first & 0xffff) >> 5) >> first;
    passes |= holds(prefixes, shift, one) | holds(prefixes, shift, mix(one, second & 0xff));
    passes |= holds(prefixes, shift, two) | holds(prefixes, shift, mix(two, third));
    store<u32>(kept, at);
    kept += 4 * (passes & 1);
  }
  return kept;
}

function walkTrie(root: u32, start: usize): void {
  const edges = tableAt(layout.AT_EDGES);
  const lists = tableAt(layout.AT_RULE_LISTS);
  const shift = header(layout.EDGE_SHIFT);
  let node = root;
  let at = start;
  for (let depth: u32 = 0; depth < layout.MAX_KEY_SYMBOLS && at + 4 < textEnd; depth++) {
    let symbol = byteAt(at);
    if (symbol < 0x80) {
      symbol = foldAscii(symbol);
      at++;
    } else {
      const length = root == layout.TEXT_ROOT ? announcedLength(symbol) : 1;
      symbol = fold(decodeAt(at, length));
      at += length;
    }
    node = childOf(edges, shift, node, symbol);
    if (node == 0) return;
    for (let i = wordAt(lists, node), end = wordAt(lists, node + 1); i < end; i++) offer(wordAt(tables, i), start);
  }
}

function childOf(edges: usize, shift: u32, node: u32, symbol: u32): u32 {
  let slot = mix(node, symbol) >> shift;
  while (true) {
    const edge = edges + 4 * layout.EDGE_WORDS * slot;
    const child = load<u32>(edge, 8);
    if (child == 0 || ((load<u32>(edge) ^ node) | (load<u32>(edge, 4) ^ symbol)) == 0) return child;
    slot = (slot + 1) & (u32.MAX_VALUE >> shift);
  }
}
