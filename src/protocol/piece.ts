/** A range of an input as a worker gets it, and what the worker finds in it. */
import { MiB } from '../base/limits.js';
import type { Readable } from '../regex/haystack.js';
import { scopeOf, type RuleSet } from '../rules/rule-set.js';
import { hasDefaultLayers } from '../rules/with-signs.js';
import type { Layer } from './decodings.js';
import { fileCountOf, type FileList } from './file-list.js';
import type { CatalogUses, CreatedTables } from './catalog.js';
import type { OpenTables } from './open-tables.js';
import { isUtf16, type Encoding, type Layout } from './signatures.js';
import type { Skip } from './skip.js';
import type { Source } from './source.js';
import type { Tuning } from './tuning.js';

/** What a scan's options mean for each match. */
export interface MatchOptions {
  /** Without it, hits are only spans and flags. */
  readonly describes: boolean;
  /** Whether described hits get a fingerprint and a preview. */
  readonly labels: boolean;
  /** How many bytes of a match to reveal; 0 for none. */
  readonly revealBytes: number;
  readonly context: number;
  readonly fingerprintKey: string | undefined;
  /** A secret whose fingerprint is of its place is hashed too. */
  readonly hashesAll: boolean;
  /** How many bytes of a secret to reveal; 0 for none. */
  readonly secretBytes: number;
  /** Whether markers suppress hits. With `secrets`, not those of indicators and personal data. */
  readonly inlineAllow: boolean | 'secrets';
  readonly commit: string | undefined;
  readonly layers: readonly Layer[];
  /** Nobody asked for them, so they are only for the rules whose own set has them by default. */
  readonly areLayersDefault: boolean;
  /** Set for a redaction. With a key, each hit gets a token. */
  readonly redacts?: { readonly tokenKey: string | undefined } | undefined;
}

export function hasLayers(set: RuleSet, rule: number, { areLayersDefault }: MatchOptions): boolean {
  return !areLayersDefault || hasDefaultLayers(scopeOf(set, rule));
}

/** What a piece is told of its start. If it is not `isExact`, it is of an earlier cut, and only helps the piece to guess. */
export interface AssumedTables {
  readonly tables: OpenTables;
  /** For each reading. */
  readonly created: readonly CreatedTables[];
  readonly isExact: boolean;
}

/** A range of one input. It owns the matches that start in it, wherever they end. */
export interface Piece {
  readonly inputName: string;
  readonly encoding: Encoding | undefined;
  readonly layout: Layout | undefined;
  readonly source: Source;
  /** What `source` holds beside the input's head: enough for filters to read around a match. */
  readonly readable: Readable;
  readonly start: number;
  readonly end: number;
  /** How far it is read into a batch, and whether the input ends there. */
  readonly readableEnd: number;
  readonly isFinal: boolean;
  readonly options: MatchOptions;
  /** If set, the piece stands for all these files, whole. It has the name of the first, and the length of them all. */
  readonly files?: FileList | undefined;
  /** Without it, the piece guesses from the text before it alone. */
  readonly tables?: AssumedTables | undefined;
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

/** A rule that the bytes at hand could not decide, the offset from which its hits are unknown, and that from which a redaction may replace them. */
export type OpenRule = readonly [rule: number, from: number, spansFrom?: number];

/** The rows of a piece, in its scan's hit table. */
export interface Rows {
  readonly type: 'rows';
  /** Up to `endRow` they are provisional, by rule and then by start. Those of a whole input are all settled. */
  readonly firstRow: number;
  readonly endRow: number;
  /** The rows from there to here depend on no other piece: hits of a path, and those in encoded runs. */
  readonly looseEndRow: number;
  readonly open: readonly OpenRule[];
  /** From the piece's start to its end, if another follows it and hits are located. */
  readonly distance?: Distance | undefined;
  readonly runSkip?: RunSkip | undefined;
  /** The inner tables that it took to be open at its start, and those that are then open at its end, if there are any. */
  readonly tables?: { readonly from: OpenTables; readonly to: OpenTables } | undefined;
  /** For each reading, if there are any. */
  readonly catalogUses?: readonly CatalogUses[] | undefined;
}

/** The result of a piece of whole files. */
export interface FileRows {
  readonly type: 'files';
  /** Those that were scanned, which leaves out what the rules' allowlists exclude. */
  readonly inputs: number;
  readonly bytes: number;
  /** For each file that has any: its place in the list, its first row and its end row. */
  readonly rows: Uint32Array;
  readonly skips: readonly { readonly file: number; readonly skip: Skip }[];
}

export interface Unreadable {
  readonly type: 'unreadable';
  readonly message: string;
}

/** The work must run again once the input is this long, or has ended. */
export interface Wanting {
  readonly type: 'wanting';
  readonly needed: number;
}

export type PieceResult = Rows | FileRows | Unreadable | Wanting;

const ofRun = (fault: string): string => `An encoded run ${fault}: decode it, and scan the result.`;

const RUN_SKIPS = {
  crowded: ['limit', ofRun('has too many matches to report')],
  bomb: ['limit', ofRun('unpacks to too much, or holds archives nested too deeply')],
  deep: ['limit', ofRun('has more than five layers')],
  damaged: ['damaged', ofRun('holds compressed data that is damaged or cut off')],
  encrypted: ['encrypted', ofRun('holds an encrypted archive')],
  unsupported: ['unsupported', ofRun('holds a format that is opened only as a file')],
  lostTable: [
    'limit',
    'It creates too many tables to remember the columns of each `INSERT`: dump it with column names, or in parts.',
  ],
} as const;

/** Why an encoded run, or a run of rows, was not seen whole. */
export type RunSkip = keyof typeof RUN_SKIPS;

export function skipOfRun(input: string, reason: RunSkip): Skip {
  const [code, message] = RUN_SKIPS[reason];
  return { input, code, message };
}

/** How far from a match its keywords, the hits that it requires and the ends of its line are sought. */
export const REACH = 100_000;

/** How far into a text the header of a table is sought. */
export const HEADER_BYTES = 16 * 1024;
/** Every piece can read so much of its input's start, which is enough in UTF-16 too. */
export const KEPT_HEAD_BYTES = 2 * HEADER_BYTES + 4;

export function isWhole(piece: Piece): boolean {
  return piece.start === 0 && isLast(piece);
}

export function inputsIn(pieces: readonly Piece[]): number {
  return pieces.reduce((total, { files }) => total + (files ? fileCountOf(files) : 1), 0);
}

export function bytesIn(pieces: readonly Piece[]): number {
  return pieces.reduce((total, piece) => total + piece.end - piece.start, 0);
}

/** From this size on, the GPU's owner reads a range itself, which costs it less than a copy would cost the worker. */
export const LARGE_BYTES = MiB;

/** What pieces take of a batch, in which each input begins a new segment. */
export function costOf(pieces: readonly Piece[], { segmentBytes }: Tuning): number {
  return bytesIn(pieces) + inputsIn(pieces) * segmentBytes;
}

/** Whether only the number of its hits matters. The hits of UTF-16 are compared with those of its other reading. */
export function isCounted(piece: Piece): boolean {
  return !piece.options.describes && !isUtf16(piece);
}
