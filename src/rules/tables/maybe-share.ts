/** Estimates how much a check DFA lets through, so that the better of two can be kept. It steers speed only. */
import { byteShare } from '../../regex/rarity.js';
import { DFA_FIRST_ROW, MAYBE, REJECT } from './layout.js';

/** What is undecided by then counts as "maybe". */
const STEPS = 64;

/** The chance that a check DFA says "maybe" to ASCII drawn at random by `byteShare`. */
export function maybeShare(table: Uint32Array): number {
  const classOf = new Uint8Array(table.buffer, 0, 0x80);
  const shares = new Float64Array(Math.max(...classOf) + 1);
  const total = classOf.reduce((sum, _, byte) => sum + byteShare(byte), 0);
  classOf.forEach((index, byte) => (shares[index]! += byteShare(byte) / total));

  let maybe = 0;
  // By the offset of a row.
  let [chances, nextChances] = [new Float64Array(table.length), new Float64Array(table.length)];
  let rows = [DFA_FIRST_ROW];
  chances[DFA_FIRST_ROW] = 1;
  for (let step = 0; step < STEPS; step++) {
    const nextRows: number[] = [];
    for (const row of rows) {
      for (let index = 0; index < shares.length; index++) {
        const cell = table[row + index]!;
        const chance = chances[row]! * shares[index]!;
        if (cell === MAYBE) maybe += chance;
        if (cell === MAYBE || cell === REJECT || chance === 0) continue;
        if (nextChances[cell] === 0) nextRows.push(cell);
        nextChances[cell]! += chance;
      }
      chances[row] = 0;
    }
    [chances, nextChances, rows] = [nextChances, chances, nextRows];
  }
  return rows.reduce((sum, row) => sum + chances[row]!, maybe);
}
