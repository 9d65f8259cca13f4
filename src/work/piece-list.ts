/** Pieces in columns. A batch can have thousands, and objects cross to a worker several times slower. */
import type { MatchOptions } from '../hits/describe.js';
import type { FileRun } from '../inputs/file-run.js';
import { ENCODINGS } from '../inputs/signature.js';
import type { Source } from '../inputs/source.js';
import type { Piece } from './tasks.js';

export interface PieceList {
  readonly numbers: Float64Array;
  /** Per piece, its name and, for a file, its path. */
  readonly text: string;
  /** Those that are not files, in order. */
  readonly sources: readonly Source[];
  readonly options: readonly MatchOptions[];
  /** By piece. */
  readonly runs: ReadonlyMap<number, FileRun>;
}

const WIDTH = 13;
const NO_FILE = -1;

export function packPieces(pieces: readonly Piece[]): PieceList {
  const numbers = new Float64Array(WIDTH * pieces.length);
  const [texts, sources, options]: [string[], Source[], MatchOptions[]] = [[], [], []];
  const runs = new Map<number, FileRun>();
  let at = 0;
  for (const piece of pieces) {
    const { source, readable } = piece;
    if (piece.run) runs.set(at / WIDTH, piece.run);
    if (options.at(-1) !== piece.options) options.push(piece.options);
    texts.push(piece.inputName);
    if (source.kind === 'file') texts.push(source.path);
    else sources.push(source);
    numbers[at++] = piece.inputName.length;
    numbers[at++] = source.kind === 'file' ? source.path.length : NO_FILE;
    numbers[at++] = source.kind === 'file' ? source.inode : 0;
    numbers[at++] = source.kind === 'file' ? (source.offset ?? 0) : 0;
    numbers[at++] = piece.encoding ? ENCODINGS.indexOf(piece.encoding) : ENCODINGS.length;
    numbers[at++] = readable.start;
    numbers[at++] = readable.end;
    numbers[at++] = Number(readable.isFinal);
    numbers[at++] = piece.start;
    numbers[at++] = piece.end;
    numbers[at++] = piece.readableEnd;
    numbers[at++] = Number(piece.isFinal);
    numbers[at++] = options.length - 1;
  }
  return { numbers, text: texts.join(''), sources, options, runs };
}

export function unpackPieces({ numbers, text, sources, options, runs }: PieceList): Piece[] {
  let [at, position, sourceCount] = [0, 0, 0];
  // Whole numbers that fit are made integers again, or every offset derived from them would be a float.
  const next = (): number => ((numbers[at]! | 0) === numbers[at] ? numbers[at++]! | 0 : numbers[at++]!);
  return Array.from({ length: numbers.length / WIDTH }, (_, i) => {
    const inputName = text.slice(position, (position += next()));
    const [pathLength, inode, offset] = [next(), next(), next()];
    return {
      inputName,
      source:
        pathLength === NO_FILE
          ? sources[sourceCount++]!
          : { kind: 'file', path: text.slice(position, (position += pathLength)), inode, offset },
      encoding: ENCODINGS[next()],
      readable: { start: next(), end: next(), isFinal: next() === 1 },
      start: next(),
      end: next(),
      readableEnd: next(),
      isFinal: next() === 1,
      options: options[next()]!,
      run: runs.get(i),
    };
  });
}
