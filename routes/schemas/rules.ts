/** The schemas of rules and rule sets. */
import { Type, type TArray, type TOptional, type TSchema, type TString } from 'typebox';
import { MAX_RULE_ID } from '../../src/base/limits.js';
import { RULE_FORMATS } from '../../src/rules/formats.js';
import { DIALECTS, REGEX_TARGETS, SEVERITIES, VALIDATORS } from '../../src/rules/rule.js';
import type { JsonSource } from '../../src/rules/source.js';
import { SCOPED_NAME } from '../../src/service/store/scopes.js';
import { component, figure, flag, int64, oneOfStrings, parsedAs, ref, RuleError, scopeField, text } from './common.js';

export const EXAMPLE_RULE = { id: 'token', regex: 'tok_[a-z0-9]{8}' };

export const RuleSetName = Type.String({
  pattern: SCOPED_NAME.source,
  description: "Up to 128 letters, digits, `_`, `.` and `-`. To an admin, a scope's set is `scope:name`.",
  examples: ['tokens'],
});

export const matchFlags = {
  caseInsensitive: Type.Optional(flag('Match with Unicode simple case folding.')),
  bytes: Type.Optional(flag('Take each byte as a character, instead of reading UTF-8. Write high bytes as `\\xNN`.')),
  wholeWord: Type.Optional(
    flag('A match may not touch a digit, `_`, an accent or a letter that has case. With `bytes`, only ASCII counts.'),
  ),
};

function strings(description: string): TOptional<TArray<TString>> {
  return Type.Optional(Type.Array(Type.String(), { description }));
}

export const Metadata = Type.Record(Type.String(), Type.String(), {
  description: "A rule's own fields, such as a feed's other columns. They come back with each hit.",
});

export const Allowlist = component('Allowlist', {
  description: 'Tests that excuse a match. It needs at least one.',
  additionalProperties: false,
  fields: {
    description: Type.Optional(Type.String()),
    commits: strings("Passes if one equals the scan's `commit`, ignoring case."),
    paths: strings("Regexes. Passes if one matches the input's name."),
    regexes: strings('Passes if one matches the `regexTarget`.'),
    regexTarget: Type.Optional(
      oneOfStrings(
        REGEX_TARGETS,
        'By default `secret`. With `before` or `after`, up to 64 bytes of the line that touch the match.',
      ),
    ),
    stopwords: strings('Passes if one is in the secret, ignoring case.'),
    unlessRandom: Type.Optional(
      Type.Boolean({
        description: '`regexes` and `stopwords` fail for a secret that looks generated, and not like a name.',
      }),
    ),
    expression: Type.Optional(text("Passes if true. CEL, with the data and functions of Betterleaks' filters.")),
    condition: Type.Optional(text('`OR` (the default): any test passes. `AND`: every test that is given passes.')),
  },
  example: { paths: ['^test/'], stopwords: ['example'] },
});

export const Requirement = component('Requirement', {
  description: 'Another rule that must hit within 100,000 bytes. Its own `keywords` and `required` do not count.',
  additionalProperties: false,
  fields: {
    id: text('A rule of the same set.'),
    withinLines: Type.Optional(int64({ minimum: 0, description: 'How far apart their first lines may be.' })),
    withinColumns: Type.Optional(int64({ minimum: 0, description: 'How far apart their first columns may be.' })),
  },
  example: { id: 'user', withinLines: 3 },
});

export const RuleContext = component('RuleContext', {
  description:
    'Words that a match needs, or that rule it out. Case, accents and the gaps between words do not matter. A `*` at the end stands for any ending. Near words lie within 256 bytes, and the keys of other fields do not count.',
  additionalProperties: false,
  fields: {
    words: strings("One of these must be near the match or in its field's name, unless one of `fieldWords` is."),
    fieldWords: strings("As `words`, but they count only in the field's name."),
    notWords: strings("One of these near the match, or in its field's name, drops it."),
    notFieldWords: strings("As `notWords`, but they count only in the field's name."),
    exceptFieldWords: strings("With one of these in the field's name, no word drops the match."),
    before: Type.Optional(
      int64({ minimum: 0, description: 'How many words before the match are near; by default 10.' }),
    ),
    after: Type.Optional(int64({ minimum: 0, description: 'How many words after the match are near; by default 4.' })),
  },
  example: { words: ['customer number'], notFieldWords: ['time'] },
});

