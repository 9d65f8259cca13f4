/** Pieces in columns. A batch can have thousands, and objects cross to a worker several times slower. */
import type { FileList } from './file-list.js';
import { unboxed } from './hit-table.js';
import type { MatchOptions, Piece } from './piece.js';
import { ENCODINGS } from './signatures.js';
import type { Source } from './source.js';

export interface PieceList {
  readonly numbers: Float64Array;
  /** Per piece, its name and, for a file, its path. */
  readonly text: string;
  /** Those in the spool, in order. */
  readonly sources: readonly Source[];
  /** The bytes of the inline ones, end to end. */
  readonly inline: Uint8Array;
  readonly options: readonly MatchOptions[];
  /** By piece. */
  readonly files: ReadonlyMap<number, FileList>;
}

const WIDTH = 15;
/** In place of a path's length. */
const [SPOOLED, INLINE] = [-1, -2];

export function packPieces(pieces: readonly Piece[]): PieceList {
  const numbers = new Float64Array(WIDTH * pieces.length);
  const [texts, sources, options]: [string[], Source[], MatchOptions[]] = [[], [], []];
  const files = new Map<number, FileList>();
  const inline: Uint8Array[] = [];
  let at = 0;
  for (const piece of pieces) {
    const { source, readable } = piece;
    if (piece.files) files.set(at / WIDTH, piece.files);
    if (options.at(-1) !== piece.options) options.push(piece.options);
    texts.push(piece.inputName);
    if (source.kind === 'file') texts.push(source.path);
    else if (source.kind === 'inline') inline.push(source.bytes);
    else sources.push(source);
    numbers[at++] = piece.inputName.length;
    numbers[at++] = source.kind === 'file' ? source.path.length : source.kind === 'inline' ? INLINE : SPOOLED;
    numbers[at++] = source.kind === 'file' ? source.inode : source.kind === 'inline' ? source.bytes.length : 0;
    numbers[at++] = source.kind === 'file' ? (source.offset ?? 0) : source.kind === 'inline' ? source.start : 0;
    numbers[at++] = source.kind === 'file' ? (source.size ?? -1) : 0;
    numbers[at++] = source.kind === 'file' ? (source.mtimeMs ?? 0) : 0;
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
  return { numbers, text: texts.join(''), sources, inline: Buffer.concat(inline), options, files };
}

export function unpackPieces({ numbers, text, sources, inline, options, files }: PieceList): Piece[] {
  let [at, position, sourceCount, inlineAt] = [0, 0, 0, 0];
  const next = (): number => unboxed(numbers[at++]!);
  function nextSource(): Source {
    const [pathLength, inodeOrSize, offset, size, mtimeMs] = [next(), next(), next(), next(), next()];
    if (pathLength === SPOOLED) return sources[sourceCount++]!;
    if (pathLength === INLINE)
      return { kind: 'inline', start: offset, bytes: inline.subarray(inlineAt, (inlineAt += inodeOrSize)) };
    const path = text.slice(position, (position += pathLength));
    return { kind: 'file', path, inode: inodeOrSize, size: size < 0 ? undefined : size, mtimeMs, offset };
  }
  return Array.from({ length: numbers.length / WIDTH }, (_, i) => {
    return {
      inputName: text.slice(position, (position += next())),
      source: nextSource(),
      encoding: ENCODINGS[next()],
      readable: { start: next(), end: next(), isFinal: next() === 1 },
      start: next(),
      end: next(),
      readableEnd: next(),
      isFinal: next() === 1,
      options: options[next()]!,
      files: files.get(i),
    };
  });
}
