/** Finds how far before an anchor a match may have begun. It may say too far, never too near. */
import { choice, sequence, someNode, type Node } from './ast.js';
import { LazyDfa, type DfaOptions } from './dfa.js';
import type { Haystack } from './haystack.js';
import { flatten } from './lead.js';
import { isWideGap } from './loosen.js';
import { buildNfa } from './nfa.js';
import { MAX_DEPTH } from './prefixes.js';
import { readBack } from './read-back.js';

/**
 * A position from `floor` on, before which no prefix of a part of the lead can start that ends at `end`. Starts before the
 * floor count only with `orBefore`, and then give the floor.
 */
type Trace = (haystack: Haystack, floor: number, end: number, orBefore: boolean) => number;

/** A part this short is cheaper to read forward than to trace back. */
const SHORT_PART = 4;

const hasWideGap = (node: Node): boolean => someNode(node, isWideGap);

export class LeadTracer {
  readonly dfas: LazyDfa[] = [];
  private exact: Trace | undefined;
  private rough: Trace | undefined;

  constructor(
    private readonly lead: Node,
    private readonly cache: Pick<DfaOptions, 'cacheWords'>,
  ) {}

  /** Whether `earliestStart` reads the text, so that a match most often starts just there. */
  get readsText(): boolean {
    return this.lead.maxLength > SHORT_PART;
  }

  /** A position from `floor` on, before which no match can start that has yet to reach its anchor at `anchor`. */
  earliestStart(haystack: Haystack, floor: number, anchor: number): number {
    if (anchor <= floor) return floor;
    return (this.exact ??= this.traceOf(this.lead))(haystack, floor, anchor, false);
  }

  /**
   * A rougher answer, which mostly settles a cut. Counting back through wide gaps in unseen text can take a new state at
   * each byte, so it passes over them by their length. A search from such a start would take even more states.
   */
  mayStartBefore(haystack: Haystack, limit: number, anchor: number): boolean {
    this.rough ??= hasWideGap(this.lead) ? this.roughTraceOf(this.lead, 0) : (this.exact ??= this.traceOf(this.lead));
    return this.rough(haystack, limit - 1, anchor, true) < limit;
  }

  private roughTraceOf(node: Node, depth: number): Trace {
    if (!hasWideGap(node) || depth === MAX_DEPTH) return this.traceOf(node);
    if (node.maxLength < Infinity) return byLength(node);
    const parts = flatten(node);
    const tracesOf = (nodes: readonly Node[], join: typeof sequence): Trace[] =>
      apartFromGaps(nodes).map((run) => this.roughTraceOf(join(run), depth + 1));
    if (parts.length > 1) {
      const traces = tracesOf(parts, sequence);
      return (haystack, floor, end, orBefore) =>
        traces.reduceRight((at, trace) => trace(haystack, floor, at, orBefore), end);
    }
    if (parts[0]!.kind !== 'choice') return this.traceOf(node);
    const traces = tracesOf(parts[0]!.parts, choice);
    return (haystack, floor, end, orBefore) =>
      traces.reduce((at, trace) => Math.min(at, trace(haystack, floor, end, orBefore)), end);
  }

  private traceOf(node: Node): Trace {
    if (node.maxLength <= SHORT_PART) return byLength(node);
    // Starting in every state reads back any prefix: a match through a later anchor may start first.
    const nfa = buildNfa(node, { backward: true });
    const initial = Array.from({ length: nfa.restart }, (_, state) => state);
    const dfa = new LazyDfa(nfa, { initial, preferFirst: false, ...this.cache });
    this.dfas.push(dfa);
    return (haystack, floor, end, orBefore) => (end <= floor ? floor : readBack(dfa, haystack, floor, end, orBefore));
  }
}

function byLength({ maxLength }: Node): Trace {
  return (_, floor, end) => Math.max(floor, end - maxLength);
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
