/** Builds the DFAs that the verify stage runs from an anchor. Where the budget ends, they say "maybe". */
import type { Node } from '../../regex/ast.js';
import { DEAD, LazyDfa, type StateId } from '../../regex/dfa.js';
import { KIND_OF_BYTE, OTHER } from '../../regex/look.js';
import { loosen } from '../../regex/loosen.js';
import { buildNfa } from '../../regex/nfa.js';
import { ClassGrouper, type ClassGroups } from './class-groups.js';
import { DFA_FIRST_ROW, MAYBE, REJECT } from './layout.js';

const WORK_PER_STATE = 4000;
const LEAST_FAR_SHARE = 1 / 64;
const MATCHED = -1;

interface Row {
  readonly groups: ClassGroups;
  /** Per group, a state or `MATCHED`. */
  readonly targets: readonly number[];
}

/** States that have yet to get a row, by how rarely they are reached. */
type Queue = (StateId[] | undefined)[];

/** Forward, only a match that is not empty counts. */
export function buildCheckDfa(tree: Node, backward: boolean, maxStates: number): Uint32Array {
  const { table, isCutOff } = buildWithin(tree, backward, maxStates);
  const looser = isCutOff ? loosen(tree) : tree;
  // The whole automaton of a looser pattern rejects more than a part of the exact one.
  return looser === tree ? table : buildWithin(looser, backward, maxStates).table;
}

function buildWithin(tree: Node, backward: boolean, maxStates: number): { table: Uint32Array; isCutOff: boolean } {
  const nfa = buildNfa(tree, { backward, paddedEdges: true });
  const dfa = new LazyDfa(nfa, { initial: [nfa.start], preferFirst: false, cacheWords: Infinity });
  const grouper = new ClassGrouper(nfa, dfa.classes);
  const groupsOf = new Map<StateId, ClassGroups>();
  const plainOf = new Map<StateId, StateId>([[DEAD, DEAD]]);

  /** States that differ only in the byte before them are one, unless an assertion will ask about it. */
  function plain(state: StateId): StateId {
    const known = plainOf.get(state);
    if (known !== undefined) return known;
    const saved = dfa.save(state);
    const groups = grouper.groupsFor(saved);
    const same = grouper.sawLook || saved[0] === OTHER ? state : dfa.restore(saved.fill(OTHER, 0, 1));
    groupsOf.set(same, groups);
    plainOf.set(state, same);
    return same;
  }

  function rowFor(state: StateId, emptyCounts: boolean): Row {
    const groups = groupsOf.get(state)!;
    const targets = groups.samples.map((byte) => {
      const cell = dfa.transition(state, byte);
      return emptyCounts && cell & 1 ? MATCHED : plain(cell >> 1);
    });
    return { groups, targets };
  }

  // Start states get rows of their own, since the same threads later on are past an empty match.
  const starts = dfa.classes.samples.map((byte) => plain(dfa.start(KIND_OF_BYTE[byte]!)));
  const distinctStarts = [...new Set(starts)];
  const rows = distinctStarts.map((state) => rowFor(state, backward));
  const rowOf = new Map<StateId, number>();

  // Likely states first, so that those past the budget are seldom reached. ASCII comes before all else:
  // `(?i)[a-z]` also takes two rare letters, which would use up most of the budget.
  const [near, far]: [Queue, Queue] = [[], []];
  const discover = ({ groups: { samples, shares }, targets }: Row, queue: Queue, rarity: number): void => {
    const alive = targets.reduce((total, state, group) => total + (state === DEAD ? 0 : shares[group]!), 0);
    targets.forEach((state, group) => {
      if (state <= DEAD || rowOf.has(state)) return;
      const into = samples[group]! < 0x80 ? queue : far;
      (into[rarity + rarityOf(shares[group]!, alive)] ??= []).push(state);
    });
  };
  /** Returns whether the budget was enough. */
  const explore = (queue: Queue, maxRows: number): boolean => {
    for (let rarity = 0; rarity < queue.length; rarity++) {
      for (const state of queue[rarity] ?? []) {
        if (rowOf.has(state)) continue;
        if (rows.length >= maxRows || dfa.work + grouper.work > maxStates * WORK_PER_STATE) return false;
        rowOf.set(state, rows.push(rowFor(state, true)) - 1);
        discover(rows.at(-1)!, queue, rarity);
      }
    }
    return true;
  };
  for (const row of rows) discover(row, near, 0);
  const isCutOff = !explore(near, maxStates);
  // Binary files are full of such bytes, so the first steps beyond ASCII always get rows.
  explore(far, Math.max(maxStates - 3 * rows.length, rows.length + Math.floor(maxStates * LEAST_FAR_SHARE)));
  const startRows = starts.map((state) => distinctStarts.indexOf(state));
  return { table: writeTable(dfa.classes.classOf, startRows, rows, rowOf), isCutOff };
}

/**
 * How unlikely a step is, in quarter bits. Text that has come so far is apt to go on, so the step's share of all text
 * counts less than its share of the steps that stay `alive`, and the usual step counts nothing.
 */
function rarityOf(share: number, alive: number): number {
  return Math.max(0, Math.round(-4 * Math.log2((1.5 * share) / alive ** 0.8)));
}

function writeTable(classOf: Uint8Array, startRows: number[], rows: Row[], rowOf: Map<StateId, number>): Uint32Array {
  const width = startRows.length;
  const table = new Uint32Array(DFA_FIRST_ROW + (rows.length + 1) * width);
  const offsetOf = (row: number): number => DFA_FIRST_ROW + (row + 1) * width;
  const cells = rows.map(({ targets }, row) => {
    if (targets.every((state) => state === MATCHED)) return MAYBE;
    return targets.every((state) => state === DEAD) ? REJECT : offsetOf(row);
  });
  const cellFor = (state: number): number =>
    state === DEAD ? REJECT : rowOf.has(state) ? cells[rowOf.get(state)!]! : MAYBE;
  new Uint8Array(table.buffer).set(classOf);
  startRows.forEach((row, index) => (table[DFA_FIRST_ROW + index] = cells[row]!));
  rows.forEach(({ groups: { groupOf }, targets }, row) => {
    const ofGroup = targets.map(cellFor);
    for (let index = 0, at = offsetOf(row); index < width; index++) table[at + index] = ofGroup[groupOf[index]!]!;
  });
  return table;
}
