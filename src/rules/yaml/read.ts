/** The YAML rule files of Nosey Parker, Titus and Kingfisher. */
import type * as Yaml from 'yaml';
import { lazyPackage } from '../../base/lazy.js';
import { decodeDocument, refusedFile, WHOLE_FILE, withUniqueIds, type Remarks, type RuleFile } from '../rule-text.js';
import type { Allowlist, Rule } from '../rule.js';
import { defined, reporters, Table, type Reporter } from '../table.js';
import { rewritePattern, type Capture } from './pattern.js';

const yaml = lazyPackage<typeof Yaml>('yaml');

/** They only serve to try a secret at its provider, which is never done, or are for people to read. */
const UNUSED_KEYS = [
  'validation',
  'validator',
  'revocation',
  'depends_on_rule',
  'tls_mode',
  'references',
  'description',
];
const SPECIAL_CHARS = '!@#$%^&*()_+-=[]{}|;:\'",.<>?/\\`~';
/** The likeliest names of the secret's group come first. */
const SECRET_NAMES = [/^token$/i, /secret|password|private/i, /token$|key$/i];

export function readYamlRules(bytes: Uint8Array): RuleFile {
  const remarks: Remarks = { errors: [], warnings: [] };
  const about = reporters(remarks, '');
  let written: unknown[];
  try {
    written = writtenRules(decodeDocument(bytes), about(WHOLE_FILE));
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof ReferenceError)) throw error;
    return refusedFile(error.message);
  }
  const rules = written.flatMap((fields, index) => {
    const errorCount = remarks.errors.length;
    const table = new Table(fields instanceof Object ? fields : {}, about(`(rule ${index + 1})`));
    const id = table.text('id');
    if (id === undefined) table.report.error('the rule has no `id`');
    const rule = id === undefined ? [] : [readRule(id, table.under(about(id)))];
    return remarks.errors.length > errorCount ? [] : rule;
  });
  return withUniqueIds({ definition: { rules }, ...remarks });
}

/** Files may have been joined, with or without `---` between them. */
function writtenRules(text: string, report: Reporter): unknown[] {
  const { parseAllDocuments, isMap, isSeq } = yaml();
  return parseAllDocuments(text, { uniqueKeys: false, merge: true }).flatMap((document) => {
    const [error] = document.errors;
    // Its later lines quote the file.
    if (error) throw new SyntaxError(`not valid YAML: ${error.message.split(/:?\n/, 1)[0]!}`);
    if (!isMap(document.contents)) throw new SyntaxError('the file must have a list named `rules`');
    return document.contents.items.flatMap(({ key, value }) => {
      if (String(key) !== 'rules')
        report.warn(`the key ${JSON.stringify(String(key))} is not known here, and is ignored`);
      else if (isSeq(value)) return value.toJS(document) as unknown[];
      else throw new SyntaxError('`rules` must be a list');
      return [];
    });
  });
}

function readRule(id: string, table: Table): Rule {
  // YAML ends a block with a line feed, which would let the rule hit only at the end of a line.
  const { regex, captures } = rewritePattern((table.text('pattern') ?? '').replace(/(?<!\\)\n$/, ''));
  if (regex === '') table.report.error('the rule has no `pattern`');
  const minEntropy = table.number('min_entropy') || undefined;
  const allow = table.tables('pattern_requirements').flatMap((part) => readRequirements(part, captures));
  // Titus asks it of the most random named group, be that a host's name.
  const isOfMatch = hasParts(captures.filter(({ name }) => name !== undefined));
  if (minEntropy && isOfMatch)
    allow.push({ description: 'min_entropy', expression: `entropy(finding["match"]) <= ${minEntropy.toFixed(6)}` });
  const confidence = table.text('confidence')?.toLowerCase();
  const tags = [...(table.texts('categories') ?? []), ...(confidence ? [`confidence:${confidence}`] : [])];
  const isHidden = table.has('visible') && !table.flag('visible');
  const rule = defined<Rule>({
    id,
    regex,
    description: table.text('name'),
    tags: tags.length > 0 ? tags : undefined,
    metadata: confidence ? { confidence } : undefined,
    secretGroup: secretGroupOf(captures, minEntropy !== undefined || allow.length > 0),
    minEntropy: isOfMatch ? undefined : minEntropy,
    allow: allow.length > 0 ? allow : undefined,
    skipReport: isHidden || undefined,
    examples: table.texts('examples'),
    negativeExamples: table.texts('negative_examples'),
  });
  table.finish(UNUSED_KEYS);
  return rule;
}

/** Where several groups may be secret, all of the match is, unless a filter needs one: Kingfisher then takes the first. */
function secretGroupOf(captures: readonly Capture[], hasFilters: boolean): number | undefined {
  const named = SECRET_NAMES.map((test) => captures.find(({ name = '' }) => test.test(name))).find(Boolean);
  const outer = captures.filter(({ isNested }) => !isNested);
  return (named ?? (outer.length === 1 || hasFilters ? outer[0] : undefined))?.index;
}

function hasParts(captures: readonly Capture[]): boolean {
  return captures.length > 1 && !captures.some(({ name = '' }) => SECRET_NAMES[0]!.test(name));
}

/** As allowlists, each of which excuses a secret that falls short. */
function readRequirements(table: Table, captures: readonly Capture[]): Allowlist[] {
  const special = Array.from(
    table.text('special_chars') ?? SPECIAL_CHARS,
    (char) => `\\x{${char.codePointAt(0)!.toString(16)}}`,
  );
  const classes = {
    min_digits: '0-9',
    min_uppercase: 'A-Z',
    min_lowercase: 'a-z',
    min_special_chars: special.join(''),
  };
  const regexes = Object.entries(classes).flatMap(([key, chars]) => {
    const least = table.count(key);
    return least ? [`^[^${chars}]*(?:[${chars}][^${chars}]*){0,${least - 1}}$`] : [];
  });
  const stopwords =
    table
      .texts('ignore_if_contains')
      ?.map((word) => word.trim())
      .filter(Boolean) ?? [];
  if (table.has('checksum')) table.report.warn('`checksum` is not checked, so a token with a wrong one hits too');
  table.finish(['checksum']);
  if (regexes.length + stopwords.length === 0) return [];
  // Kingfisher counts in the whole match of such a pattern, and Titus in any one of its groups.
  return [
    {
      description: 'pattern_requirements',
      ...(regexes.length > 0 && { regexes, ...(hasParts(captures) && { regexTarget: 'match' }) }),
      ...(stopwords.length > 0 && { stopwords }),
    },
  ];
}