const ruleFilters = {
  secretGroup: Type.Optional(
    int64({ minimum: 0, description: 'The capture group that is the secret; by default the whole match.' }),
  ),
  minEntropy: Type.Optional(figure("The secret's Shannon entropy, in bits, must be above this.")),
  validator: Type.Optional(
    oneOfStrings(VALIDATORS, 'A checksum that the secret must pass. Separators are passed over.'),
  ),
  path: Type.Optional(text("A regex that the input's name must match.")),
  keywords: strings('One must occur within 100,000 bytes of the match, in any case. Each has at most 1,024 bytes.'),
  skipReport: Type.Optional(flag("The rule runs only as another's requirement.")),
  allow: Type.Optional(Type.Array(ref(Allowlist), { description: 'A match that one of these excuses is dropped.' })),
  required: Type.Optional(Type.Array(ref(Requirement))),
  context: Type.Optional(ref(RuleContext)),
  foundBy: Type.Optional(
    text(
      'The id of a regex rule whose search this one shares: it is tried only where a match of that one starts. Of the rules that match there, one without `words` wins, or else the one whose word is nearest. For matches of up to 512 bytes.',
    ),
  ),
  column: Type.Optional(
    flag(
      "A match in the header of a table picks the column that it starts in. The hits are that column's cells, and the filters test those. For matches of up to 512 bytes.",
    ),
  ),
  overlapping: Type.Optional(
    flag(
      'Matches may start inside each other, so one that fails its `validator` hides no other. For matches of up to 512 bytes.',
    ),
  ),
};

/** What holds for all the rules of a set. */
export const scopeFields = {
  extends: Type.Optional(
    Type.Array(RuleSetName, {
      minItems: 1,
      description: 'Sets whose rules it has too, as they are when a scan starts.',
    }),
  ),
  omit: Type.Optional(
    Type.Object(
      { ids: strings('Rules with one of these ids.'), tags: strings('Rules with one of these tags.') },
      { additionalProperties: false, description: 'Which rules of `extends` to leave out.' },
    ),
  ),
  decodesLayers: Type.Optional(
    Type.Union([Type.Boolean(), Type.Literal('percent')], {
      description: 'Scans without a `decode` option undo all layers for these rules, or only `percent` and `address`.',
    }),
  ),
  allow: Type.Optional(
    Type.Array(ref(Allowlist), { description: 'Allowlists for every rule, also those of `extends`.' }),
  ),
  dialect: Type.Optional(
    oneOfStrings(
      DIALECTS,
      'Read `rules` as gitleaks does: line feeds are trimmed from a match, the secret is the first group that is not empty, and a rule with `generic` in its id gives way to a hit on its line that holds its secret. With the tag `fallback`, it gives way to any that overlaps. A fallback with `cell` or `tail` takes the rest of its unquoted value. Among those of its severity a `cell` wins, and a `tail` only adds to a redaction what they leave. With `whole`, a rule that has a generic one as `required` gives way wherever that does.',
    ),
  ),
};

