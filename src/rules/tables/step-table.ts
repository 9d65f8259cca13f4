/** Writes out the DFA that a function of steps describes. Where the budget ends, it says "maybe". */
import { DFA_FIRST_ROW, MAYBE, type REJECT } from './layout.js';

const MAX_STATES = 6000;

/** A verdict, or a state. */
export type Next<State> = State | typeof MAYBE | typeof REJECT;

/** Bytes with the same steps from every state share a class. `\x80` stands for all beyond ASCII. `standIn` spares steps that are known to be alike. */
export function tableOf<State extends string | readonly number[]>(
  start: State,
  step: (state: State, char: string) => Next<State>,
  standIn = (char: string): string => char,
): Uint32Array {
  const states = [start];
  const indexes = new Map([[keyOf(start), 0]]);
  /** Verdicts are kept as negative numbers until the rows have their offsets. */
  function indexOf(next: Next<State>): number {
    if (typeof next === 'number') return ~next;
    const key = keyOf(next);
    const known = indexes.get(key);
    if (known !== undefined || states.length === MAX_STATES) return known ?? ~MAYBE;
    indexes.set(key, states.length);
    return states.push(next) - 1;
  }
  const chars = Array.from({ length: 0x81 }, (_, byte) => standIn(String.fromCharCode(byte)));
  const tried = [...new Set(chars)];
  const columns = tried.map((): number[] => []);
  for (const state of states) tried.forEach((char, i) => columns[i]!.push(indexOf(step(state, char))));
  const keys = columns.map(String);
  const distinct = [...new Set(keys)];
  const table = new Uint32Array(DFA_FIRST_ROW + states.length * distinct.length);
  const classes = new Uint8Array(table.buffer, 0, 256);
  const classOf = keys.map((key) => distinct.indexOf(key));
  chars.forEach((char, byte) => classes.fill(classOf[tried.indexOf(char)]!, byte));
  columns.forEach((column, i) =>
    column.forEach((next, row) => {
      table[DFA_FIRST_ROW + row * distinct.length + classOf[i]!] =
        next < 0 ? ~next : DFA_FIRST_ROW + next * distinct.length;
    }),
  );
  return table;
}

/** Two characters for each number, which takes a fraction of the time of `join`. */
function keyOf(state: string | readonly number[]): string {
  if (typeof state === 'string') return state;
  let key = '';
  for (const number of state) key += String.fromCharCode(number, number >>> 16);
  return key;
}
