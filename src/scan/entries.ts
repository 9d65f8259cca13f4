/** What waits in a lane, and what it comes to once it has run. */
import { inputAt, type Input } from '../inputs/input.js';
import type { Placement } from '../inputs/placement.js';
import { fileCountOf, FILES_PER_INPUT, nameAt, sizeAt, type FileList } from '../protocol/file-list.js';
import { HitTableBuilder, rowCountOf, type HitTable } from '../protocol/hit-table.js';
import { isLast, type Piece, type PieceResult } from '../protocol/piece.js';
import { isQuiet } from '../protocol/runs.js';
import type { Skip } from '../protocol/skip.js';
import { NOTHING, type Resolved, type RunResult, type Unreadable } from '../protocol/worker.js';
import type { Cutter } from './cutter.js';
import type { ResolvedPiece } from './join.js';

export interface Finished {
  readonly input: Input;
  readonly piece: Piece;
  readonly result: ResolvedPiece | Unreadable;
}

/** A range of an input. Until it is cut, the last of an input has no end. */
export interface Stretch {
  readonly input: Input;
  readonly start: number;
  end: number;
  isTaken: boolean;
  /** Its place in a block, for as long as it is to be scanned there. */
  stay: Placement | undefined;
  finished?: Finished;
  /** It ran, and must run again once its input is this long or has ended. */
  needed?: number | undefined;
}

/** Whole files, which stay packed unless something is found in them. */
export interface Pack {
  run: FileList;
  isTaken: boolean;
  finished?: RunResult & { readonly table: HitTable };
}

export type Entry = Stretch | Pack | Skip;

/** Consecutive files of a run, with nothing to report. */
export interface QuietFiles {
  readonly count: number;
  readonly bytes: number;
  readonly lastName: string;
}

export type Outcome = Finished | QuietFiles | Skip;

/** For an input that is one piece, and has none. */
export const NO_HITS: ResolvedPiece = { ...NOTHING, start: 0, end: 0, table: new HitTableBuilder(0).finish() };

export function stretchOf(input: Input, stay?: Placement): Stretch {
  return { input, start: stay?.start ?? 0, end: stay?.end ?? Infinity, isTaken: false, stay };
}

/** Notes what a batch found for the entry that it took as `piece`. */
export function finish(
  entry: Stretch | Pack,
  piece: Piece,
  found: Resolved['pieces'][number],
  resolved: Resolved,
): void {
  const table = piece.options.describes ? resolved.described : resolved.counted;
  if ('run' in entry || 'notable' in found) {
    (entry as Pack).finished = { notable: (found as RunResult).notable, table };
  } else if ('needed' in found) {
    entry.needed = found.needed;
  } else {
    entry.finished = { input: entry.input, piece, result: resultOf(piece, found, table) };
  }
}

function resultOf(piece: Piece, found: PieceResult | Unreadable, table: HitTable): Finished['result'] {
  if ('fault' in found) return found;
  const { start, end } = piece;
  if (start === 0 && isLast(piece) && isQuiet(found)) return NO_HITS;
  const { firstRow, endRow, looseEndRow, open, distance, hasCrowdedRun = false } = found;
  return { firstRow, endRow, looseEndRow, open, distance, hasCrowdedRun, start, end, table };
}

/** For entries that have run. A run's files become inputs only as they are asked for, so that they die young. */
export function* outcomesOf(entries: readonly Entry[], cutter: Cutter): Generator<Outcome> {
  for (const entry of entries) {
    if ('code' in entry) yield entry;
    else if ('input' in entry) yield entry.finished!;
    else yield* outcomesOfPack(entry, cutter);
  }
}

function* outcomesOfPack({ run, finished }: Pack, cutter: Cutter): Generator<Outcome> {
  let next = 0;
  for (const [i, found] of finished!.notable) {
    if (i > next) yield quietFiles(run, next, i);
    const input = inputAt({ type: 'files', list: run }, i);
    const piece = cutter.cut(input, 0, Infinity)!;
    yield { input, piece, result: resultOf(piece, found, finished!.table) };
    next = i + 1;
  }
  if (next < fileCountOf(run)) yield quietFiles(run, next, fileCountOf(run));
}

function quietFiles(run: FileList, start: number, end: number): QuietFiles {
  let bytes = 0;
  for (let i = start; i < end; i++) bytes += sizeAt(run, i);
  return { count: end - start, bytes, lastName: nameAt(run, end - 1) };
}

/** It has run, and is all of its input. */
export function isSettled(entry: Entry): boolean {
  if ('code' in entry) return true;
  return entry.finished !== undefined && ('run' in entry || (entry.start === 0 && isLast(entry.finished.piece)));
}

/** What its files take of memory beside the entry itself, counted in inputs. */
export function bulkOf(entry: Entry): number {
  return 'run' in entry ? fileCountOf(entry.run) / FILES_PER_INPUT : 0;
}

/** The memory of its results: a hit counts 1, and so do 64 characters of its text. */
export function weightOf(entry: Entry): number {
  if ('code' in entry || !entry.finished) return 0;
  if ('input' in entry) {
    const { result } = entry.finished;
    return 'fault' in result ? 0 : weightOfRows(result, result.table);
  }
  const { notable, table } = entry.finished;
  return notable.reduce((total, [, found]) => total + ('fault' in found ? 0 : weightOfRows(found, table)), 0);
}

function weightOfRows({ firstRow, looseEndRow }: PieceResult, table: HitTable): number {
  if (looseEndRow === firstRow) return 0;
  return (looseEndRow - firstRow) * (1 + Math.floor(table.strings.length / 64 / rowCountOf(table)));
}
