/** Says which rules will be slow, and why, from the anchors that the compiler gives them. */
import { chooseAnchor, keysCost, WINDOW_COST, type Anchor } from '../regex/anchor.js';
import { stringAt } from './packed-strings.js';
import { isLiteral, ruleAt, type RegexFacts, type RuleSet } from './rule-set.js';
import { treeOf, type RuleWarning } from './rule.js';

/** A literal this short is a candidate all over ordinary text. */
const MAX_COMMON_LITERAL_BYTES = 2;
const MAX_SHOWN = 4;

export function adviseOn(set: RuleSet): RuleWarning[] {
  const advice = set.regexes.flatMap((facts) => {
    const rule = ruleAt(set, facts.rule);
    return faultsOf(chooseAnchor(treeOf(rule)), facts).map((message) => ({ ruleId: rule.id, message }));
  });
  return [...advice, ...shortLiterals(set)];
}

function faultsOf(anchor: Anchor, { isSequential, longestLead }: RegexFacts): string[] {
  const faults: string[] = [];
  if ('window' in anchor) {
    faults.push('no rare text is in every match, so it is tried at every byte: add a fixed prefix or a nearby word');
  } else if (keysCost(anchor.keys) > WINDOW_COST) {
    const keys = new Set(anchor.keys.map((key) => String.fromCodePoint(...key).toLowerCase()));
    faults.push(
      `its rarest text (${someOf([...keys])}) is common, so many places need a closer look: make that longer`,
    );
  }
  if (longestLead === Infinity) {
    faults.push(
      'any number of bytes may come before its rarest text, so each candidate and each cut is read backwards: ' +
        'bound the `*` or `+` before it, as in `{1,64}`',
    );
  }
  if (isSequential) {
    faults.push('it has `\\C` and can match the empty string, so one worker must read each input in order');
  }
  return faults;
}

/** One warning for all, since a word list can have hundreds. */
function shortLiterals(set: RuleSet): RuleWarning[] {
  const { bounds } = set.patterns;
  const short = [...set.traits.keys()].filter(
    (rule) => bounds[rule + 1]! - bounds[rule]! <= MAX_COMMON_LITERAL_BYTES && isLiteral(set, rule),
  );
  if (short.length === 0) return [];
  const texts = someOf(short.map((rule) => stringAt(set.patterns, rule)));
  const message = `literals of one or two bytes (${texts}) are common, so many places need a closer look`;
  return [{ ruleId: stringAt(set.ids, short[0]!), message }];
}

function someOf(texts: readonly string[]): string {
  const shown = texts.slice(0, MAX_SHOWN).map((text) => JSON.stringify(text));
  return shown.join(', ') + (texts.length > MAX_SHOWN ? ` and ${texts.length - MAX_SHOWN} more` : '');
}
