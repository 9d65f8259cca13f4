/**
 * The byte automaton of one character class: a small acyclic graph with equal suffixes shared. Its edges are
 * relative, so all copies of the class in an NFA (think of `\pL{100}`) use the same edge lists.
 */
import { clip, covers, MAX_CODE_POINT, type Ranges } from './ranges.js';

/** Per node, triples of lowest byte, highest byte and the distance to the next node. Node 0 is the entry. */
export type ClassAutomaton = readonly (readonly number[])[];

/** The distance on an edge that completes the character. */
export const EXIT = 0;

const DONE = -1;
const SEQUENCES = [
  { firstLead: 0xc2, lastLead: 0xdf, trailing: 1, low: 0x80, high: 0x7ff },
  { firstLead: 0xe0, lastLead: 0xef, trailing: 2, low: 0x800, high: 0xffff },
  { firstLead: 0xf0, lastLead: 0xf4, trailing: 3, low: 0x10000, high: MAX_CODE_POINT },
];

export function byteAutomaton(ranges: Ranges): ClassAutomaton {
  return [edgesTo(ranges, EXIT)];
}

/** The patterns of a set mostly use the same few classes. */
const recent = new Map<string, ClassAutomaton>();
const MAX_RECENT = 512;
const MAX_RECENT_BOUNDS = 64;

export function utf8Automaton(ranges: Ranges): ClassAutomaton {
  if (ranges.length > MAX_RECENT_BOUNDS) return buildUtf8Automaton(ranges);
  const key = ranges.join();
  if (!recent.has(key)) {
    if (recent.size === MAX_RECENT) recent.clear();
    recent.set(key, buildUtf8Automaton(ranges));
  }
  return recent.get(key)!;
}

function buildUtf8Automaton(ranges: Ranges): ClassAutomaton {
  const nodes = [edgesTo(clip(ranges, 0, 0x7f), DONE)];
  const known = new Map<string, number>();

  /** Adds an edge for each byte from `first` to `last`. Byte `first` leads to the code points from `base` on. */
  function branch(edges: number[], set: Ranges, first: number, last: number, base: number, trailing: number): void {
    const width = 64 ** trailing;
    let fullTarget: number | undefined;
    for (let byte = first, low = base; byte <= last; byte++, low += width) {
      const part = clip(set, low, low + width - 1);
      if (part.length === 0) continue;
      const isFull = covers(part, low, low + width - 1);
      const target = isFull ? (fullTarget ??= node(part, low, trailing)) : node(part, low, trailing);
      if (edges.at(-1) === target && edges.at(-2) === byte - 1) edges[edges.length - 2] = byte;
      else edges.push(byte, byte, target);
    }
  }

  function node(set: Ranges, base: number, trailing: number): number {
    if (trailing === 0) return DONE;
    const edges: number[] = [];
    branch(edges, set, 0x80, 0xbf, base, trailing - 1);
    const key = edges.join();
    if (!known.has(key)) known.set(key, nodes.push(edges) - 1);
    return known.get(key)!;
  }

  // RE2 lets a class that has everything beyond ASCII take overlong and too-high sequences as well.
  const isLoose = covers(ranges, 0x80, MAX_CODE_POINT);
  for (const { firstLead, lastLead, trailing, low, high } of SEQUENCES) {
    const set = isLoose ? [0, 2 * MAX_CODE_POINT] : clip(ranges, low, high);
    const base = (firstLead & (0x3f >> trailing)) * 64 ** trailing;
    if (set.length > 0) branch(nodes[0]!, set, firstLead, lastLead, base, trailing);
  }
  return nodes.map((edges, from) =>
    edges.map((value, i) => (i % 3 < 2 ? value : value === DONE ? EXIT : value - from)),
  );
}

/** The automaton that reads the same characters from their last byte to their first. */
export function reverseAutomaton(automaton: ClassAutomaton): ClassAutomaton {
  const nodes = automaton.map((): number[] => []);
  automaton.forEach((edges, from) => {
    for (let i = 0; i < edges.length; i += 3) {
      // Entry and exit swap places: the old exit becomes node 0.
      const to = edges[i + 2] === EXIT ? 0 : from + edges[i + 2]!;
      nodes[to]!.push(edges[i]!, edges[i + 1]!, from === 0 ? EXIT : from - to);
    }
  });
  return nodes;
}

function edgesTo(ranges: Ranges, target: number): number[] {
  return ranges.flatMap((bound, i) => (i % 2 === 0 ? [bound] : [bound, target]));
}
