/** Finds how far before an anchor a match may have begun. It may say too far, never too near. */
import { choice, sequence, someNode, type Node } from './ast.js';
import { LazyDfa, type DfaOptions } from './dfa.js';
import type { Haystack } from './haystack.js';
import { flatten } from './lead.js';
import { isWideGap } from './loosen.js';
import { buildNfa } from './nfa.js';
import { MAX_DEPTH } from './prefixes.js';
import { readBack } from './read-back.js';

/** A position from `floor` on, before which no prefix of a part of the lead can start that ends at `end`. */
type Trace = (haystack: Haystack, floor: number, end: number) => number;

/** A part this short is cheaper to read forward than to trace back. */
const SHORT_PART = 4;

const hasWideGap = (node: Node): boolean => someNode(node, isWideGap);

export class LeadTracer {
  readonly dfas: LazyDfa[] = [];
  /** All of the lead is read back, so a match most often starts just where it says. */
  readonly isExact: boolean;
  readonly earliestStart: Trace;

  constructor(
    lead: Node,
    private readonly cache: Pick<DfaOptions, 'cacheWords'>,
  ) {
    this.isExact = lead.maxLength > SHORT_PART && !hasWideGap(lead);
    this.earliestStart = this.traceOf(lead, 0);
  }

  /** Counting through a wide gap takes a new state at nearly every byte, so such a gap is passed over by its length. */
  private traceOf(node: Node, depth: number): Trace {
    const hasGap = hasWideGap(node);
    if (node.maxLength <= SHORT_PART || (hasGap && node.maxLength < Infinity))
      return (_, floor, end) => Math.max(floor, end - node.maxLength);
    const parts = flatten(node);
    if (!hasGap || depth === MAX_DEPTH) return this.readingBack(node);
    const tracesOf = (nodes: readonly Node[], join: typeof sequence): Trace[] =>
      apartFromGaps(nodes).map((run) => this.traceOf(join(run), depth + 1));
    if (parts.length > 1) {
      const traces = tracesOf(parts, sequence);
      return (haystack, floor, end) => traces.reduceRight((at, trace) => trace(haystack, floor, at), end);
    }
    if (parts[0]!.kind !== 'choice') return this.readingBack(node);
    const traces = tracesOf(parts[0]!.parts, choice);
    return (haystack, floor, end) => traces.reduce((at, trace) => Math.min(at, trace(haystack, floor, end)), end);
  }

  private readingBack(node: Node): Trace {
    // Starting in every state reads back any prefix: a match through a later anchor may start first.
    const nfa = buildNfa(node, { backward: true });
    const initial = Array.from({ length: nfa.restart }, (_, state) => state);
    const dfa = new LazyDfa(nfa, { initial, preferFirst: false, ...this.cache });
    this.dfas.push(dfa);
    return (haystack, floor, end) => (end <= floor ? floor : readBack(dfa, haystack, floor, end));
  }
}

/** Each node with a wide gap stands alone, and those between them stay together. */
function apartFromGaps(nodes: readonly Node[]): Node[][] {
  const runs: Node[][] = [[]];
  for (const node of nodes) {
    if (hasWideGap(node)) runs.push([node], []);
    else runs.at(-1)!.push(node);
  }
  return runs.filter(({ length }) => length > 0);
}
