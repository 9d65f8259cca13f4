/** The schemas of rules and rule sets. */
import { Type } from 'typebox';
import { SEVERITIES } from '../../src/rules/rule.js';
import { int64, oneOfStrings, ref, RuleError } from './common.js';

export const EXAMPLE_RULE = { id: 'token', regex: 'tok_[a-z0-9]{8}' };

export const RuleSetName = Type.String({
  pattern: '^[A-Za-z0-9_][A-Za-z0-9_.-]*$',
  maxLength: 128,
  description: 'Letters, digits, `_`, `.` and `-`.',
  examples: ['tokens'],
});

export const matchFlags = {
  caseInsensitive: Type.Optional(Type.Boolean({ description: 'Match with Unicode simple case folding.' })),
  bytes: Type.Optional(Type.Boolean({ description: 'Take each byte as a character, instead of reading UTF-8.' })),
  wholeWord: Type.Optional(Type.Boolean({ description: 'A match may not touch an ASCII letter, digit or `_`.' })),
};

export const Rule = Type.Object(
  {
    id: Type.String({ minLength: 1, description: 'Unique in the set.' }),
    regex: Type.Optional(Type.String({ description: 'In the syntax of RE2, plus the flag `(?R)`.' })),
    literal: Type.Optional(Type.String({ description: 'Text to find as it stands.' })),
    hex: Type.Optional(Type.String({ description: 'Bytes such as `4d 5a ?? 00`, where `?` is any digit.' })),
    ...matchFlags,
    description: Type.Optional(Type.String()),
    severity: Type.Optional(oneOfStrings(SEVERITIES)),
    tags: Type.Optional(Type.Array(Type.String())),
  },
  {
    $id: 'Rule',
    description: 'Has exactly one of `regex`, `literal` and `hex`.',
    additionalProperties: false,
    examples: [EXAMPLE_RULE],
  },
);

export const RuleSetDefinition = Type.Object(
  { rules: Type.Array(ref(Rule)) },
  { $id: 'RuleSetDefinition', additionalProperties: false, examples: [{ rules: [EXAMPLE_RULE] }] },
);

export const RuleWarning = Type.Object(
  { ruleId: Type.String(), message: Type.String() },
  {
    $id: 'RuleWarning',
    examples: [{ ruleId: 'r1', message: 'the pattern matches only the empty string, so it never hits' }],
  },
);

const EXAMPLE_SET = {
  name: 'tokens',
  digest: '9f2b0c1d5e7a48369f2b0c1d5e7a48369f2b0c1d5e7a48369f2b0c1d5e7a4836',
  ruleCount: 1,
  rejected: [],
  warnings: [],
};

export const RuleSetInfo = Type.Object(
  {
    name: Type.String(),
    digest: Type.String({ description: 'The same for the same rules, in any order and under any name.' }),
    ruleCount: int64(),
    rejected: Type.Array(ref(RuleError), { description: 'The rules that `skipInvalid` left out.' }),
    warnings: Type.Array(ref(RuleWarning)),
    rules: Type.Optional(Type.Array(ref(Rule), { description: 'Only when one set is read: a page of it, by id.' })),
  },
  { $id: 'RuleSet', examples: [EXAMPLE_SET] },
);

export const RuleSetList = Type.Object(
  { rulesets: Type.Array(ref(RuleSetInfo)) },
  { $id: 'RuleSetList', examples: [{ rulesets: [EXAMPLE_SET] }] },
);
