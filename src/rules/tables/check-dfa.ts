/** Builds the DFAs that the verify stage runs from an anchor. Where the budget ends, they say "maybe". */
import type { Node } from '../../regex/ast.js';
import { DEAD, LazyDfa, type StateId } from '../../regex/dfa.js';
import { KIND_OF_BYTE } from '../../regex/look.js';
import { buildNfa } from '../../regex/nfa.js';
import { DFA_FIRST_ROW, MAYBE, REJECT } from './layout.js';

const WORK_PER_STATE = 4000;
const MATCHED = -1;

/** Forward, only a match that is not empty counts. */
export function buildCheckDfa(tree: Node, backward: boolean, maxStates: number): Uint32Array {
  const nfa = buildNfa(tree, { backward, paddedEdges: true });
  const dfa = new LazyDfa(nfa, { initial: [nfa.start], preferFirst: false, cacheWords: Infinity });
  const { classOf, samples } = dfa.classes;
  const successors = (state: StateId, emptyCounts: boolean): number[] =>
    samples.map((byte) => {
      const cell = dfa.transition(state, byte);
      return emptyCounts && cell & 1 ? MATCHED : cell >> 1;
    });

  // Start states get rows of their own, since the same threads later on are past an empty match.
  const starts = samples.map((byte) => dfa.start(KIND_OF_BYTE[byte]!));
  const distinctStarts = [...new Set(starts)];
  const rows = distinctStarts.map((state) => successors(state, backward));
  const rowOf = new Map<StateId, number>();

  // Breadth first, and ASCII first: `(?i)[a-z]` also takes two rare letters, which would use up most of the budget.
  const nearStates = new Set<StateId>();
  const farStates = new Set<StateId>();
  const discover = (row: number[], near: Set<StateId>): void =>
    row.forEach((state, index) => state > DEAD && (samples[index]! < 0x80 ? near : farStates).add(state));
  const explore = (states: Set<StateId>, maxRows: number): void => {
    for (const state of states) {
      if (rows.length >= maxRows || dfa.work > maxStates * WORK_PER_STATE) break;
      if (rowOf.has(state)) continue;
      rowOf.set(state, rows.push(successors(state, true)) - 1);
      discover(rows.at(-1)!, states);
    }
  };
  for (const row of rows) discover(row, nearStates);
  explore(nearStates, maxStates);
  explore(farStates, maxStates - 3 * rows.length);

  const table = new Uint32Array(DFA_FIRST_ROW + (rows.length + 1) * samples.length);
  const offsetOf = (row: number): number => DFA_FIRST_ROW + (row + 1) * samples.length;
  const cellFor = (row: number | undefined): number => {
    if (row === undefined || rows[row]!.every((state) => state === MATCHED)) return MAYBE;
    return rows[row]!.every((state) => state === DEAD) ? REJECT : offsetOf(row);
  };
  const cells = new Map([...rowOf].map(([state, row]) => [state, cellFor(row)])).set(DEAD, REJECT);
  new Uint8Array(table.buffer).set(classOf);
  starts.forEach((state, index) => (table[DFA_FIRST_ROW + index] = cellFor(distinctStarts.indexOf(state))));
  rows.forEach((row, i) => row.forEach((state, index) => (table[offsetOf(i) + index] = cells.get(state) ?? MAYBE)));
  return table;
}

/** Whether a forward DFA can match after `byte`. */
export function startsAfter(table: Uint32Array, byte: number): boolean {
  return table[DFA_FIRST_ROW + new Uint8Array(table.buffer)[byte]!] !== REJECT;
}
