/** A piece that stands for a run of files is one piece a file only within a worker. */
import { fileCountOf, nameAt, sizeAt, sourceAt } from './file-list.js';
import type { Piece, PieceResult } from './piece.js';
import type { Tuning } from './tuning.js';
import type { Resolved, RunResult, Unreadable, Wanting } from './worker.js';

export function inputCountOf({ run }: Piece): number {
  return run ? fileCountOf(run) : 1;
}

export function isQuiet({ firstRow, looseEndRow, open, hasCrowdedRun }: PieceResult): boolean {
  return firstRow === looseEndRow && open.length === 0 && !hasCrowdedRun;
}

export function expandRuns(pieces: readonly Piece[]): Piece[] {
  const expanded: Piece[] = [];
  for (const piece of pieces) {
    const { run, options } = piece;
    if (!run) expanded.push(piece);
    for (let i = 0; run && i < fileCountOf(run); i++) {
      const end = sizeAt(run, i);
      expanded.push({
        inputName: nameAt(run, i),
        source: sourceAt(run, i),
        encoding: undefined,
        readable: { start: 0, end, isFinal: true },
        start: 0,
        end,
        readableEnd: end,
        isFinal: true,
        options,
        run: undefined,
      });
    }
  }
  return expanded;
}

/** Turns the results of the expanded pieces into those of `pieces`. */
export function foldRuns(
  pieces: readonly Piece[],
  results: readonly (PieceResult | Unreadable | Wanting)[],
): Resolved['pieces'] {
  let at = 0;
  return pieces.map(({ run }) => {
    if (!run) return results[at++]!;
    const notable: RunResult['notable'][number][] = [];
    for (let i = 0; i < fileCountOf(run); i++) {
      const result = results[at++]!;
      if ('needed' in result) throw new Error('The search of a whole file asked for more bytes');
      if ('fault' in result || !isQuiet(result)) notable.push([i, result]);
    }
    return { notable };
  });
}

/** What pieces take of a batch. */
export function costOf(pieces: readonly Piece[], { segmentBytes }: Tuning): number {
  return bytesIn(pieces) + inputsIn(pieces) * segmentBytes;
}

export function inputsIn(pieces: readonly Piece[]): number {
  return pieces.reduce((total, piece) => total + inputCountOf(piece), 0);
}

export function bytesIn(pieces: readonly Piece[]): number {
  return pieces.reduce((total, piece) => total + piece.end - piece.start, 0);
}
