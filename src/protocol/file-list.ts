/**
 * Consecutive files of a walk, in columns. They pass from the thread that listed them to the worker that scans them
 * without an object each, since the HTTP thread would take longer over those than all the workers over the bytes.
 */
import { SIGNATURES, type Signature } from './signatures.js';
import type { FileSource } from './source.js';

/** Paths are Latin-1 strings of their bytes, so any name works. */
export interface PackedFiles {
  /** Below the folder that was listed, one after the other. They are bytes if the list `isShared`. */
  readonly paths: string | Uint8Array;
  /** For each: where its path starts, counted as that of the first is; its place in SIGNATURES; size, inode and `FileTimes`. */
  readonly facts: Float64Array;
}

/** Never empty. Those that a walk yields hold only plain files. */
export interface FileList extends PackedFiles {
  readonly pathPrefix: string;
  readonly namePrefix: string;
  /** Their place in the request. */
  readonly index: number;
}

/** So many files in a list take about the memory of one input. */
export const FILES_PER_INPUT = 4;
const [PATH_START, SIGNATURE, SIZE, INODE, MTIME, CTIME, NONCE, WIDTH] = [0, 1, 2, 3, 4, 5, 6, 7];
/** File times move in ticks: of the kernel's clock or, where they are whole seconds, of the file system's. */
const TICK_MS = 20;
const COARSE_TICK_MS = 2000 + TICK_MS;

export const isAscii = (text: string): boolean => !/[\x80-\xff]/.test(text);
export const toText = (path: string): string => (isAscii(path) ? path : Buffer.from(path, 'latin1').toString());

export const fileCountOf = ({ facts }: PackedFiles): number => facts.length / WIDTH;
export const signatureAt = ({ facts }: PackedFiles, i: number): Signature => SIGNATURES[facts[WIDTH * i + SIGNATURE]!]!;
export const isShared = ({ paths }: PackedFiles): boolean => typeof paths !== 'string';

export function pathAt(files: PackedFiles, i: number): string {
  const { paths } = files;
  const [start, end] = [offsetOf(files, i), offsetOf(files, i + 1)];
  if (typeof paths === 'string') return paths.slice(start, end);
  return Buffer.from(paths.buffer, paths.byteOffset + start, end - start).toString('latin1');
}

/** The same in shared memory, for a list that is scanned again and again. It then reaches any thread without a copy. */
export function shared({ paths, facts }: PackedFiles): PackedFiles {
  const memory = new SharedArrayBuffer(facts.byteLength + paths.length);
  const copy = { paths: new Uint8Array(memory, facts.byteLength), facts: new Float64Array(memory, 0, facts.length) };
  copy.paths.set(typeof paths === 'string' ? Buffer.from(paths, 'latin1') : paths);
  copy.facts.set(facts);
  return copy;
}

export const nameAt = (list: FileList, i: number): string => list.namePrefix + toText(pathAt(list, i));

/** An integer where that fits, or every offset derived from it would be a float. */
export function sizeAt({ facts }: PackedFiles, i: number): number {
  const size = facts[WIDTH * i + SIZE]!;
  return (size | 0) === size ? size | 0 : size;
}

export function sourceAt(list: FileList, i: number): FileSource {
  const { facts } = list;
  const path = list.pathPrefix + pathAt(list, i);
  return {
    kind: 'file',
    path,
    inode: facts[WIDTH * i + INODE]!,
    size: sizeAt(list, i),
    mtimeMs: facts[WIDTH * i + MTIME],
  };
}

/** A copy, unless it `isShared`: a view would take its whole buffer along to the worker. */
export function sliceList(list: FileList, start: number, end = fileCountOf(list)): FileList {
  if (end - start === fileCountOf(list)) return list;
  const { paths, facts } = list;
  const [from, to] = [offsetOf(list, start), offsetOf(list, end)];
  return typeof paths === 'string'
    ? { ...list, paths: paths.slice(from, to), facts: facts.slice(WIDTH * start, WIDTH * end) }
    : { ...list, paths: paths.subarray(from, to), facts: facts.subarray(WIDTH * start, WIDTH * end) };
}

/** In order: the place of each file that is to be apart, and the lists between them. */
export function splitList(list: FileList, isApart: (i: number) => boolean): (FileList | number)[] {
  const parts: (FileList | number)[] = [];
  for (let i = 0, start = 0, count = fileCountOf(list); i <= count; i++) {
    if (i < count && !isApart(i)) continue;
    if (i > start) parts.push(sliceList(list, start, i));
    if (i < count) parts.push(i);
    start = i + 1;
  }
  return parts;
}

/** Where a file's path starts. */
function offsetOf({ paths, facts }: PackedFiles, i: number): number {
  return WIDTH * i < facts.length ? facts[WIDTH * i + PATH_START]! - facts[PATH_START]! : paths.length;
}

export class FilePacker {
  private paths = '';
  private facts: number[] = [];

  add(path: string, signature: Signature, size: number, inode: number, { mtimeMs, ctimeMs, nonce }: FileTimes): void {
    this.facts.push(this.paths.length, SIGNATURES.indexOf(signature), size, inode, mtimeMs, ctimeMs, nonce);
    this.paths += path;
  }

  /** The files since the last call, if there are any. */
  take(): PackedFiles | undefined {
    if (this.facts.length === 0) return undefined;
    const files = { paths: this.paths, facts: new Float64Array(this.facts) };
    [this.paths, this.facts] = ['', []];
    return files;
  }
}

/** Each scan of a dataset asks again. */
const totalSizes = new WeakMap<Float64Array, number>();

export function totalSizeOf({ facts }: PackedFiles): number {
  let total = totalSizes.get(facts);
  if (total !== undefined) return total;
  total = 0;
  for (let at = SIZE; at < facts.length; at += WIDTH) total += facts[at]!;
  totalSizes.set(facts, total);
  return total;
}

/** Each file's size, inode and times: all that tells whether its bytes may have changed. */
export function stampsOf({ facts }: PackedFiles): Float64Array {
  const stamps = new Float64Array((facts.length / WIDTH) * (WIDTH - SIZE));
  for (let at = 0, count = 0; at < facts.length; at++) if (at % WIDTH >= SIZE) stamps[count++] = facts[at]!;
  return stamps;
}

export interface FileTimes {
  readonly mtimeMs: number;
  readonly ctimeMs: number;
  /** Random if the file was written within the last tick, when a second edit could leave the same times. Otherwise 0. */
  readonly nonce: number;
}

/** `now` is from before the file was looked at. */
export function timesOf({ mtimeMs, ctimeMs }: Omit<FileTimes, 'nonce'>, now: number): FileTimes {
  const isFresh = ctimeMs > now - (ctimeMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS);
  return { mtimeMs, ctimeMs, nonce: isFresh ? 1 + Math.random() : 0 };
}

export function timesAt({ facts }: PackedFiles, i: number): FileTimes {
  const at = WIDTH * i;
  return { mtimeMs: facts[at + MTIME]!, ctimeMs: facts[at + CTIME]!, nonce: facts[at + NONCE]! };
}
