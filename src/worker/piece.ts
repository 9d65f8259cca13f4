/** Finds everything that one piece of a batch gives: provisional hits in each reading, and then those that stand alone. */
import { NO_TABLES, type OpenTables, type TablesAtCut } from '../protocol/open-tables.js';
import { isLast, isWhole, type OpenRule, type Piece, type Rows } from '../protocol/piece.js';
import { isUtf16 } from '../protocol/signatures.js';
import type { Haystack } from '../regex/haystack.js';
import { rulesWithDigestOf } from '../rules/digests.js';
import { LayerSearch } from './decoding/layers.js';
import type { HitWriter } from './describe.js';
import { follow } from './follow.js';
import type { HostSearcher } from './host-search.js';
import type { SegmentCounts } from './locator.js';
import type { Reading } from './reading.js';
import { byteReading, utf16Readings, withUtf16Text, writerFor, type Read } from './readings.js';
import { firstReplaced } from './replaced.js';
import { resolvePiece, type PieceToResolve } from './resolve.js';
import { sweepPiece } from './sweep.js';
import type { HitTableBuilder } from './table-builder.js';
import { segmentsUnderLabels } from './unlabelled.js';

/** What the kernels found in a piece. */
export type Searched = Omit<PieceToResolve, 'beginFor'> & {
  readonly segments: SegmentCounts;
  /** They gave up, since candidates are dense. */
  readonly isSwept?: boolean;
};

export function resolveAll(
  piece: Piece,
  bytes: Haystack,
  read: Read,
  searched: Searched,
  host: HostSearcher,
  table: HitTableBuilder,
): Rows {
  const { matchers } = host;
  const { set } = matchers;
  const digestRules = piece.start === 0 ? rulesWithDigestOf(set, bytes) : [];
  // Joining needs single matches only where a match of the piece before is likely to end.
  const edgeEnd = piece.start === 0 ? 0 : piece.start + host.segmentBytes;
  table.mergeRowsFrom(isUtf16(piece) ? Infinity : edgeEnd);

  /** The last reading is the one that people would see. */
  function resolve(...readings: [Reading, Searched][]): Rows {
    const firstRow = table.rowCount;
    const open: OpenRule[] = [];
    const writers = readings.map(([reading, found]): HitWriter => {
      const writer = writerFor(piece, reading, matchers, table);
      if (set.tableSign !== undefined && !found.isSwept && !writer.hitFilter.surroundings.inner!.hasBareRows)
        writer.hitFilter.surroundings.inner!.signs = {
          origin: found.origin,
          trustedEnd: found.trustedEnd,
          pairs: found.anchors?.get(set.tableSign) ?? [],
        };
      const unlabelled = segmentsUnderLabels(found, matchers, writer.hitFilter);
      // A spread takes microseconds here, and this runs for each file.
      const { start, end, origin, trustedEnd, haystack, anchors, marks } = found;
      const { beginFor } = reading;
      const toResolve = { start, end, origin, trustedEnd, haystack, anchors, marks, beginFor, unlabelled };
      const undecided = found.isSwept
        ? sweepPiece(toResolve, piece.options, matchers, writer)
        : resolvePiece(toResolve, matchers, writer);
      for (const [rule, from] of undecided) {
        if (isWhole(piece)) {
          // No other piece has a say in a whole input, so the rule is followed at once.
          found.haystack.begin = reading.beginFor(rule);
          follow(
            { rule, cursor: from, until: reading.end, paused: undefined },
            reading.end,
            found.haystack,
            matchers,
            writer,
          );
        } else {
          const spansFrom = piece.options.redacts ? firstReplaced(set, rule, found.haystack, from) : from;
          open.push([rule + reading.keyOffset, reading.toInput(from, false), reading.toInput(spansFrom, false)]);
        }
      }
      return writer;
    });
    const endRow = table.rowCount;
    const [[reading, found], writer] = [readings.at(-1)!, writers.at(-1)!];
    if (piece.start === 0) for (const rule of set.pathRules) writer.addPathHit(rule);
    // Such a hit has its own row, since it counts in other views of an archive than the rule's text does.
    if (digestRules.length > 0) table.mergeRowsFrom(Infinity);
    for (const rule of digestRules) writer.addPathHit(rule);
    table.mergeRowsFrom(Infinity);
    for (const rule of set.columnRules) {
      // The kernels have seen the header and the keys of a whole input, so most inputs need no look.
      const hasHeader = !isWhole(piece) || found.isSwept === true || found.anchors?.has(rule) === true;
      if (hasHeader || found.anchors?.has(set.tableSign!) || writer.hitFilter.surroundings.inner!.hasBareRows)
        writer.addCells(rule, writer.hitFilter.cellsIn(rule, reading, hasHeader));
    }
    const layers = piece.options.layers.length > 0 ? new LayerSearch(host, writer, piece.options) : undefined;
    layers?.searchPiece(reading, found.isSwept ? undefined : found);
    const unsureAt = set.tableSign === undefined ? Infinity : writer.hitFilter.surroundings.inner!.unsureAt;
    const result: Rows = {
      type: 'rows',
      firstRow,
      endRow,
      looseEndRow: table.rowCount,
      open,
      runSkip: unsureAt < (layers?.skipAt ?? Infinity) ? 'lostTable' : layers?.skip,
    };
    if (set.tableSign !== undefined && !isWhole(piece)) Object.assign(result, tablesAtCuts(piece, writers));
    if (!piece.options.describes || isLast(piece)) return result;
    const { lines, columns } = reading.distanceTo(reading.end);
    return { ...result, distance: { lines, columns } };
  }

  if (!isUtf16(piece)) return resolve([byteReading(piece, set, bytes, read, searched.segments), searched]);
  return withUtf16Text(piece, bytes, (text) => {
    const found = host.prepare(text.haystack, text.toDecoded(piece.start), text.toDecoded(piece.end), true);
    const { raw, decoded } = utf16Readings(piece, set, bytes, read, text, found.segments);
    return resolve([raw, searched], [decoded, found]);
  });
}

function tablesAtCuts(piece: Piece, writers: readonly HitWriter[]): Pick<Rows, 'tables' | 'catalogUses'> {
  const inner = writers.map(({ hitFilter }) => hitFilter.surroundings.inner!);
  const ifAny = (cuts: TablesAtCut[]): OpenTables =>
    cuts.some(({ from, open }) => from < 0 || open.length > 0) ? cuts : NO_TABLES;
  const from = ifAny(inner.map(({ atStart }) => atStart));
  const to = isLast(piece) ? NO_TABLES : ifAny(inner.map(({ atEnd }) => atEnd));
  const uses = inner.map(({ catalogUses }) => catalogUses);
  return {
    tables: from.length + to.length > 0 ? { from, to } : undefined,
    catalogUses: uses.some(({ within, past }) => within.length + past.length > 0) ? uses : undefined,
  };
}
