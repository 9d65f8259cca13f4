/** Runs one batch in a worker: read the pieces, have the backend find candidates, and resolve them. */
import { KiB, MiB } from '../base/limits.js';
import { returnableBuffer, whenResting } from '../base/rest.js';
import { contextStart } from '../protocol/batch-layout.js';
import { unpackPieces } from '../protocol/piece-list.js';
import {
  bytesIn,
  inputsIn,
  isLast,
  isWhole,
  skipOfRun,
  type FileRows,
  type Piece,
  type PieceResult,
  type Rows,
} from '../protocol/piece.js';
import type { SourceReader } from '../protocol/source.js';
import {
  crowded,
  emptyReport,
  noMeasures,
  type BatchTask,
  type Crowded,
  type Done,
  type Refused,
  type Resolved,
  type ScanResult,
} from '../protocol/worker.js';
import { Haystack, type Readable } from '../regex/haystack.js';
import { BatchText } from './batch-text.js';
import { groupCandidates } from './candidates.js';
import type { DeviceFinder } from './device-finder.js';
import type { Candidates, Finder } from './finder.js';
import { HostSearcher, Overcrowded } from './host-search.js';
import { segmentsOf } from './locator.js';
import type { Matchers } from './matchers.js';
import { pagedLoaders, pagesWith } from './pages.js';
import { resolveAll } from './piece.js';
import { attempt, readerOf } from './readings.js';
import { pairsWithin, sliced } from './slices.js';
import { slotsOf, type InputSlot } from './slots.js';
import { sweepThreshold } from './sweep.js';
import { HitTableBuilder } from './table-builder.js';
import { Marks } from './marks.js';

/** For a block, which cannot be cut, and for a small batch, whose hits may all lie in one encoded run. */
const LARGEST_TABLE_BYTES = 64 * MiB;
const SMALL_BATCH_BYTES = 64 * KiB;
const BUFFER_HEADROOM = 1.25;
const NO_ROWS: Rows = { type: 'rows', firstRow: 0, endRow: 0, looseEndRow: 0, open: [] };
/** One array for many lists crosses to the HTTP thread only once. */
const NO_FILE_ROWS = new Uint32Array(0);
const NO_CANDIDATES: Candidates = {
  type: 'candidates',
  pairs: new Uint32Array(0),
  marks: new Uint32Array(0),
  segments: new Uint32Array(0),
  segmentBytes: 1,
};

/** Serves every batch, since a worker runs one at a time. */
let buffer = new Uint8Array(0);
whenResting(() => (buffer = new Uint8Array(0)));

type SlotResult = Exclude<PieceResult, FileRows>;

