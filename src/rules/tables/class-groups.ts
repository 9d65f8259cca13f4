/**
 * A DFA has dozens of byte classes, but any one state tells only a few groups of them apart. Working out one
 * transition for each group, rather than each class, is most of what makes compiling quick.
 */
import type { ByteClasses } from '../../regex/byte-classes.js';
import type { SavedState } from '../../regex/dfa.js';
import { KIND_OF_BYTE } from '../../regex/look.js';
import { BYTES, FORK, LOOK } from '../../regex/nfa-states.js';
import type { Nfa } from '../../regex/nfa.js';
import { byteShare } from '../../regex/rarity.js';

export interface ClassGroups {
  readonly groupOf: Uint8Array;
  /** One byte of each group. A group is all ASCII, or has none. */
  readonly samples: readonly number[];
  /** How much of ordinary text each group is. */
  readonly shares: readonly number[];
}

export class ClassGrouper {
  /** After `groupsFor`, whether an assertion lies ahead of the state, so that the byte before it matters. */
  sawLook = false;
  /** NFA states visited so far. */
  work = 0;
  /** Per NFA state, the number of its edge list. Copies of a class share one. */
  private readonly listOf: Int32Array;
  private readonly lists: (readonly number[])[];
  private readonly stateSeenIn: Int32Array;
  private readonly listSeenIn: Int32Array;
  private round = 0;
  /** Groups split further by one edge list after another. Most states take a path that is already there. */
  private readonly root: Split;

  constructor(
    private readonly nfa: Nfa,
    private readonly classes: ByteClasses,
  ) {
    const numbers = new Map<readonly number[], number>();
    this.listOf = new Int32Array(nfa.edges.length);
    nfa.edges.forEach((edges, state) => {
      if (!numbers.has(edges)) numbers.set(edges, numbers.size);
      this.listOf[state] = numbers.get(edges)!;
    });
    this.lists = [...numbers.keys()];
    this.stateSeenIn = new Int32Array(nfa.edges.length);
    this.listSeenIn = new Int32Array(numbers.size);
    this.root = this.splitBy((byte) => (byte >= 0x80 ? -1 : classes.hasLooks ? KIND_OF_BYTE[byte]! : 0));
  }

  groupsFor(state: SavedState): ClassGroups {
    const { kinds, next, other } = this.nfa;
    const { stateSeenIn, listSeenIn, listOf } = this;
    const round = ++this.round;
    const pending: number[] = [];
    for (let i = 1; i < state.length; i++) pending.push(state[i]!);
    let split = this.root;
    this.sawLook = false;
    for (let at = pending.pop(); at !== undefined; at = pending.pop()) {
      if (stateSeenIn[at] === round) continue;
      stateSeenIn[at] = round;
      this.work++;
      if (kinds[at] === FORK) pending.push(next[at]!, other[at]!);
      else if (kinds[at] === LOOK) {
        this.sawLook = true;
        pending.push(next[at]!);
      } else if (kinds[at] === BYTES && listSeenIn[listOf[at]!] !== round) {
        listSeenIn[listOf[at]!] = round;
        split = split.finer.get(listOf[at]!) ?? this.refine(split, listOf[at]!);
      }
    }
    return split;
  }

  private refine(split: Split, list: number): Split {
    const edges = this.lists[list]!;
    const finer = this.splitBy((byte, index) => {
      // Edges that are read backwards may overlap, so a byte can take several.
      let ways = '';
      for (let i = 0; i < edges.length; i += 3)
        if (byte >= edges[i]! && byte <= edges[i + 1]!) ways += ` ${edges[i + 2]!}`;
      return ways === '' ? split.groupOf[index]! : `${split.groupOf[index]!}${ways}`;
    });
    const kept = finer.samples.length > split.samples.length ? finer : split;
    split.finer.set(list, kept);
    return kept;
  }

  private splitBy(labelOf: (byte: number, index: number) => number | string): Split {
    const groups = new Map<number | string, number>();
    const samples: number[] = [];
    const groupOf = new Uint8Array(this.classes.samples.length);
    this.classes.samples.forEach((byte, index) => {
      const label = labelOf(byte, index);
      if (!groups.has(label)) groups.set(label, samples.push(byte) - 1);
      groupOf[index] = groups.get(label)!;
    });
    const shares = samples.map(() => 0);
    this.classes.classOf.forEach((index, byte) => (shares[groupOf[index]!]! += byteShare(byte)));
    return { groupOf, samples, shares, finer: new Map() };
  }
}

interface Split extends ClassGroups {
  readonly finer: Map<number, Split>;
}
