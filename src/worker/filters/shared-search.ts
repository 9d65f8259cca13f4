/** The rules that are `foundBy` one other. They are tried where its matches start, and cost nothing elsewhere. */
import { notesAt, type RuleSet } from '../../rules/rule-set.js';
import { DEFAULT_WORDS_AFTER, DEFAULT_WORDS_BEFORE } from '../../rules/rule.js';
import { ContextTest } from './context-test.js';

export class SharedSearch {
  readonly all: readonly number[];
  /** Those that need no words. */
  readonly unlabelled: readonly number[];
  /** Needs the words of any of the others, so that one test rules them all out. */
  readonly anyLabel: ContextTest;

  constructor(set: RuleSet, rules: readonly number[]) {
    const contexts = rules.map((rule) => notesAt(set, rule).context ?? {});
    this.all = rules;
    this.unlabelled = rules.filter((_, i) => !contexts[i]!.words?.length && !contexts[i]!.fieldWords?.length);
    this.anyLabel = anyLabelOf(set, rules);
  }
}

/** Needs the words of any of the rules. */
export function anyLabelOf(set: RuleSet, rules: readonly number[]): ContextTest {
  const contexts = rules.map((rule) => notesAt(set, rule).context ?? {});
  return new ContextTest(
    {
      words: contexts.flatMap(({ words = [] }) => words),
      fieldWords: contexts.flatMap(({ fieldWords = [] }) => fieldWords),
      before: Math.max(...contexts.map(({ before = DEFAULT_WORDS_BEFORE }) => before)),
      after: Math.max(...contexts.map(({ after = DEFAULT_WORDS_AFTER }) => after)),
    },
    rules,
  );
}
