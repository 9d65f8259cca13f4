/** Runs one batch in a worker: read the pieces, have the backend find candidates, and resolve them. */
import { MiB } from '../base/limits.js';
import { contextStart, layOut, type Slot } from '../protocol/batch-layout.js';
import { HitTableBuilder } from '../protocol/hit-table.js';
import { unpackPieces } from '../protocol/piece-list.js';
import { isLast, type Piece, type PieceResult } from '../protocol/piece.js';
import { expandRuns, foldRuns } from '../protocol/runs.js';
import type { SourceReader } from '../protocol/source.js';
import {
  emptyReport,
  noMeasures,
  NOTHING,
  type BatchTask,
  type Done,
  type Outcomes,
  type Part,
  type Unreadable,
  type Wanting,
} from '../protocol/worker.js';
import { Haystack } from '../regex/haystack.js';
import { BatchText } from './batch-text.js';
import { groupCandidates } from './candidates.js';
import type { Candidates, Finder } from './finder.js';
import { HostSearcher, Overcrowded } from './host-search.js';
import type { Matchers } from './matchers.js';
import { pagedLoader } from './pages.js';
import { resolveAll } from './piece.js';
import { attempt, readerOf } from './readings.js';

/** Revealed text makes a batch crowded too. */
const MAX_TEXT_LENGTH = 64 * MiB;
const BUFFER_HEADROOM = 1.25;

/** Serves every batch, since a worker runs one at a time. */
let buffer = new Uint8Array(0);

interface Searched {
  /** As the queue knows them. */
  readonly given: readonly Piece[];
  /** Nothing if it is only on the device. */
  readonly text: Uint8Array | undefined;
  readonly slots: readonly Slot[];
  readonly faults: readonly (Unreadable | undefined)[];
  readonly found: Candidates;
}

export async function runBatch(
  { pieces: list, tuning, launch, memory, textPlace, block }: BatchTask,
  matchers: Matchers,
  finder: Finder,
  reader: SourceReader,
  onDispatched: () => void,
): Promise<Done<BatchTask>> {
  const given = unpackPieces(list);
  const pieces = expandRuns(given);
  const report = emptyReport();
  const measures = noMeasures();
  const { slots, length, anchorEnd } = block
    ? { ...block, slots: block.places.map((place, i): Slot => ({ ...place, piece: pieces[i]! })) }
    : layOut(pieces, tuning.segmentBytes);
  const partOf = ({ piece, origin }: Slot): Part => ({
    source: piece.source,
    origin,
    start: contextStart(piece.start),
    end: piece.readableEnd,
  });
  const source = new BatchText(block ? (block.parts ?? []) : slots.map(partOf), reader);
  if (textPlace !== 'device' && buffer.length < length) buffer = new Uint8Array(Math.ceil(BUFFER_HEADROOM * length));
  const text = textPlace === 'device' ? undefined : buffer.subarray(0, length);
  if (text) source.write(text, 0);
  measures.ms.read = source.readMs;

  const canShrink = block !== undefined || pieces.length > 1 || pieces[0]!.end - pieces[0]!.start > 1;
  const maxCandidates = canShrink ? tuning.maxCandidates : Infinity;
  const countsLines = pieces.some((piece) => piece.options.describes);
  const search = { set: matchers.set, tuning, anchorEnd, maxCandidates, countsLines };
  const write = (target: Uint8Array, position: number): boolean => {
    if (!text) return source.write(target, position);
    target.set(text);
    return true;
  };
  const found =
    text && textPlace === 'host'
      ? finder.findOnHost({ ...search, text }, measures)
      : await finder.findOnDevice!({ ...search, launch, memory, length, block: block?.key, write }, measures, report);
  // Where inputs are read straight into staging memory, the upload's time has the reading in it.
  measures.ms.upload -= source.readMs - measures.ms.read;
  measures.ms.read = source.readMs;
  // It stops the dispatch timeout. Without survivors, the answer itself comes at once.
  if ('excess' in found) return { outcome: found, measures, report };
  if (measures.survivors > 0 || pieces.some((piece) => isDecoded(piece) || !isLast(piece))) onDispatched();

  const resolveAt = performance.now();
  const host = new HostSearcher(finder.findOnHost, matchers, tuning, maxCandidates);
  const outcome = resolveBatch({ given, text, slots, faults: source.faults, found }, host, reader, canShrink);
  measures.ms.resolve = performance.now() - resolveAt;
  return { outcome, measures, report };
}

function isDecoded({ encoding, options }: Piece): boolean {
  return encoding !== undefined || options.layers.length > 0;
}

function resolveBatch(
  { given, text, slots, faults, found }: Searched,
  host: HostSearcher,
  reader: SourceReader,
  canShrink: boolean,
): Outcomes['batch'] {
  const { segmentBytes } = host;
  const { set } = host.matchers;
  const anchorsOf = groupCandidates(
    found.survivors,
    slots.map(({ piece, origin }) => piece.start - origin),
    slots.map(({ piece, origin, trustedEnd }) => Math.max(piece.end, trustedEnd) - origin),
  );
  const isSequential = set.regexes.some((rule) => rule.isSequential);
  // A table's rows are all described or none is, and scans of both kinds can share a batch.
  const counted = new HitTableBuilder(Infinity);
  const described = new HitTableBuilder(canShrink ? MAX_TEXT_LENGTH : Infinity);

  function resolveSlot({ piece, origin, trustedEnd }: Slot, i: number): PieceResult | Unreadable | Wanting {
    const { start, end, readableEnd, isFinal, readable } = piece;
    const anchors = anchorsOf[i];
    const isQuiet = !anchors && isLast(piece) && !isDecoded(piece) && !isSequential;
    if (faults[i] ?? (isQuiet && !host.matchers.mayHitPath(piece.inputName))) return faults[i] ?? NOTHING;
    const read = readerOf(piece, reader);
    const stretch = text && { bytes: text, origin, start: contextStart(start), end: readableEnd };
    const load = stretch ? () => stretch : pagedLoader(read, readable);
    const whole = stretch ? Haystack.over(read, readable, stretch) : new Haystack(load, readable.end, readable.isFinal);
    const counts = found.segments.subarray(
      (start - origin) / segmentBytes,
      (Math.max(end, trustedEnd) - origin) / segmentBytes,
    );
    const haystack = new Haystack(load, readableEnd, isFinal);
    const searched = { start, end, origin, trustedEnd, haystack, anchors, segments: { counts, segmentBytes } };
    return attempt(() => resolveAll(piece, whole, searched, host, piece.options.describes ? described : counted));
  }

  try {
    const pieces = foldRuns(given, slots.map(resolveSlot));
    return described.isFull ? { excess: 2 } : { counted: counted.finish(), described: described.finish(), pieces };
  } catch (error) {
    if (error instanceof Overcrowded) return { excess: Math.max(error.excess, 2) };
    throw error;
  }
}
