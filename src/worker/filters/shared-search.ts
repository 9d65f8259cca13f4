/** The rules that are `foundBy` one other. They are tried where its matches start, and cost nothing elsewhere. */
import { notesAt, type RuleSet } from '../../rules/rule-set.js';
import { DEFAULT_WORDS_AFTER, DEFAULT_WORDS_BEFORE } from '../../rules/rule.js';
import { DFA_FIRST_ROW, LABEL_REACH, MAYBE, REJECT } from '../../rules/tables/layout.js';
import type { Surroundings } from '../context/surroundings.js';
import { LINE_FEED } from '../lines.js';
import { ContextTest } from './context-test.js';

export class SharedSearch {
  readonly all: readonly number[];
  /** Those that need no words. */
  readonly unlabelled: readonly number[];
  /** Needs the words of any of the others, so that one test rules them all out. */
  readonly anyLabel: ContextTest;
  private readonly tables: Uint32Array;
  private readonly labelCheck: number | undefined;

  constructor(set: RuleSet, finder: number, rules: readonly number[]) {
    this.tables = set.tables;
    this.labelCheck = set.regexes.find(({ rule }) => rule === finder)?.labelCheck;
    const contexts = rules.map((rule) => notesAt(set, rule).context ?? {});
    this.all = rules;
    this.unlabelled = rules.filter((_, i) => !contexts[i]!.words?.length && !contexts[i]!.fieldWords?.length);
    this.anyLabel = new ContextTest({
      words: contexts.flatMap(({ words = [] }) => words),
      fieldWords: contexts.flatMap(({ fieldWords = [] }) => fieldWords),
      before: Math.max(...contexts.map(({ before = DEFAULT_WORDS_BEFORE }) => before)),
      after: Math.max(...contexts.map(({ after = DEFAULT_WORDS_AFTER }) => after)),
    });
  }

  /** What the kernels would say, which have not seen every match. Shader twin: check.wgsl. */
  mayHaveLabel(around: Surroundings, start: number): boolean {
    const { labelCheck } = this;
    if (labelCheck === undefined || this.run(this.tables[labelCheck]!, around, start, 1) !== REJECT) return true;
    return this.run(labelCheck + 1, around, start, -1) === MAYBE;
  }

  private run(dfa: number, around: Surroundings, start: number, direction: number): number {
    const { tables } = this;
    let row = DFA_FIRST_ROW;
    for (let at = start - 1, steps = 0; steps < LABEL_REACH && row > MAYBE; at += direction, steps++) {
      const read = at < start ? around.before(at + 1) : around.text.peek(at);
      const byte = read < 0 ? LINE_FEED : read;
      row = tables[dfa + row + ((tables[dfa + (byte >> 2)]! >>> (8 * (byte & 3))) & 0xff)]!;
    }
    return row;
  }
}
