/** Unicode simple case folding. Code points that fold to the same one form an orbit, such as k, K and U+212A. */
import { clip, covers, members, normalize, type Ranges } from './ranges.js';
import { FOLDS } from './unicode-data.js';

export const FOLD_BLOCK_BITS = 7;
/** No code point from here on has a case. */
export const FOLD_LIMIT = 0x1f000;
const BLOCK_MASK = (1 << FOLD_BLOCK_BITS) - 1;

const orbits = new Map<number, number[]>();

/** First an offset per block of code points, then the blocks: what to XOR with each code point to fold it. */
export const FOLD_TABLE: Uint32Array = buildTable();

let cased: Ranges | undefined;

export function fold(point: number): number {
  if (point >= FOLD_LIMIT) return point;
  return point ^ FOLD_TABLE[FOLD_TABLE[point >> FOLD_BLOCK_BITS]! + (point & BLOCK_MASK)]!;
}

export function orbitOf(point: number): readonly number[] {
  return orbits.get(point) ?? [point];
}

/** Adds the other cases of every member. */
export function withAllCases(ranges: Ranges): Ranges {
  cased ??= normalize([...orbits.keys()].flatMap((point) => [point, point]));
  const added: number[] = [];
  for (let i = 0; i < ranges.length; i += 2) {
    for (const point of members(clip(cased, ranges[i]!, ranges[i + 1]!))) {
      for (const other of orbitOf(point)) if (!covers(ranges, other)) added.push(other, other);
    }
  }
  return added.length === 0 ? ranges : normalize([...ranges, ...added]);
}

function buildTable(): Uint32Array {
  const unchangedBlock = FOLD_LIMIT >> FOLD_BLOCK_BITS;
  const table = new Array<number>(unchangedBlock).fill(unchangedBlock);
  const addBlock = (): number => table.push(...new Array<number>(BLOCK_MASK + 1).fill(0)) - BLOCK_MASK - 1;
  addBlock();
  const pairs = FOLDS.split(' ').map((digits) => parseInt(digits, 36));
  for (let i = 0; i < pairs.length; i += 2) {
    const point = pairs[i]!;
    const folded = pairs[i + 1]!;
    const block = point >> FOLD_BLOCK_BITS;
    if (table[block] === unchangedBlock) table[block] = addBlock();
    table[table[block]! + (point & BLOCK_MASK)] = point ^ folded;
    const orbit = orbits.get(folded) ?? [folded];
    orbit.push(point);
    orbits.set(folded, orbit).set(point, orbit);
  }
  return Uint32Array.from(table);
}
