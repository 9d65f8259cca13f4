/** The CPU backend: the same stages over the same tables as the shaders, with no frontier stored in between. */
import { whenResting } from '../base/rest.js';
import type { Measured } from '../policy/roofline.js';
import { markWordsIn } from '../protocol/launch.js';
import { crowded, type Crowded, type Measures } from '../protocol/worker.js';
import { UNLABELLED } from '../rules/tables/layout.js';
import type { Candidates, Finder, HostSearch } from '../worker/finder.js';
import { BLOCK_BYTES, Kernels, type SurvivorSink } from './kernels.js';
import { measureHost } from './probe.js';

const NOTHING = new Uint32Array(0);

let kernels: Kernels | undefined;
whenResting(() => (kernels = undefined));

class Survivors implements SurvivorSink {
  candidates = 0;
  length = 0;
  pairs = NOTHING;
  isDense = false;
  readonly marks: Uint32Array;

  constructor(private readonly search: HostSearch) {
    this.marks = search.hasMarks
      ? new Uint32Array(markWordsIn(search.text.length, search.tuning.segmentBytes))
      : NOTHING;
  }

  get isCrowded(): boolean {
    return this.isDense || this.length > 2 * this.search.maxCandidates;
  }

  take(found: Uint32Array, origin: number, candidates: number): boolean {
    this.candidates += candidates;
    if (this.length + found.length > this.pairs.length) {
      const larger = new Uint32Array(2 * this.length + found.length);
      larger.set(this.pairs);
      this.pairs = larger;
    }
    const { denseFrom, tuning } = this.search;
    for (let i = 0; i < found.length; i += 2) {
      if (found[i + 1]! >= UNLABELLED) {
        const segment = Math.floor((found[i]! + origin) / tuning.segmentBytes);
        this.marks[segment >> 5]! |= 1 << segment;
      } else {
        this.pairs[this.length++] = found[i]! + origin;
        this.pairs[this.length++] = found[i + 1]!;
      }
    }
    if (denseFrom && found.length > 0) this.isDense ||= this.length / 2 > denseFrom(found.at(-2)! + origin);
    return !this.isCrowded;
  }
}

/** Its results stay valid, and it may be called again while they are in use. */
export function findOnHost(search: HostSearch, measures: Measures): Candidates | Crowded {
  const startedAt = performance.now();
  const { set, text, anchorEnd, maxCandidates, countsLines, hasMarks } = search;
  const { segmentBytes } = search.tuning;
  kernels ??= new Kernels();
  const survivors = new Survivors(search);
  const segments = countsLines ? new Uint32Array(text.length / segmentBytes) : NOTHING;
  const blockBytes = BLOCK_BYTES - (BLOCK_BYTES % segmentBytes);
  const end = countsLines ? text.length : anchorEnd;
  for (let from = 0; from < end && !survivors.isCrowded; from += blockBytes) {
    const to = Math.min(from + blockBytes, end);
    kernels.load(set.tables, text, from, to);
    const firstAnchor = Math.max(from, segmentBytes);
    if (firstAnchor < Math.min(to, anchorEnd)) kernels.find(firstAnchor, Math.min(to, anchorEnd), hasMarks, survivors);
    if (countsLines) segments.set(kernels.locate(from, to, segmentBytes), from / segmentBytes);
  }
  const { pairs, length, marks } = survivors;
  measures.ms.device = performance.now() - startedAt;
  measures.frontier = survivors.candidates;
  measures.survivors = length / 2;
  if (survivors.isDense) measures.isDense = true;
  if (!survivors.isCrowded)
    return { type: 'candidates', pairs: pairs.subarray(0, length), marks, segments, segmentBytes };
  let reached = 0;
  for (let i = 0; i < length; i += 2) reached = Math.max(reached, pairs[i]!);
  return crowded(((length / 2 / maxCandidates) * (anchorEnd - segmentBytes)) / (reached + 1 - segmentBytes));
}

export class CpuFinder implements Finder {
  readonly findOnHost = findOnHost;

  async probe(): Promise<Measured> {
    return measureHost();
  }
}
