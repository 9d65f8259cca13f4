/** Makes objects of the rows of hit tables, which is put off until a hit must be compared or reported. */
import {
  DETAIL_WIDTH,
  DROPPED,
  endOf,
  FINGERPRINT_LENGTH,
  startOf,
  unboxed,
  verdictOf,
  type Extras,
  type Run,
} from '../protocol/hit-table.js';
import type { Hit, Span } from '../protocol/hit.js';
import type { Distance } from '../protocol/piece.js';
import type { NamedInput } from '../protocol/render.js';
import { stringAt } from '../rules/packed-strings.js';
import { notesAt, scopeOf, type RuleSet } from '../rules/rule-set.js';
import type { Requirement, Rule } from '../rules/rule.js';

/** A hit that has yet to pass the last filters. */
export interface Finding {
  readonly hit: Hit;
  readonly rule: number;
  readonly verdict: number;
  /** It matched in UTF-16 text. */
  readonly isText: boolean;
  readonly required: readonly Requirement[] | undefined;
  secretText?: string | undefined;
  isSecretCut?: boolean | undefined;
  /** Where a decoded hit's secret stands in the input, if it has no escape. */
  plainSecret?: Span | undefined;
}

export interface HitContext {
  readonly set: RuleSet;
  readonly input: NamedInput;
  readonly commit: string | undefined;
  readonly pieceStart: number;
  readonly isOrdered: boolean;
  /** From the input's start to the piece's. */
  readonly base: Distance;
}

/** So many are made at a time: few enough to die young. */
const GROUP_SIZE = 512;

/** The findings of one piece in groups: by start and then by rule, if they are to be ordered. */
export function* findingsOf(unordered: readonly Run[], context: HitContext): Generator<Finding[]> {
  const ruleCount = context.set.traits.length;
  const runs = unordered.toSorted((a, b) => (a.rule % ruleCount) - (b.rule % ruleCount));
  const count = runs.reduce((total, run) => total + run.endRow - run.firstRow, 0);
  const runOf = new Uint32Array(count);
  const rowOf = new Uint32Array(count);
  const keys = new Float64Array(count);
  let place = 0;
  runs.forEach(({ table, firstRow, endRow }, run) => {
    for (let row = firstRow; row < endRow; row++) {
      if (verdictOf(table, row) === DROPPED) continue;
      runOf[place] = run;
      rowOf[place] = row;
      keys[place] = (startOf(table, row) - context.pieceStart) * count + place++;
    }
  });
  const makers: ((row: number) => Finding)[] = [];
  if (context.isOrdered) keys.subarray(0, place).sort();
  for (let first = 0; first < place; first += GROUP_SIZE) {
    const group: Finding[] = [];
    for (let i = first; i < Math.min(place, first + GROUP_SIZE); i++) {
      // Faster than `%`, which is not done inline for floats.
      const at = keys[i]! - Math.floor(keys[i]! / count) * count;
      const run = runOf[at]!;
      group.push((makers[run] ??= findingMaker(runs[run]!, context))(rowOf[at]!));
    }
    yield group;
  }
}

type BriefNotes = Pick<Rule, 'severity' | 'required'>;

/** Parsing a rule's notes for each piece would cost more than its hits: they can hold a thousand stopwords. */
const knownNotes = new WeakMap<RuleSet, Map<number, BriefNotes>>();

function briefNotesAt(set: RuleSet, rule: number): BriefNotes {
  if (set.notes.bounds[rule] === set.notes.bounds[rule + 1]) return {};
  const known = knownNotes.get(set) ?? knownNotes.set(set, new Map()).get(set)!;
  return known.get(rule) ?? known.set(rule, notesAt(set, rule)).get(rule)!;
}

function findingMaker({ rule: key, table }: Run, { set, input, commit, base }: HitContext): (row: number) => Finding {
  const rule = key % set.traits.length;
  const ruleId = stringAt(set.ids, rule);
  const { severity, required } = briefNotesAt(set, rule);
  const ruleset = scopeOf(set, rule).name;
  const { details, strings } = table;
  return (row) => {
    const at = DETAIL_WIDTH * row;
    const lines = details[at]!;
    const endLines = details[at + 2]!;
    const previewStart = ((row === 0 ? 0 : details[at - 1]!) + FINGERPRINT_LENGTH) | 0;
    const hit: Hit = {
      ruleId,
      input: input.name,
      inputIndex: input.index,
      start: unboxed(startOf(table, row)),
      end: unboxed(endOf(table, row)),
      line: unboxed(base.lines + lines + 1),
      column: unboxed((lines > 0 ? 0 : base.columns) + details[at + 1]! + 1),
      endLine: unboxed(base.lines + endLines + 1),
      endColumn: unboxed((endLines > 0 ? 0 : base.columns) + details[at + 3]! + 1),
      fingerprint: strings.slice(previewStart - FINGERPRINT_LENGTH, previewStart),
      preview: strings.slice(previewStart, details[at + 4]! | 0),
    };
    if (ruleset !== undefined) hit.ruleset = ruleset;
    if (severity) hit.severity = severity;
    if (commit !== undefined) hit.commit = commit;
    const finding: Finding = { hit, rule, verdict: unboxed(verdictOf(table, row)), isText: key !== rule, required };
    if (details[at + 5]! > details[at + 4]!) {
      const { secretText, isSecretCut, plainSecret, ...fields } = JSON.parse(
        strings.slice(details[at + 4], details[at + 5]),
      ) as Extras;
      Object.assign(hit, fields);
      finding.secretText = secretText;
      finding.isSecretCut = isSecretCut;
      finding.plainSecret = plainSecret;
    }
    return finding;
  };
}
