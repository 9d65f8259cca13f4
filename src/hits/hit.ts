/** Hits as callers see them, made from the rows of hit tables. */
import type { Layer } from '../inputs/decodings.js';
import { stringAt } from '../rules/packed-strings.js';
import { notesAt, type RuleSet } from '../rules/rule-set.js';
import type { Severity } from '../rules/rule.js';
import { DETAIL_WIDTH, endOf, FINGERPRINT_LENGTH, startOf } from './hit-table.js';
import type { Run } from './join.js';
import { addDistance, type Distance } from './locator.js';

export interface Hit {
  ruleId: string;
  input: string;
  inputIndex: number;
  start: number;
  end: number;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  fingerprint: string;
  preview: string;
  ruleset?: string;
  secret?: Span;
  decoded?: Span & { layers: Layer[] };
  severity?: Severity;
  commit?: string;
  text?: string;
  textTruncated?: boolean;
  lineText?: string;
  before?: string[];
  after?: string[];
}

export interface Span {
  start: number;
  end: number;
}

export interface HitContext {
  readonly set: RuleSet;
  readonly input: { readonly name: string; readonly index: number };
  readonly pieceStart: number;
  /** From the input's start to the piece's. */
  readonly base: Distance;
  readonly revealBytes: number;
}

/** The hits of one piece, by start and then by rule. */
export function* hitsInOrder(unordered: readonly Run[], context: HitContext): Generator<Hit> {
  const runs = unordered.toSorted((a, b) => a.rule - b.rule);
  const count = runs.reduce((total, run) => total + run.endRow - run.firstRow, 0);
  const runOf = new Uint32Array(count);
  const rowOf = new Uint32Array(count);
  const keys = new Float64Array(count);
  let place = 0;
  runs.forEach(({ table, firstRow, endRow }, run) => {
    for (let row = firstRow; row < endRow; row++, place++) {
      runOf[place] = run;
      rowOf[place] = row;
      keys[place] = (startOf(table, row) - context.pieceStart) * count + place;
    }
  });
  const makers = runs.map((run) => hitMaker(run, context));
  for (const key of runs.length > 1 ? keys.sort() : keys) yield makers[runOf[key % count]!]!(rowOf[key % count]!);
}

function hitMaker({ rule, table }: Run, { set, input, base, revealBytes }: HitContext): (row: number) => Hit {
  const ruleId = stringAt(set.ids, rule);
  const { severity } = notesAt(set, rule);
  const { details, strings } = table;
  return (row) => {
    const at = DETAIL_WIDTH * row;
    const from = addDistance(base, details[at]!, details[at + 1]!);
    const to = addDistance(base, details[at + 2]!, details[at + 3]!);
    const previewStart = (row === 0 ? 0 : details[at - 1]!) + FINGERPRINT_LENGTH;
    const hit: Hit = {
      ruleId,
      input: input.name,
      inputIndex: input.index,
      start: startOf(table, row),
      end: endOf(table, row),
      line: from.lines + 1,
      column: from.columns + 1,
      endLine: to.lines + 1,
      endColumn: to.columns + 1,
      fingerprint: strings.slice(previewStart - FINGERPRINT_LENGTH, previewStart),
      preview: strings.slice(previewStart, details[at + 4]),
    };
    if (severity) hit.severity = severity;
    if (revealBytes > 0) hit.text = strings.slice(details[at + 4], details[at + 5]);
    if (revealBytes > 0 && hit.end - hit.start > revealBytes) hit.textTruncated = true;
    return hit;
  };
}
