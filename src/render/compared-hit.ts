/** A row of a hit table, with what the filters in `comparing.ts` compare. Other hits never become objects. */
import {
  cellOf,
  COLUMNS,
  DECODED,
  DESCRIBED_WIDTH,
  END,
  FLAGS,
  HAS_SECRET,
  HIT_END,
  HIT_START,
  JSON_END,
  KEY,
  LINES,
  REPLACED_ENCODING,
  SECRET_END,
  SECRET_START,
  START,
  TEXT_END,
  textOf,
  unboxed,
  type HitTable,
} from '../protocol/hit-table.js';
import type { Span } from '../protocol/hit.js';
import type { Distance } from '../protocol/piece.js';
import type { RuleSet } from '../rules/rule-set.js';
import { ruleInfoOf, type RuleInfo } from './rules.js';

export interface ComparedHit extends Span {
  readonly table: HitTable;
  readonly row: number;
  /** From the input's start to that of its piece. */
  readonly base: Distance;
  readonly rule: number;
  readonly info: RuleInfo;
  readonly flags: number;
  /** It matched in UTF-16 text. */
  readonly isText: boolean;
  readonly line: number;
  readonly column: number;
  /** The generic hits that gave way to it, and its own undecoded. An older baseline knows it by one of them. */
  replaced?: ComparedHit[];
  /** A hit that spans an encoded run always has one, which counts from the start of the decoded text. */
  readonly secret: Span | undefined;
}

export function comparedHitAt(set: RuleSet, table: HitTable, row: number, base: Distance): ComparedHit {
  const isDescribed = table.width >= DESCRIBED_WIDTH;
  const cell = (column: number): number => (column < table.width ? unboxed(cellOf(table, row, column)) : 0);
  const rule = cell(KEY) % set.traits.length;
  const flags = cell(FLAGS);
  return {
    table,
    row,
    base,
    rule,
    info: ruleInfoOf(set, rule),
    flags,
    isText: cell(KEY) !== rule,
    start: cell(isDescribed ? HIT_START : START),
    end: cell(isDescribed ? HIT_END : END),
    line: base.lines + cell(LINES) + 1,
    column: (cell(LINES) > 0 ? 0 : base.columns) + cell(COLUMNS) + 1,
    secret: flags & (HAS_SECRET | DECODED) ? { start: cell(SECRET_START), end: cell(SECRET_END) } : undefined,
  };
}

/** For a redaction: how many bytes of the input a character of ASCII takes. */
export function unitBytesOf({ table, row, isText }: ComparedHit): number {
  return isText || cellOf(table, row, REPLACED_ENCODING) ? 2 : 1;
}

/** Its bytes as Latin-1. */
export function secretTextOf({ table, row }: ComparedHit): string {
  return textOf(table, cellOf(table, row, JSON_END), cellOf(table, row, TEXT_END));
}