export const Rule = component('Rule', {
  description:
    'Has exactly one of `regex`, `literal`, `hex` and `address`, or only a `path`, and then hits once at 0..0.',
  additionalProperties: false,
  fields: {
    id: Type.String({ minLength: 1, maxLength: MAX_RULE_ID, description: 'Unique in the set.' }),
    regex: Type.Optional(
      text('In the syntax of RE2, plus the flag `(?R)`. Counts are at most 1,000, also where nested ones multiply.'),
    ),
    literal: Type.Optional(text('Text to find as it stands.')),
    hex: Type.Optional(text('Bytes such as `4d 5a ?? 00`, where `?` is any digit.')),
    address: Type.Optional(text('An IP address, `address/bits` or `first-last`. It hits addresses in any spelling.')),
    ...matchFlags,
    indicator: Type.Optional(
      flag('For a literal: a hit is a whole domain, IPv4 address or hash, or a URL with what lies under it.'),
    ),
    digest: Type.Optional(
      flag('For a literal that is an MD5, SHA-1 or SHA-256: it also hits, at 0..0, an input with that digest.'),
    ),
    description: Type.Optional(Type.String()),
    severity: Type.Optional(oneOfStrings(SEVERITIES)),
    tags: Type.Optional(Type.Array(Type.String())),
    metadata: Type.Optional(Metadata),
    examples: strings('Texts that the rule must hit, for `hitstream rules test`.'),
    negativeExamples: strings('Texts that it must not hit.'),
    ...ruleFilters,
  },
  example: EXAMPLE_RULE,
});

function ignored<T extends TSchema>(schema: T): TOptional<T> {
  return Type.Optional({
    ...schema,
    description: 'Ignored, so that a set that was read can be sent back.',
  }) as TOptional<T>;
}

export const RuleSetDefinition = component('RuleSetDefinition', {
  additionalProperties: false,
  fields: {
    rules: Type.Optional(
      parsedAs<JsonSource>(
        Type.Array(ref(Rule), {
          description: "Needed without `extends`. One with the id of a base's rule replaces it.",
        }),
      ),
    ),
    ...scopeFields,
    ...{ name: ignored(Type.String()), digest: ignored(Type.String()), ruleCount: ignored(int64()) },
    ...{ etag: ignored(Type.String()), format: ignored(Type.String()), readOnly: ignored(Type.Boolean()) },
    scope: ignored(Type.String()),
    ...{ rejected: ignored(Type.Array(Type.Unknown())), warnings: ignored(Type.Array(Type.Unknown())) },
    partial: Type.Optional(flag('If true the request is refused, since `rules` is only one page of a set.')),
  },
  example: { rules: [EXAMPLE_RULE] },
});

export const RuleWarning = component('RuleWarning', {
  fields: { ruleId: Type.String(), message: Type.String() },
  example: { ruleId: 'r1', message: 'the pattern matches only the empty string, so it never hits' },
});

const EXAMPLE_SET = {
  name: 'tokens',
  etag: '"5d41c0a7e3b9f2864c1d7a0b9e3f6c28"',
  digest: '9f2b0c1d5e7a48369f2b0c1d5e7a48369f2b0c1d5e7a48369f2b0c1d5e7a4836',
  ruleCount: 1,
  rejected: [],
  warnings: [],
};

export const RuleSetInfo = component('RuleSet', {
  fields: {
    name: Type.String(),
    scope: scopeField,
    etag: text('For `If-Match`. It changes when other rules are stored under the name.'),
    digest: text('The same for the same rules, in any order and under any name.'),
    ruleCount: int64(),
    format: Type.Optional(oneOfStrings(RULE_FORMATS, 'How its file was read, if it came as one.')),
    readOnly: Type.Optional(flag('It is built in or from `--rules-dir`, and cannot be replaced or deleted.')),
    rejected: Type.Array(ref(RuleError), { description: 'The rules that `skipInvalid` left out.' }),
    warnings: Type.Array(ref(RuleWarning)),
    rules: Type.Optional(
      Type.Array(ref(Rule), {
        description: 'Only when one set is read: a page of it, by id, without the rules of `extends`.',
      }),
    ),
    partial: Type.Optional(flag('`rules` does not hold all of them.')),
    ...scopeFields,
  },
  example: EXAMPLE_SET,
});

export const RuleSetList = component('RuleSetList', {
  fields: { rulesets: Type.Array(ref(RuleSetInfo)) },
  example: { rulesets: [EXAMPLE_SET] },
});
