/** Finds the entry of a baseline, or of `--ignore`, that a hit is known by. */
import { isOfPlace, stemOf } from '../../protocol/fingerprint.js';
import type { Hit } from '../../protocol/hit.js';
import type { BaselineEntry } from './baseline-file.js';

export interface Sighting {
  readonly hit: Hit;
  /** In git, a hit on a line that has not changed is not. */
  readonly isWanted: boolean;
  entry?: BaselineEntry | undefined;
}

export class KnownHits {
  private readonly byFingerprint = new Map<string, BaselineEntry>();
  /** Without those from history, where one secret can have an entry for each of its places. */
  private readonly byStem = new Map<string, BaselineEntry[]>();

  constructor(entries: readonly BaselineEntry[]) {
    const sorted = entries.toSorted(
      (a, b) => Number(a.fingerprint > b.fingerprint) - Number(a.fingerprint < b.fingerprint),
    );
    for (const entry of sorted) {
      if (this.byFingerprint.has(entry.fingerprint)) continue;
      this.byFingerprint.set(entry.fingerprint, entry);
      if (entry.commit === undefined) addTo(this.byStem, stemOf(entry.fingerprint), entry);
    }
  }

  /** Whether the other hits of its input are needed to tell if it is known. */
  mayHaveMoved(hit: Hit): boolean {
    return this.byStem.has(stemOf(hit.fingerprint)) && isOfPlace(hit);
  }

  /** Sets each one's `entry`. With a hit that may have moved, they must include all the later hits of its input. */
  match(sightings: readonly Sighting[]): void {
    const alike = new Map<string, Sighting[]>();
    for (const sighting of sightings) {
      const { fingerprint, replaces = [], hiddenHashes = [] } = sighting.hit;
      for (const one of [...hiddenHashes, fingerprint, ...replaces]) sighting.entry ??= this.byFingerprint.get(one);
      const isSettled = sighting.entry && (sighting.entry.fingerprint !== fingerprint || sighting.entry.commit);
      if (!isSettled && this.mayHaveMoved(sighting.hit)) addTo(alike, stemOf(fingerprint), sighting);
    }
    for (const [stem, group] of alike) matchMoved(group, this.byStem.get(stem)!);
  }
}

/** Hits with one stem look alike. They have only moved if there are no more of them than entries. */
function matchMoved(group: readonly Sighting[], entries: readonly BaselineEntry[]): void {
  const unmatched = group.filter(({ entry }) => !entry);
  if (new Set(group.map(({ hit }) => hit.fingerprint)).size > entries.length) {
    // One is new. If no other would be reported, it may have pushed a known one out of its place.
    if (!unmatched.some(({ isWanted }) => isWanted)) for (const sighting of group) sighting.entry = undefined;
    return;
  }
  const taken = new Set(group.map(({ entry }) => entry));
  const free = entries.filter((entry) => !taken.has(entry));
  for (const [i, sighting] of unmatched.entries()) sighting.entry = free[i] ?? free.at(-1);
}

function addTo<T>(lists: Map<string, T[]>, key: string, item: T): void {
  (lists.get(key) ?? lists.set(key, []).get(key)!).push(item);
}
