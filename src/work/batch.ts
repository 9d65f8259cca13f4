/** Runs one batch in a worker: read the pieces, have the backend find candidates, and resolve them. */
import { asError } from '../errors.js';
import { HitTableBuilder } from '../hits/hit-table.js';
import type { PieceResult } from '../hits/join.js';
import type { Matchers } from '../hits/matchers.js';
import { groupSurvivors } from '../hits/survivors.js';
import { readSource, type SpoolFds } from '../inputs/source.js';
import { MiB } from '../limits.js';
import { Haystack } from '../regex/haystack.js';
import { layOut, PADDING, type Slot } from './batch-layout.js';
import type { Candidates, Finder } from './finder.js';
import { HostSearcher, Overcrowded } from './host-search.js';
import { resolveAll } from './piece.js';
import { attempt, haystackOf } from './readings.js';
import { emptyReport, isLast, noMeasures, type BatchTask, type Done, type Outcomes, type Unreadable } from './tasks.js';

/** Revealed text makes a batch crowded too. */
const MAX_TEXT_LENGTH = 64 * MiB;
const BUFFER_HEADROOM = 1.25;

const NOTHING: PieceResult = { firstRow: 0, endRow: 0, looseEndRow: 0, open: [] };

/** Serves every batch, since a worker runs one at a time. */
let buffer = new Uint8Array(0);

export async function runBatch(
  { pieces, tuning, launch, memory }: BatchTask,
  matchers: Matchers,
  finder: Finder,
  spoolFds: SpoolFds,
  onDispatched: () => void,
): Promise<Done<BatchTask>> {
  const report = emptyReport();
  const measures = noMeasures();
  const { slots, length, anchorEnd } = layOut(pieces, tuning.segmentBytes);
  const readAt = performance.now();
  if (buffer.length < length) buffer = new Uint8Array(Math.ceil(BUFFER_HEADROOM * length));
  const text = buffer.subarray(0, length);
  const faults = fill(text, slots, spoolFds);
  measures.ms.read = performance.now() - readAt;

  const canShrink = pieces.length > 1 || pieces[0]!.end - pieces[0]!.start > 1;
  const maxSurvivors = canShrink ? tuning.maxSurvivors : Infinity;
  const countsLines = pieces.some((piece) => piece.options.describes);
  const search = { set: matchers.set, tuning, launch, memory, text, anchorEnd, maxSurvivors, countsLines };
  const found = await finder.find(search, measures, report);
  onDispatched();
  if ('excess' in found) return { outcome: found, measures, report };

  const resolveAt = performance.now();
  const host = new HostSearcher(finder.findOnHost, matchers, tuning, maxSurvivors);
  const outcome = resolveBatch({ text, slots, faults, found }, host, spoolFds, canShrink);
  measures.ms.resolve = performance.now() - resolveAt;
  return { outcome, measures, report };
}

interface Searched {
  readonly text: Uint8Array;
  readonly slots: readonly Slot[];
  readonly faults: readonly (Unreadable | undefined)[];
  readonly found: Candidates;
}

function resolveBatch(
  { text, slots, faults, found }: Searched,
  host: HostSearcher,
  spoolFds: SpoolFds,
  canShrink: boolean,
): Outcomes['batch'] {
  const { segmentBytes } = host;
  const { set } = host.matchers;
  const starts = slots.map(({ piece, origin }) => piece.start - origin);
  const anchorsOf = groupSurvivors(found.survivors, starts);
  const needsAnchors = set.pathRules.length === 0 && !set.regexes.some((rule) => rule.isSequential);
  // A table's rows are all described or none is, and scans of both kinds can share a batch.
  const counted = new HitTableBuilder(Infinity);
  const described = new HitTableBuilder(canShrink ? MAX_TEXT_LENGTH : Infinity);
  try {
    const pieces = slots.map(({ piece, origin, start, trustedEnd }, i) => {
      const anchors = anchorsOf[i]!;
      const isQuiet = anchors.size === 0 && isLast(piece) && !piece.encoding && piece.options.layers.length === 0;
      if (faults[i] ?? (isQuiet && needsAnchors)) return faults[i] ?? NOTHING;
      const stretch = { bytes: text, origin, start, end: piece.readableEnd };
      const counts = found.segments.subarray(starts[i]! / segmentBytes, (piece.readableEnd - origin) / segmentBytes);
      const haystack = Haystack.of(stretch, piece.isFinal);
      const searched = {
        start: piece.start,
        end: piece.end,
        trustedEnd,
        haystack,
        anchors,
        segments: { counts, segmentBytes },
      };
      const table = piece.options.describes ? described : counted;
      return attempt(() => resolveAll(piece, haystackOf(piece, spoolFds, stretch), searched, host, table));
    });
    return described.isFull ? { excess: 2 } : { counted: counted.finish(), described: described.finish(), pieces };
  } catch (error) {
    if (error instanceof Overcrowded) return { excess: Math.max(error.excess, 2) };
    throw error;
  }
}

function fill(text: Uint8Array, slots: readonly Slot[], spoolFds: SpoolFds): (Unreadable | undefined)[] {
  let filled = 0;
  const faults = slots.map(({ piece, origin, start }) => {
    try {
      readSource(piece.source, spoolFds, start, text.subarray(start - origin, piece.readableEnd - origin));
    } catch (error) {
      // Spooled bytes can be gone too, once their scan is cancelled, and that must not fail its batch-mates.
      return { fault: asError(error).message };
    }
    text.fill(PADDING, filled, start - origin);
    filled = piece.readableEnd - origin;
    return undefined;
  });
  text.fill(PADDING, filled);
  return faults;
}
