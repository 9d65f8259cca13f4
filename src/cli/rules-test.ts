/** Tries the rules of a file on their own examples. */
import type { Limits } from '../base/limits.js';
import { DROPPED } from '../protocol/hit-table.js';
import { Haystack } from '../regex/haystack.js';
import { buildSet } from '../rules/build-set.js';
import { checkSource } from '../rules/compile.js';
import { syntaxesOf, type Rule, type RuleWarning, type Scope } from '../rules/rule.js';
import { defined } from '../rules/table.js';
import { HitFilter } from '../worker/filters/hit-filter.js';
import { follow } from '../worker/follow.js';
import { Matchers } from '../worker/matchers.js';
import { loadRuleFile } from './rule-files.js';
import type { RuleFileFlags } from './rule-flags.js';
import { describeRemark, withErrorsPrinted } from './rule-remarks.js';
import { counted, escapeControls, EXIT, labelled, paintFor } from './terminal.js';

/** Gives the exit status. */
export function testRuleFile(path: string, flags: RuleFileFlags & Limits): number {
  const { source } = loadRuleFile(path, flags);
  const { definition, errors } = withErrorsPrinted(path, () => checkSource(source, true, flags));
  const tested = definition.rules.filter(
    ({ examples = [], negativeExamples = [] }) => examples.length + negativeExamples.length > 0,
  );
  const failures = tested.map((rule) => failuresOf(rule, definition));
  const failed = failures.filter((found) => found.length > 0).length;
  const paint = paintFor(process.stdout);
  const counts = [
    `${counted(tested.length - failed, 'rule')} passed`,
    `${failed} failed`,
    `${definition.rules.length - tested.length} without examples`,
    counted(errors.length, 'error'),
  ];
  const lines = [...errors, ...failures.flat()].map((fault) => labelled(paint, 'error', describeRemark(path, fault)));
  process.stdout.write(`${lines.join('')}${escapeControls(path)}: ${counts.join(', ')}\n`);
  return errors.length > 0 ? EXIT.error : failed > 0 ? EXIT.hits : EXIT.clean;
}

function failuresOf(rule: Rule, scope: Scope): RuleWarning[] {
  const { id: ruleId, examples = [], negativeExamples = [] } = rule;
  // An example has no name and no other rule's hits, and a rule that is not reported must still match.
  const alone = defined<Rule>({ ...rule, path: undefined, required: undefined, skipReport: undefined });
  if (syntaxesOf(rule).length === 0 && rule.address === undefined)
    return [{ ruleId, message: 'examples need a pattern' }];
  // Only the naming of fields would search for other matches.
  const matchers = new Matchers(buildSet([{ ...scope, rules: [alone] }]), () => []);
  // Examples may be real secrets, so they are named by number.
  const missed = examples.flatMap((text, i) => {
    const outcome = outcomeOf(matchers, text);
    if (outcome === 'hit') return [];
    return `example ${i + 1} ${outcome === 'dropped' ? "matches, but the rule's filters drop it" : 'does not match'}`;
  });
  const wrong = negativeExamples.flatMap((text, i) =>
    outcomeOf(matchers, text) === 'hit' ? `negative example ${i + 1} has a hit` : [],
  );
  return [...missed, ...wrong].map((message) => ({ ruleId, message }));
}

function outcomeOf(matchers: Matchers, text: string): 'hit' | 'dropped' | undefined {
  const haystack = Haystack.ofBytes(Buffer.from(text));
  const filter = new HitFilter(matchers, haystack, {
    name: '',
    commit: undefined,
    inlineAllow: false,
    namesFields: false,
  });
  if (matchers.set.columnRules.length > 0) {
    const whole = { start: 0, end: haystack.readableEnd };
    return filter.cellsIn(0, whole).next().done ? undefined : 'hit';
  }
  let outcome: 'hit' | 'dropped' | undefined;
  const sink = {
    isFull: false,
    add(rule: number, start: number, end: number): number {
      const { verdict, next } = filter.apply(rule, start, end);
      sink.isFull = verdict !== DROPPED;
      outcome = sink.isFull ? 'hit' : 'dropped';
      return next;
    },
  };
  const until = haystack.readableEnd;
  follow({ rule: 0, cursor: 0, until, paused: undefined }, until, haystack, matchers, sink);
  return outcome;
}