export async function searchBatch(
  task: BatchTask,
  matchers: Matchers,
  finder: Finder,
  device: DeviceFinder | undefined,
  reader: SourceReader,
  onDispatched: () => void,
): Promise<Done<BatchTask>> {
  const { tuning, launch, memory, textPlace, block, slice } = task;
  const pieces = unpackPieces(task.pieces);
  const report = emptyReport();
  const measures = noMeasures();
  const { slots, length, anchorEnd, stepLimit, ranges } = slotsOf(
    pieces,
    matchers.set,
    tuning.segmentBytes,
    slice?.places ? { ...slice, places: slice.places } : block,
  );
  const source = new BatchText(ranges, reader);
  if (textPlace !== 'device' && buffer.length < length)
    buffer = new Uint8Array(returnableBuffer(Math.ceil(BUFFER_HEADROOM * length)));
  const text = textPlace === 'device' ? undefined : buffer.subarray(0, length);
  if (text) source.keepIn(text);

  const bytes = bytesIn(pieces);
  const isOfBlock = slice?.isOfBlock ?? block !== undefined;
  const canShrink = isOfBlock || inputsIn(pieces) > 1 || bytes > 1;
  const maxCandidates = canShrink ? tuning.maxCandidates : Infinity;
  const countsLines = pieces.some((piece) => piece.options.describes);
  const hasMarks = matchers.marking.length > 0;
  const search = { set: matchers.set, tuning, anchorEnd, maxCandidates, countsLines, hasMarks };
  const denseFrom = sweepThreshold(matchers.set, pieces, tuning);
  let found: Candidates | Crowded | Refused = NO_CANDIDATES;
  const starts = slots.map(({ piece, origin }) => piece.start - origin);
  const ends = slots.map(({ piece, origin, trustedEnd }) => Math.max(piece.end, trustedEnd) - origin);
  if (slice) {
    const pairs = pairsWithin(slice.found.pairs, starts[0] ?? 0, ends.at(-1) ?? 0);
    found = { type: 'candidates', ...slice.found, pairs };
  } else if (block || slots.length > 0) {
    found =
      text && textPlace === 'host'
        ? finder.findOnHost({ ...search, text, denseFrom }, measures)
        : await device!.find({ ...search, launch, memory, length, stepLimit, block, text: source }, measures, report);
  }
  measures.ms.read += source.readMs;
  if (textPlace !== 'host' && pieces.length > 0) measures.isDense = measures.survivors > denseFrom(length);
  const isSwept = textPlace === 'host' && measures.isDense === true;
  if (isSwept) found = NO_CANDIDATES;
  if (found.type !== 'candidates') return { outcome: found, measures, report };
  const host = new HostSearcher(finder.findOnHost, matchers, tuning, maxCandidates);
  const mayHoldRun = (piece: Piece): boolean =>
    piece.options.layers.length > 0 && !(matchers.set.findsSigns && piece.start === 0);
  const needsHost = (piece: Piece): boolean =>
    isSwept ||
    host.hasSequentialRule ||
    piece.encoding !== undefined ||
    piece.layout === 'html rows' ||
    mayHoldRun(piece) ||
    (host.hasStartCheck || matchers.set.tableSign !== undefined ? !isWhole(piece) : !isLast(piece));
  if ((task.maySlice || task.handsOn) && source.faults.length === 0) {
    const mustBeHandedOn =
      task.handsOn &&
      (found.pairs.length > 0 || found.marks.some(Boolean) || slots.some(({ piece }) => needsHost(piece)));
    // A file that is left out has no room in a batch, though it has in a block.
    const canBeCut = task.maySlice && (block !== undefined || slots.length === inputsIn(pieces));
    const searched = { slots, starts, ends, length, canBeCut, mustBeHandedOn };
    const slices = sliced(found, task, searched, matchers.set.tableSign);
    if (slices) return { outcome: slices, measures, report };
  }
  onDispatched();

  const resolveAt = performance.now();
  const candidates = found;
  const anchorsOf = groupCandidates(found.pairs, starts, ends);
  let wanted: Uint8Array | undefined;

  function resolveSlot(i: number, table: HitTableBuilder): SlotResult {
    const { piece, origin, trustedEnd } = slots[i]!;
    const anchors = anchorsOf[i];
    // A block that cannot be read whole is not searched at all, so here ranges and slots are the same.
    const fault = source.faults[i];
    if (fault) return fault;
    const marks = Marks.within(candidates.marks, tuning.segmentBytes, origin, starts[i]!, ends[i]!);
    const isClean = !anchors && !marks && !needsHost(piece);
    if (isClean && !matchers.set.digests && !matchers.mayHitPath(piece)) return NO_ROWS;
    const { start, end, readableEnd, isFinal, readable } = piece;
    const read = readerOf(piece, reader);
    const stretch = text && { bytes: text, origin, start: contextStart(start), end: readableEnd };
    const paged = stretch
      ? undefined
      : pagedLoaders(read, readable, origin, (wanted ??= pagesWith(candidates.pairs, length)));
    const over = (part: Readable): Haystack =>
      paged ? new Haystack(paged(), part.end, part.isFinal) : Haystack.over(read, part, stretch);
    const whole = over(readable);
    const segments = segmentsOf(candidates, origin, start, Math.max(end, trustedEnd));
    const haystack = over({ start: readable.start, end: readableEnd, isFinal });
    const searched = { start, end, origin, trustedEnd, haystack, anchors, marks, segments, isSwept };
    const result = attempt(() => reader.checkOnce(() => resolveAll(piece, whole, read, searched, host, table)));
    if (table.isFull) throw new Overcrowded(2);
    return result;
  }

  const usualBytes = isOfBlock || bytes <= SMALL_BATCH_BYTES ? LARGEST_TABLE_BYTES : tuning.tableBytes;
  let outcome: Resolved | Crowded;
  try {
    outcome = resultsByScan(pieces, task.pieceCounts, slots, canShrink ? usualBytes : Infinity, resolveSlot);
  } catch (error) {
    if (!(error instanceof Overcrowded)) throw error;
    outcome = crowded(Math.max(error.excess, 2));
  }
  measures.ms.resolve = performance.now() - resolveAt;
  return { outcome, measures, report };
}

/** Each scan gets a table of its own. Together they may take `room` bytes. */
function resultsByScan(
  pieces: readonly Piece[],
  pieceCounts: readonly number[],
  slots: readonly InputSlot[],
  room: number,
  resolveSlot: (slot: number, table: HitTableBuilder) => SlotResult,
): Resolved {
  let [pieceIndex, slot] = [0, 0];

  function resolveFiles(table: HitTableBuilder): FileRows {
    const rows: number[] = [];
    const skips: FileRows['skips'][number][] = [];
    let [inputs, bytes] = [0, 0];
    for (; slots[slot]?.pieceIndex === pieceIndex; slot++, inputs++) {
      const { piece, file } = slots[slot]!;
      const result = resolveSlot(slot, table);
      if (result.type === 'wanting') throw new Error('The search of a whole file asked for more bytes');
      if (result.type === 'unreadable') {
        skips.push({ file, skip: { input: piece.inputName, code: 'unreadable', message: result.message } });
        continue;
      }
      bytes += piece.end;
      if (result.firstRow < result.looseEndRow) rows.push(file, result.firstRow, result.looseEndRow);
      if (result.runSkip) skips.push({ file, skip: skipOfRun(piece.inputName, result.runSkip) });
    }
    return { type: 'files', inputs, bytes, rows: rows.length > 0 ? Uint32Array.from(rows) : NO_FILE_ROWS, skips };
  }

  // The scans with nothing to report share one result, which a message carries once.
  let clean: ScanResult | undefined;
  const scans = pieceCounts.map((count): ScanResult => {
    const { describes, redacts } = pieces[pieceIndex]!.options;
    const table = new HitTableBuilder(describes, room, redacts !== undefined);
    const results: PieceResult[] = [];
    for (; results.length < count; pieceIndex++) {
      results.push(pieces[pieceIndex]!.files ? resolveFiles(table) : resolveSlot(slot++, table));
    }
    room -= table.byteLength;
    const result = { table: table.finish(), pieces: results };
    if (count > 1 || results[0] !== NO_ROWS) return result;
    return clean?.table === result.table ? clean : (clean = result);
  });
  return { type: 'resolved', scans };
}
