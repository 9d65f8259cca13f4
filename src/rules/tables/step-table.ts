/** Writes out the DFA that a function of steps describes. Where the budget ends, it says "maybe". */
import { DFA_FIRST_ROW, MAYBE, type REJECT } from './layout.js';

const MAX_STATES = 6000;

/** A verdict, or a state. */
export type Next<State> = State | typeof MAYBE | typeof REJECT;

/** Bytes with the same steps from every state share a class. `\x80` stands for all beyond ASCII. */
export function tableOf<State extends string | readonly unknown[]>(
  start: State,
  step: (state: State, char: string) => Next<State>,
): Uint32Array {
  const states = [start];
  const indexes = new Map([[String(start), 0]]);
  const columns = Array.from({ length: 0x81 }, (): number[] => []);
  for (const state of states) {
    columns.forEach((column, byte) => {
      const next = step(state, String.fromCharCode(byte));
      const key = String(next);
      if (typeof next !== 'number' && !indexes.has(key) && states.length < MAX_STATES)
        indexes.set(key, states.push(next) - 1);
      // Verdicts are kept as negative numbers until the rows have their offsets.
      column.push(typeof next === 'number' ? ~next : (indexes.get(key) ?? ~MAYBE));
    });
  }
  const keys = columns.map(String);
  const distinct = [...new Set(keys)];
  const table = new Uint32Array(DFA_FIRST_ROW + states.length * distinct.length);
  const classes = new Uint8Array(table.buffer, 0, 256);
  keys.forEach((key, byte) => classes.fill(distinct.indexOf(key), byte));
  columns.forEach((column, byte) =>
    column.forEach((next, row) => {
      table[DFA_FIRST_ROW + row * distinct.length + classes[byte]!] =
        next < 0 ? ~next : DFA_FIRST_ROW + next * distinct.length;
    }),
  );
  return table;
}
