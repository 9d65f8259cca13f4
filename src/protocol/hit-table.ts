/** Hits in columns, from the worker that resolves them to the thread that renders them. No hit is an object on the way. */
import { movable } from '../base/buffers.js';

export interface HitTable {
  /** `width` numbers for each row. They take 64 bits only if an offset needs them. */
  readonly numbers: Uint32Array | Float64Array;
  /** `COUNTED_WIDTH`, `DESCRIBED_WIDTH` or `REDACTED_WIDTH`. */
  readonly width: number;
  /** Per described row: its fields from the fingerprint's value on as JSON, then the bytes of its secret if it has them. */
  readonly text: Uint8Array;
}

/** The rule's number, plus the number of rules if it matched in UTF-16 text. */
export const KEY = 0;
/** The match. */
export const START = 1;
export const END = 2;
export const FLAGS = 3;
/** Without a description, a row can stand for several matches in sequence. So many of them have its flags; the others were dropped. */
export const COUNT = 4;
export const COUNTED_WIDTH = 5;
/** What is reported of the match, which a filter can narrow. */
export const HIT_START = 4;
export const HIT_END = 5;
/** The `Distance` from the piece's start to the hit's start, and to its end. */
export const LINES = 6;
export const COLUMNS = 7;
export const END_LINES = 8;
export const END_COLUMNS = 9;
export const SECRET_START = 10;
export const SECRET_END = 11;
/** Offsets in `text`. A row's text begins where that of the row before ends. */
export const JSON_END = 12;
export const TEXT_END = 13;
export const DESCRIBED_WIDTH = 14;
/** For a redaction: the span to replace, its place in `ENCODINGS` if it is wide text, and the two words of its token. */
export const REPLACED_START = 14;
export const REPLACED_END = 15;
export const REPLACED_ENCODING = 16;
export const TOKEN = 17;
export const REDACTED_WIDTH = 19;

/** A match that a filter drops keeps a row, since later matches of its rule still may not overlap it. Several in sequence can share one. */
export const DROPPED = 0;
export const REPORTED = 1;
/** By a marker on its line. */
export const SUPPRESSED = 2;
/** It can meet another rule's requirement. */
export const WITNESS = 4;
/** Its secret is a group, and not all of the hit. */
export const HAS_SECRET = 8;
/** It spans an encoded run, and its secret is in decoded offsets. */
export const DECODED = 16;
/** Its secret's bytes follow its JSON, for filters that compare hits. They are never rendered. */
export const HAS_SECRET_TEXT = 32;
export const SECRET_TEXT_CUT = 64;
/** It was found in a layer. Such rows are in no order, and come after others with the same start. */
export const IN_LAYER = 128;

/** From this bit up: 1 plus the rule that the hit is of, where that is `foundBy` the row's rule. */
const FOUND_SHIFT = 8;

export const foundAs = (rule: number): number => (rule + 1) << FOUND_SHIFT;
export const reportedRule = (flags: number, rowRule: number): number =>
  flags >>> FOUND_SHIFT ? (flags >>> FOUND_SHIFT) - 1 : rowRule;

/** V8 boxes a float that it stores in an object or array, but not a small integer. */
export const unboxed = (whole: number): number => ((whole | 0) === whole ? whole | 0 : whole);

export const cellOf = ({ numbers, width }: HitTable, row: number, column: number): number =>
  numbers[width * row + column]!;
export const rowCountOf = ({ numbers, width }: HitTable): number => numbers.length / width;
export const textStartOf = (table: HitTable, row: number): number => (row === 0 ? 0 : cellOf(table, row - 1, TEXT_END));
export const byteLengthOf = ({ numbers, text }: HitTable): number => numbers.byteLength + text.length;

export function textOf({ text }: HitTable, start: number, end: number): string {
  return Buffer.from(text.buffer, text.byteOffset + start, end - start).toString('latin1');
}

export interface RowRange {
  readonly table: HitTable;
  readonly firstRow: number;
  readonly endRow: number;
}

/** What can be moved to another thread instead of copied. From a GPU's process, tables come as views of a larger message. */
export function memoryOf(tables: readonly HitTable[]): ArrayBuffer[] {
  return movable(tables.flatMap(({ numbers, text }) => [numbers, text]));
}
