// What all stages share. These files are AssemblyScript, and `./layout` is made of src/rules/tables/layout.ts.
// Positions are addresses in this module's memory. Host side: src/cpu/kernels.ts. Shader twin: common.wgsl.
import { AT_FOLDS, FOLD_BLOCK_BITS, FOLD_LIMIT, HASH_FACTOR, SYMBOL_FACTOR } from './layout';

export let tables: usize = 0;
/** The text at hand. Where it is not the whole text, it reaches further than any stage reads. */
export let textStart: usize = 0;
export let textEnd: usize = 0;

export function use(newTables: usize, start: usize, end: usize): void {
  tables = newTables;
  textStart = start;
  textEnd = end;
}

export function wordAt(table: usize, index: u32): u32 {
  return load<u32>(table + (index << 2));
}

export function header(field: u32): u32 {
  return wordAt(tables, field);
}

export function tableAt(field: u32): usize {
  return tables + (header(field) << 2);
}

export function byteAt(at: usize): u32 {
  return load<u8>(at);
}

export function announcedLength(first: u32): u32 {
  return 1 + u32(first >= 0xc0) + u32(first >= 0xe0) + u32(first >= 0xf0);
}

export function decodeAt(at: usize, length: u32): u32 {
  if (length == 1) return byteAt(at);
  let point = byteAt(at) & (0x7f >> length);
  for (let i: u32 = 1; i < length; i++) point = (point << 6) | (byteAt(at + i) & 0x3f);
  return point;
}

export function foldAscii(byte: u32): u32 {
  return byte | (u32(byte - 0x41 < 26) << 5);
}

export function fold(point: u32): u32 {
  if (point >= FOLD_LIMIT) return point;
  const folds = tableAt(AT_FOLDS);
  return point ^ wordAt(folds, wordAt(folds, point >> FOLD_BLOCK_BITS) + (point & ((1 << FOLD_BLOCK_BITS) - 1)));
}

export function mix(hash: u32, symbol: u32): u32 {
  return (hash ^ (hash >> 15) ^ ((symbol + 1) * SYMBOL_FACTOR)) * HASH_FACTOR;
}
