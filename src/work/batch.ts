/** Runs one batch in a worker: read the pieces, have the backend find candidates, and resolve them. */
import { asError } from '../errors.js';
import { HitWriter } from '../hits/describe.js';
import { HitTableBuilder } from '../hits/hit-table.js';
import { Locator } from '../hits/locator.js';
import type { Matchers } from '../hits/matchers.js';
import { resolvePiece } from '../hits/resolve.js';
import { groupSurvivors } from '../hits/survivors.js';
import { readSource, type SpoolFds } from '../inputs/source.js';
import { MiB } from '../limits.js';
import { Haystack } from '../regex/haystack.js';
import { layOut, PADDING, type Slot } from './batch-layout.js';
import type { Finder } from './finder.js';
import { emptyReport, noMeasures, type BatchTask, type Done, type Unreadable } from './tasks.js';

/** Revealed text makes a batch crowded too. */
const MAX_TEXT_LENGTH = 64 * MiB;
const BUFFER_HEADROOM = 1.25;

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
  const countsLines = pieces.some((piece) => piece.detail);
  const search = { set: matchers.set, tuning, launch, memory, text, anchorEnd, maxSurvivors, countsLines };
  const found = await finder.find(search, measures, report);
  onDispatched();
  if ('excess' in found) return { outcome: found, measures, report };

  const resolveAt = performance.now();
  const starts = slots.map(({ piece, origin }) => piece.start - origin);
  const anchors = groupSurvivors(found.survivors, starts);
  // A table's rows are all described or none is, and scans of both kinds can share a batch.
  const counted = new HitTableBuilder(Infinity);
  const described = new HitTableBuilder(canShrink ? MAX_TEXT_LENGTH : Infinity);
  const results = slots.map(({ piece, origin, start, trustedEnd }, i) => {
    const haystack = Haystack.of({ bytes: text, origin, start, end: piece.readableEnd }, piece.isFinal);
    const { segmentBytes } = tuning;
    const counts = found.segments.subarray(starts[i]! / segmentBytes, (piece.readableEnd - origin) / segmentBytes);
    const locator = new Locator(haystack, piece.start, { counts, segmentBytes });
    const writer = new HitWriter(
      piece.detail ? described : counted,
      matchers.set,
      piece.inputName,
      haystack,
      locator,
      piece.detail,
    );
    return faults[i] ?? resolvePiece({ ...piece, trustedEnd, haystack, anchors: anchors[i]! }, matchers, writer);
  });
  const outcome = described.isFull
    ? { excess: 2 }
    : { counted: counted.finish(), described: described.finish(), pieces: results };
  measures.ms.resolve = performance.now() - resolveAt;
  return { outcome, measures, report };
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
