/** Finds leftmost-first matches: a forward DFA finds where one ends, and a backward DFA where it starts. */
import type { Node } from './ast.js';
import { DeadEnds, type DeadEnd } from './dead-ends.js';
import { DEAD, LazyDfa, type SavedState } from './dfa.js';
import type { Haystack } from './haystack.js';
import { LeadTracer } from './lead-tracer.js';
import { buildNfa } from './nfa.js';
import { readBack } from './read-back.js';

/** `open`: the readable bytes ran out before the search was decided. */
export type Outcome = 'found' | 'none' | 'open';

/** An open search, which can go on when there are more bytes. */
export interface PausedSearch {
  readonly position: number;
  readonly state: SavedState;
  /** Of the best match so far, or -1. */
  readonly end: number;
}

/** How far a search reads before it first compares itself with known dead ends. The distance then doubles. */
const FIRST_CHECK = 64;
/** A search that read this far past its match leaves a dead end. */
const LONG_OVERSHOOT = 512;

export class Searcher {
  /** The match, after `found`. */
  start = 0;
  end = 0;
  /** How far the last search read. */
  reach = 0;
  /** After `open`. */
  paused: PausedSearch | undefined;

  readonly lead: LeadTracer;

  private readonly forward: LazyDfa;
  private backward: LazyDfa | undefined;
  private readonly deadEnds: DeadEnds;

  /** `lead` covers what a match can have before its anchor. */
  constructor(
    private readonly pattern: Node,
    lead: Node,
    private readonly cache: { readonly cacheWords?: number } = {},
  ) {
    const nfa = buildNfa(pattern, { ranked: true });
    this.forward = new LazyDfa(nfa, { initial: [nfa.restart], preferFirst: true, ...cache });
    this.lead = new LeadTracer(lead, cache);
    this.deadEnds = new DeadEnds(this.forward);
  }

  get memoryBytes(): number {
    let bytes = this.forward.memoryBytes + (this.backward?.memoryBytes ?? 0);
    for (const dfa of this.lead.dfas) bytes += dfa.memoryBytes;
    return bytes;
  }

  trim(): void {
    for (const dfa of [this.forward, this.backward, ...this.lead.dfas]) dfa?.trim();
  }

  /** Call before the first search of each haystack. `deadEnd` must be from the same input, and in its readable part. */
  begin(deadEnd?: DeadEnd): void {
    this.deadEnds.reset(deadEnd);
  }

  /** For `begin`, in any worker that goes on searching this input from `position`. */
  deadEndFrom(haystack: Haystack, position: number): DeadEnd | undefined {
    return this.deadEnds.from(haystack, position);
  }

  /** Looks for the leftmost match that starts from `from` up to, but not at, `startLimit`. It may be empty. */
  find(haystack: Haystack, from: number, startLimit: number, paused?: PausedSearch): Outcome {
    const dfa = this.forward;
    let state = paused ? dfa.restore(paused.state) : dfa.start(haystack.kindAt(from - 1));
    let position = paused?.position ?? from;
    let end = paused?.end ?? -1;
    let nextCheck = position + FIRST_CHECK;

    while (state !== DEAD && position < haystack.end) {
      const { bytes, origin } = haystack.cover(position);
      const stop = Math.min(haystack.to, haystack.end, nextCheck, position < startLimit ? startLimit : nextCheck);
      if (position - from > LONG_OVERSHOOT) state = dfa.runFar(bytes, position - origin, stop - origin, state);
      else state = dfa.run(bytes, position - origin, stop - origin, state);
      position = dfa.stoppedAt + origin;
      if (dfa.matchAt >= 0) end = dfa.matchAt + origin;
      if (position === startLimit) state = dfa.withoutRestart(state);
      if (position !== nextCheck) continue;
      nextCheck += position - from;
      if (end < 0 || state === DEAD) continue;
      const here = { position, state: dfa.save(state) };
      state = this.deadEnds.has(haystack, end, here) ? DEAD : dfa.restore(here.state);
    }

    this.reach = position;
    // A match that takes a line's end along must not wait for the next line of a live stream.
    if (state !== DEAD && !haystack.isFinal && !(haystack.endsLineAt(position) && dfa.isDecided(state))) {
      this.paused = { position, state: dfa.save(state), end };
      return 'open';
    }
    if (dfa.matchesAtEdge(state)) end = position;
    if (end < 0) return 'none';
    this.end = end;
    this.start = startLimit === from + 1 ? from : this.startOfMatch(haystack, from, end);
    if (position - end > LONG_OVERSHOOT) this.deadEnds.add(haystack, from, end);
    return 'found';
  }

  /**
   * After `found`: counts the matches that follow closely and end before `limit`, and moves `end` to that of the last.
   * It seeks no starts, and leaves to `find` whatever takes more than the plain automaton.
   */
  countOn(haystack: Haystack, limit: number): number {
    if (this.pattern.minLength === 0 || this.end >= limit) return 0;
    const { bytes, origin } = haystack.cover(this.end - 1);
    const stop = Math.min(limit, haystack.to, haystack.end);
    const count = this.forward.count(bytes, this.end - origin, stop - origin, LONG_OVERSHOOT);
    this.end = this.forward.stoppedAt + origin;
    return count;
  }

  private startOfMatch(haystack: Haystack, floor: number, end: number): number {
    if (this.pattern.minLength === this.pattern.maxLength) return end - this.pattern.minLength;
    if (!this.backward) {
      const nfa = buildNfa(this.pattern, { backward: true });
      this.backward = new LazyDfa(nfa, { initial: [nfa.start], preferFirst: false, ...this.cache });
    }
    return readBack(this.backward, haystack, floor, end);
  }
}
