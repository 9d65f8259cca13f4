/** The CPU backend: the same stages over the same tables as the shaders, with no frontier stored in between. */
import type { Measured } from '../policy/roofline.js';
import type { Candidates, Finder, HostSearch, Search } from '../work/finder.js';
import type { Crowded, Measures } from '../work/tasks.js';
import { dense } from './dense.js';
import { filter, MAX_BLOCK_BYTES } from './filter.js';
import { locate } from './locate.js';
import { measureHost } from './probe.js';
import { Verifier } from './verify.js';

/** Its results stay valid, and it may be called again while they are in use. */
export function findOnHost(search: HostSearch, measures: Measures): Candidates | Crowded {
  const startedAt = performance.now();
  const { set, text, tuning, anchorEnd, maxSurvivors } = search;
  // V8 does arithmetic on signed words much faster.
  const tables = new Int32Array(set.tables.buffer, set.tables.byteOffset, set.tables.length);
  const verifier = new Verifier(tables, text, maxSurvivors);
  // Crowding is checked between blocks, so a block's candidates must be bounded too.
  const rulesPerByte = set.regexes.length + Math.min(set.traits.length, 256);
  const blockBytes = Math.min(MAX_BLOCK_BYTES, Math.ceil(2 ** 23 / rulesPerByte));
  let scanned = tuning.segmentBytes;
  for (; scanned < anchorEnd && !verifier.isCrowded; scanned += blockBytes) {
    const end = Math.min(scanned + blockBytes, anchorEnd);
    filter(tables, text, scanned, end, verifier);
    dense(tables, text, scanned, end, verifier);
  }
  const { survivors, isCrowded } = verifier;
  const segments = search.countsLines && !isCrowded ? locate(text, tuning.segmentBytes) : new Uint32Array(0);
  measures.ms.device = performance.now() - startedAt;
  measures.frontier = verifier.frontier;
  measures.survivors = verifier.count;
  if (isCrowded) return { excess: (verifier.count / maxSurvivors) * Math.max(1, anchorEnd / scanned) };
  return { survivors, segments };
}

export class CpuFinder implements Finder {
  readonly findOnHost = findOnHost;

  async find(search: Search, measures: Measures): Promise<Candidates | Crowded> {
    return findOnHost(search, measures);
  }

  async probe(): Promise<Measured> {
    return measureHost();
  }

  release(): void {
    // The tables are read where they are, so nothing is held.
  }
}
