/**
 * Consecutive files of a walk, in columns. They pass from the thread that listed them to the worker that scans them
 * without an object each, since the main thread would take longer over those than all the workers over the bytes.
 */
import { SIGNATURES, type Signature } from './signatures.js';
import type { FileSource } from './source.js';

/** Paths are Latin-1 strings of their bytes, so any name works. */
export interface PackedFiles {
  /** Below the folder that was listed, one after the other. */
  readonly paths: string;
  /** For each: where its path starts, counted as that of the first is; its place in SIGNATURES; size, inode, mtime and ctime. */
  readonly facts: Float64Array;
}

/** Never empty. Those that a walk yields hold only plain files. */
export interface FileList extends PackedFiles {
  readonly pathPrefix: string;
  readonly namePrefix: string;
  /** Their place in the request. */
  readonly index: number;
}

/** So many files in a run take about the memory of one input. */
export const FILES_PER_INPUT = 4;
const [PATH_START, SIGNATURE, SIZE, INODE, MTIME, CTIME, WIDTH] = [0, 1, 2, 3, 4, 5, 6];

export const isAscii = (text: string): boolean => !/[\x80-\xff]/.test(text);
export const toText = (path: string): string => (isAscii(path) ? path : Buffer.from(path, 'latin1').toString());

export const fileCountOf = ({ facts }: PackedFiles): number => facts.length / WIDTH;
export const signatureAt = ({ facts }: PackedFiles, i: number): Signature => SIGNATURES[facts[WIDTH * i + SIGNATURE]!]!;
export const nameAt = (run: FileList, i: number): string => run.namePrefix + toText(pathsIn(run, i, i + 1));

/** An integer where that fits, or every offset derived from it would be a float. */
export function sizeAt({ facts }: PackedFiles, i: number): number {
  const size = facts[WIDTH * i + SIZE]!;
  return (size | 0) === size ? size | 0 : size;
}

export function sourceAt(run: FileList, i: number): FileSource {
  return { kind: 'file', path: run.pathPrefix + pathsIn(run, i, i + 1), inode: run.facts[WIDTH * i + INODE]! };
}

/** A copy: a view would take its whole buffer along to the worker. */
export function sliceList(run: FileList, start: number, end = fileCountOf(run)): FileList {
  if (end - start === fileCountOf(run)) return run;
  return { ...run, paths: pathsIn(run, start, end), facts: run.facts.slice(WIDTH * start, WIDTH * end) };
}

/** In order: the place of each file that is to be apart, and the runs between them. */
export function splitList(run: FileList, isApart: (i: number) => boolean): (FileList | number)[] {
  const parts: (FileList | number)[] = [];
  for (let i = 0, start = 0, count = fileCountOf(run); i <= count; i++) {
    if (i < count && !isApart(i)) continue;
    if (i > start) parts.push(sliceList(run, start, i));
    if (i < count) parts.push(i);
    start = i + 1;
  }
  return parts;
}

function pathsIn({ paths, facts }: PackedFiles, start: number, end: number): string {
  const offsetOf = (i: number): number =>
    WIDTH * i < facts.length ? facts[WIDTH * i + PATH_START]! - facts[PATH_START]! : paths.length;
  return paths.slice(offsetOf(start), offsetOf(end));
}

export class FilePacker {
  private paths = '';
  private facts: number[] = [];

  add(path: string, signature: Signature, stats: Record<'size' | 'ino' | 'mtimeMs' | 'ctimeMs', number>): void {
    const { size, ino, mtimeMs, ctimeMs } = stats;
    this.facts.push(this.paths.length, SIGNATURES.indexOf(signature), size, ino, mtimeMs, ctimeMs);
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

export function timesAt({ facts }: PackedFiles, i: number): FileTimes {
  return { mtimeMs: facts[WIDTH * i + MTIME]!, ctimeMs: facts[WIDTH * i + CTIME]! };
}

export interface FileTimes {
  readonly mtimeMs: number;
  readonly ctimeMs: number;
}
