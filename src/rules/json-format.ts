/** A `RuleSetDefinition` in a file. It takes what the API's schema takes, without the time that loading that costs. */
import { isJsonFeed, readJsonFeed } from './feeds/json.js';
import { parseJsonFile } from './json-text.js';
import { refusedFile, WHOLE_FILE, type RuleFile } from './rule-text.js';
import {
  DIALECTS,
  REGEX_TARGETS,
  SEVERITIES,
  VALIDATORS,
  type Allowlist,
  type Requirement,
  type Rule,
  type RuleContext,
  type RuleSetDefinition,
} from './rule.js';

/** Says what is wrong with a value. */
type Shape = (value: unknown, place: string) => string | undefined;

function kind(name: string, fits: (value: unknown) => boolean): Shape {
  return (value, place) => (fits(value) ? undefined : `\`${place}\` must be ${name}`);
}

function oneOf(values: readonly string[]): Shape {
  return kind(`one of: ${values.join(', ')}`, (value) => values.includes(value as string));
}

function listOf(item: Shape): Shape {
  return (value, place) =>
    Array.isArray(value) ? value.map((each, i) => item(each, `${place}/${i}`)).find(Boolean) : list(value, place);
}

function objectOf<T>(fields: Record<keyof T, Shape>, needed?: keyof T & string): Shape {
  return (value, place) => {
    const subject = place ? `\`${place}\`` : 'the file';
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return `${subject} must be an object`;
    if (needed && !(needed in value)) return `${subject} must have \`${needed}\``;
    for (const [name, field] of Object.entries(value)) {
      if (!Object.hasOwn(fields, name)) return `${subject} has an unknown field: ${JSON.stringify(name)}`;
      const fault = fields[name as keyof T](field, place ? `${place}/${name}` : name);
      if (fault) return fault;
    }
    return undefined;
  };
}

const list = kind('a list', Array.isArray);
const text = kind('a string', (value) => typeof value === 'string');
const texts = listOf(text);
const textFields = kind(
  'an object of strings',
  (value) => value instanceof Object && !Array.isArray(value) && !texts(Object.values(value), ''),
);
const flag = kind('true or false', (value) => typeof value === 'boolean');
const count = kind('a whole number, 0 or more', (value) => Number.isInteger(value) && (value as number) >= 0);

const allow = listOf(
  objectOf<Allowlist>({
    ...{ description: text, condition: text, expression: text, regexTarget: oneOf(REGEX_TARGETS) },
    ...{ commits: texts, paths: texts, regexes: texts, stopwords: texts, unlessRandom: flag },
  }),
);

const context = objectOf<RuleContext>({
  ...{ words: texts, fieldWords: texts, notWords: texts, notFieldWords: texts, exceptFieldWords: texts },
  ...{ before: count, after: count },
});

const RULE = objectOf<Rule>(
  {
    id: kind('a string that is not empty', (value) => typeof value === 'string' && value !== ''),
    ...{ regex: text, literal: text, hex: text, address: text },
    ...{ caseInsensitive: flag, bytes: flag, wholeWord: flag, indicator: flag, digest: flag },
    ...{ description: text, severity: oneOf(SEVERITIES), tags: texts },
    ...{ metadata: textFields, examples: texts, negativeExamples: texts },
    ...{ secretGroup: count, minEntropy: kind('a number', Number.isFinite), validator: oneOf(VALIDATORS) },
    ...{ path: text, keywords: texts, skipReport: flag, allow },
    ...{ context, foundBy: text, overlapping: flag, column: flag },
    required: listOf(objectOf<Requirement>({ id: text, withinLines: count, withinColumns: count }, 'id')),
  },
  'id',
);

const SET = objectOf<Omit<RuleSetDefinition, 'name'>>({
  ...{
    rules: list,
    allow,
    dialect: oneOf(DIALECTS),
    decodesLayers: kind('true, false or "percent"', (value) => typeof value === 'boolean' || value === 'percent'),
  },
  ...{ extends: texts, omit: objectOf<NonNullable<RuleSetDefinition['omit']>>({ ids: texts, tags: texts }) },
});

export const ONE_PAGE = '`rules` is only one page of a set: add the other pages, and remove `partial`';
/** What reading a set gives beside its definition. */
const DESCRIBING = [
  'name',
  'scope',
  'etag',
  'digest',
  'ruleCount',
  'rejected',
  'warnings',
  'partial',
  'format',
  'readOnly',
];

export function readJsonRules(bytes: Uint8Array): RuleFile {
  let parsed: unknown;
  try {
    parsed = parseJsonFile(bytes);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return refusedFile(`not valid JSON: ${error.message}`);
  }
  if (isJsonFeed(parsed)) return readJsonFeed(bytes, {});
  const set = (Array.isArray(parsed) ? { rules: parsed as unknown[] } : parsed) as Partial<RuleSetDefinition>;
  if (parsed instanceof Object) {
    if ('partial' in parsed && parsed.partial) return refusedFile(ONE_PAGE);
    for (const name of DESCRIBING) Reflect.deleteProperty(parsed, name);
  }
  const fault = SET(set, '');
  if (fault) return refusedFile(fault);
  const errors: RuleFile['errors'] = [];
  const rules = (set.rules ?? []).filter((rule, index) => {
    const message = RULE(rule, `rules/${index}`);
    const id = (rule as Partial<Rule> | null)?.id;
    if (message) errors.push({ ruleId: typeof id === 'string' && id ? id : WHOLE_FILE, offset: 0, message });
    return !message;
  });
  return { definition: { ...set, rules }, errors, warnings: [] };
}
