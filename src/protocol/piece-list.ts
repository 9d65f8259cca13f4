/** Pieces in columns. A batch can have thousands, and objects cross to a worker several times slower. */
import { isShared, type FileList, type PackedFiles } from './file-list.js';
import { unboxed } from './hit-table.js';
import type { AssumedTables, MatchOptions, Piece } from './piece.js';
import { ENCODINGS, LAYOUTS } from './signatures.js';
import type { Source } from './source.js';

export interface PieceList {
  /** Per piece, `WIDTH` of them. For a list, `LIST_WIDTH` and its facts follow. One that is shared has -1 facts, and no paths. */
  readonly numbers: Float64Array;
  /** Per piece, its name, for a file its path, and for a list its three strings. */
  readonly text: string;
  /** Those in the spool, in order. */
  readonly sources: readonly Source[];
  /** The lists in shared memory, in order. */
  readonly shared: readonly PackedFiles[];
  /** The bytes of the inline ones, end to end. */
  readonly inline: Uint8Array;
  readonly options: readonly MatchOptions[];
  /** By piece, for the few that have any. */
  readonly tables: Readonly<Record<number, AssumedTables>> | undefined;
}

const [WIDTH, LIST_WIDTH] = [17, 4];
/** In place of a path's length. */
const [SPOOLED, INLINE] = [-1, -2];

export function packPieces(pieces: readonly Piece[]): PieceList {
  const numbers = new Float64Array(
    pieces.reduce(
      (count, { files }) => count + WIDTH + (files ? LIST_WIDTH + (isShared(files) ? 0 : files.facts.length) : 0),
      0,
    ),
  );
  const [texts, sources, options]: [string[], Source[], MatchOptions[]] = [[], [], []];
  const [inline, shared]: [Uint8Array[], PackedFiles[]] = [[], []];
  let tables: Record<number, AssumedTables> | undefined;
  let [at, index] = [0, 0];
  for (const piece of pieces) {
    if (piece.tables) (tables ??= {})[index] = piece.tables;
    index++;
    const { source, readable, files } = piece;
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
    numbers[at++] = piece.layout ? LAYOUTS.indexOf(piece.layout) : LAYOUTS.length;
    numbers[at++] = readable.start;
    numbers[at++] = readable.end;
    numbers[at++] = Number(readable.isFinal);
    numbers[at++] = piece.start;
    numbers[at++] = piece.end;
    numbers[at++] = piece.readableEnd;
    numbers[at++] = Number(piece.isFinal);
    numbers[at++] = options.length - 1;
    numbers[at++] = !files ? 0 : isShared(files) ? -1 : files.facts.length;
    if (!files) continue;
    for (const text of [typeof files.paths === 'string' ? files.paths : '', files.pathPrefix, files.namePrefix]) {
      texts.push(text);
      numbers[at++] = text.length;
    }
    numbers[at++] = files.index;
    if (isShared(files)) {
      shared.push({ paths: files.paths, facts: files.facts });
    } else {
      numbers.set(files.facts, at);
      at += files.facts.length;
    }
  }
  return { numbers, text: texts.join(''), sources, shared, inline: Buffer.concat(inline), options, tables };
}

export function unpackPieces({ numbers, text, sources, shared, inline, options, tables }: PieceList): Piece[] {
  let [at, position, sourceCount, sharedCount, inlineAt] = [0, 0, 0, 0, 0];
  const next = (): number => unboxed(numbers[at++]!);
  const nextText = (): string => text.slice(position, (position += next()));
  function nextList(): FileList | undefined {
    const factCount = next();
    if (factCount === 0) return undefined;
    const [paths, pathPrefix, namePrefix, index] = [nextText(), nextText(), nextText(), next()];
    const files = factCount < 0 ? shared[sharedCount++]! : { paths, facts: numbers.subarray(at, (at += factCount)) };
    return { paths: files.paths, facts: files.facts, pathPrefix, namePrefix, index };
  }
  function nextSource(): Source {
    const [pathLength, inodeOrSize, offset, size, mtimeMs] = [next(), next(), next(), next(), next()];
    if (pathLength === SPOOLED) return sources[sourceCount++]!;
    if (pathLength === INLINE)
      return { kind: 'inline', start: offset, bytes: inline.subarray(inlineAt, (inlineAt += inodeOrSize)) };
    const path = text.slice(position, (position += pathLength));
    return { kind: 'file', path, inode: inodeOrSize, size: size < 0 ? undefined : size, mtimeMs, offset };
  }
  const pieces: Piece[] = [];
  while (at < numbers.length) {
    pieces.push({
      inputName: nextText(),
      source: nextSource(),
      encoding: ENCODINGS[next()],
      layout: LAYOUTS[next()],
      readable: { start: next(), end: next(), isFinal: next() === 1 },
      start: next(),
      end: next(),
      readableEnd: next(),
      isFinal: next() === 1,
      options: options[next()]!,
      files: nextList(),
      tables: tables?.[pieces.length],
    });
  }
  return pieces;
}
