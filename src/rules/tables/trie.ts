/**
 * The filter's last test: a trie over folded symbols. A key goes only as deep as it takes to tell it from the
 * others, and edges are hashed, so a million keys take tens of megabytes where an Aho-Corasick table takes gigabytes.
 */
import type { Keys } from './keys.js';
import * as layout from './layout.js';
import { foldedAt, lengthOf, mix, symbolOf } from './symbols.js';
import type { TableWriter } from './table-writer.js';

const { EDGE_WORDS } = layout;
/** A shorter start would make too many candidates, even if no other key shares it. */
const MIN_DEPTH = 7;
/** Past this, keys stop where they are and share nodes, which costs candidates but no hits. */
const MAX_NODES = 3_000_000;

export class Edges {
  shift = 32 - 4;
  slots = new Uint32Array(16 * EDGE_WORDS);
  nodeCount = 2;

  /** 0 if there is none. */
  childOf(parent: number, symbol: number): number {
    return this.slots[this.find(parent, symbol) + 2]!;
  }

  /** Returns the child, new or not. */
  add(parent: number, symbol: number): number {
    if (4 * this.nodeCount * EDGE_WORDS > 3 * this.slots.length) this.grow();
    const slot = this.find(parent, symbol);
    if (this.slots[slot + 2] === 0) this.fill(slot, parent, symbol, this.nodeCount++);
    return this.slots[slot + 2]!;
  }

  private find(parent: number, symbol: number): number {
    const { slots } = this;
    let slot = (mix(parent, symbol) >>> this.shift) * EDGE_WORDS;
    while (slots[slot + 2] !== 0 && (slots[slot] !== parent || slots[slot + 1] !== symbol)) {
      slot = (slot + EDGE_WORDS) % slots.length;
    }
    return slot;
  }

  private fill(slot: number, parent: number, symbol: number, child: number): void {
    this.slots[slot] = parent;
    this.slots[slot + 1] = symbol;
    this.slots[slot + 2] = child;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Uint32Array(2 * old.length);
    this.shift--;
    for (let slot = 0; slot < old.length; slot += EDGE_WORDS) {
      if (old[slot + 2] !== 0)
        this.fill(this.find(old[slot]!, old[slot + 1]!), old[slot]!, old[slot + 1]!, old[slot + 2]!);
    }
  }
}

/** Returns the number of nodes. */
export function writeTrie(writer: TableWriter, { strings: { bytes, bounds }, rules, roots }: Keys): number {
  const edges = new Edges();
  const nodeOf = Uint32Array.from(roots);
  const positionOf = bounds.slice(0, -1);
  let active = new Uint32Array(rules.length).map((_, key) => key);
  for (let depth = 1; active.length > 0 && depth <= layout.MAX_KEY_SYMBOLS && edges.nodeCount < MAX_NODES; depth++) {
    const firstNode = edges.nodeCount;
    const sharers = new Uint32Array(active.length);
    for (const key of active) {
      const folded = foldedAt(bytes, positionOf[key]!, roots[key] === layout.TEXT_ROOT);
      positionOf[key]! += lengthOf(folded);
      nodeOf[key] = edges.add(nodeOf[key]!, symbolOf(folded));
      sharers[nodeOf[key] - firstNode]!++;
    }
    active = active.filter(
      (key) => positionOf[key]! < bounds[key + 1]! && (depth < MIN_DEPTH || sharers[nodeOf[key]! - firstNode]! > 1),
    );
  }

  const lists = new Uint32Array(rules.length);
  const listsAt = writer.add(lists);
  // A counting sort: each bound starts at the end of its node's list, and moves to the start as the list fills.
  const listBounds = new Uint32Array(edges.nodeCount + 1);
  for (const node of nodeOf) listBounds[node]!++;
  listBounds.reduce((end, count, node) => (listBounds[node] = end + count), listsAt);
  nodeOf.forEach((node, key) => (lists[--listBounds[node]! - listsAt] = rules[key]!));

  const { header } = writer;
  header[layout.AT_RULE_LISTS] = writer.add(listBounds);
  header[layout.AT_EDGES] = writer.add(edges.slots);
  header[layout.EDGE_SHIFT] = edges.shift;
  header[layout.ROOT_COUNT] = roots.includes(layout.BYTES_ROOT) ? 2 : Math.min(roots.length, 1);
  return edges.nodeCount;
}
