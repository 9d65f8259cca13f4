/** A range of an input as a worker gets it, and what the worker finds in it. */
import type { Readable } from '../regex/haystack.js';
import type { Layer } from './decodings.js';
import type { FileList } from './file-list.js';
import type { Encoding } from './signatures.js';
import type { Source } from './source.js';

/** What a scan's options mean for each match. */
export interface MatchOptions {
  /** Without it, hits are only spans and verdicts. */
  readonly describes: boolean;
  /** How many bytes of a match to reveal; 0 for none. */
  readonly revealBytes: number;
  readonly context: number;
  readonly fingerprintKey: string | undefined;
  readonly inlineAllow: boolean;
  readonly commit: string | undefined;
  readonly layers: readonly Layer[];
}

/** A range of one input. It owns the matches that start in it, wherever they end. */
export interface Piece {
  readonly inputName: string;
  readonly encoding: Encoding | undefined;
  readonly source: Source;
  /** What `source` holds: enough for filters to read around a match. */
  readonly readable: Readable;
  readonly start: number;
  readonly end: number;
  /** How far it is read into a batch, and whether the input ends there. */
  readonly readableEnd: number;
  readonly isFinal: boolean;
  readonly options: MatchOptions;
  /** If set, the piece stands for all these files, whole. It has the name of the first, and the length of them all. */
  readonly run?: FileList | undefined;
}

export function isLast(piece: Piece): boolean {
  return piece.isFinal && piece.end === piece.readableEnd;
}

/** The line feeds between two offsets, and the characters after the last of them. */
export interface Distance {
  readonly lines: number;
  readonly columns: number;
}

export const NO_DISTANCE: Distance = { lines: 0, columns: 0 };

export function addDistance(first: Distance, lines: number, columns: number): Distance {
  return { lines: first.lines + lines, columns: lines > 0 ? columns : first.columns + columns };
}

/** A rule that the bytes at hand could not decide, and the offset from which its hits are unknown. */
export type OpenRule = readonly [rule: number, from: number];

export interface PieceResult {
  /** Its rows in the batch's hit table. Up to `endRow` they are provisional, by rule and then by start. */
  readonly firstRow: number;
  readonly endRow: number;
  /** The rows from there to here depend on no other piece: hits of a path, and those in encoded runs. */
  readonly looseEndRow: number;
  readonly open: readonly OpenRule[];
  /** From the piece's start to its end, if another follows it and hits are located. */
  readonly distance?: Distance | undefined;
  /** An encoded run had too many hits. */
  readonly hasCrowdedRun?: boolean;
}

/** How far from a match its keywords, the findings that it requires and the ends of its line are sought. */
export const REACH = 100_000;
