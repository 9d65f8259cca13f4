/** One gitleaks file, before it is merged with its base. */
import { parse as parseToml, TomlError } from 'smol-toml';
import { parse } from '../../regex/parse.js';
import { PatternError } from '../../regex/pattern-reader.js';
import { needsAllTests } from '../allowance.js';
import { SET_ALLOWLIST } from '../check.js';
import { Expression } from '../expression.js';
import { decodeDocument, WHOLE_FILE } from '../rule-text.js';
import { REGEX_TARGETS, type Allowlist, type Requirement, type Rule } from '../rule.js';
import { defined, Table, type Reporter, type Reporters } from '../table.js';

/** The release whose format this reads. */
const KNOWN_VERSION = { major: 8, minor: 30 };
const VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.\d+)*(?:-[\dA-Za-z~.-]+)?(?:\+[\dA-Za-z~.-]+)?$/;

export interface Config {
  readonly rules: Map<string, Rule>;
  readonly allow: Allowlist[];
  readonly targeted: { list: Allowlist; ruleIds: string[] }[];
  readonly extend: { useDefault?: true; path?: string; disabledRules?: string[] };
}

/** Gives nothing if the file is not TOML. */
export function readConfig(bytes: Uint8Array, about: Reporters): Config | undefined {
  const file = openToml(bytes, about(WHOLE_FILE));
  if (!file) return undefined;
  file.text('title');
  file.text('description');
  file.text('betterleaksMinVersion');
  checkVersion(file);
  const config: Config = { rules: readRules(file, about), allow: [], targeted: [], extend: readExtend(file) };
  for (const written of allowlistTables(file)) {
    const table = written.under(about(SET_ALLOWLIST), written.prefix);
    const ruleIds = table.texts('targetRules');
    const list = readAllowlist(table);
    if (ruleIds) config.targeted.push({ list, ruleIds });
    else config.allow.push(list);
  }
  for (const key of ['prefilter', 'filter']) config.allow.push(...readFilter(file, key));
  file.finish();
  return config;
}

function openToml(bytes: Uint8Array, report: Reporter): Table | undefined {
  try {
    return new Table(parseToml(decodeDocument(bytes)), report);
  } catch (error) {
    if (error instanceof TomlError) {
      // Its later lines quote the file.
      const reason = error.message.split('\n', 1)[0]!.replace('Invalid TOML document: ', '');
      report.error(`not valid TOML at line ${error.line}, column ${error.column}: ${reason}`);
    } else if (error instanceof SyntaxError) report.error(error.message);
    else throw error;
    return undefined;
  }
}

function checkVersion(file: Table): void {
  const version = file.text('minVersion');
  if (version === undefined) return;
  const [, major, minor = 0] = VERSION.exec(version) ?? [];
  const known = `v${KNOWN_VERSION.major}.${KNOWN_VERSION.minor}`;
  if (major === undefined) file.report.error(`\`minVersion\` must be a version, such as "${known}.0"`);
  else if ((Number(major) - KNOWN_VERSION.major || Number(minor) - KNOWN_VERSION.minor) > 0) {
    file.report.warn(`\`minVersion\` is ${version}, but the file is read as gitleaks ${known} reads it`);
  }
}

function readExtend(file: Table): Config['extend'] {
  const [table, second] = file.tables('extend');
  if (second) file.report.error('there may be only one `[extend]`');
  if (!table) return {};
  const [useDefault, path, disabledRules] = [
    table.flag('useDefault'),
    table.text('path'),
    table.texts('disabledRules'),
  ];
  if (table.text('url')) file.report.warn('`extend.url` is ignored, as it is by gitleaks');
  table.finish();
  if (useDefault && path) file.report.error('`[extend]` may have `useDefault` or `path`, but not both');
  else if (disabledRules && !useDefault && !path) file.report.warn('`extend.disabledRules` is ignored without a base');
  return useDefault && path ? {} : defined<Config['extend']>({ useDefault, path, disabledRules });
}

function readRules(file: Table, about: Reporters): Map<string, Rule> {
  const rules = new Map<string, Rule>();
  const written = file.tables('rules').map((table, index) => {
    const id = table.text('id') ?? '';
    const isBlank = id.trim() === '';
    const report = about(isBlank ? `(rule ${index + 1})` : id);
    if (isBlank) report.error('the rule has no `id`');
    else if (rules.has(id)) report.warn('a later rule with the same id replaces this one');
    const rule = readRule(id, table.under(report));
    if (!isBlank) rules.set(id, rule);
    return { rule, report };
  });
  for (const { rule, report } of written) {
    for (const { id } of rule.required ?? []) {
      if (id === '') report.error('a `required` entry has no `id`');
      else if (!rules.has(id)) report.error(`it requires ${JSON.stringify(id)}, which is no rule of the same file`);
    }
  }
  return rules;
}

function readRule(id: string, table: Table): Rule {
  const allow = [...allowlistTables(table).map(readAllowlist), ...readFilter(table, 'filter')];
  // It would send the secret to its provider, so it is never run.
  table.text('validate');
  if (table.flag('tokenEfficiency')) table.report.error('`tokenEfficiency` is not supported');
  const required = table.tables('required').map(readRequirement);
  const [secretGroup, entropy] = [table.count('secretGroup'), table.number('entropy')];
  const rule = defined<Rule>({
    id,
    description: table.text('description'),
    tags: table.texts('tags'),
    regex: checked(table, 'regex', table.text('regex')),
    path: checked(table, 'path', table.text('path')),
    secretGroup: secretGroup === 0 ? undefined : secretGroup,
    minEntropy: entropy === 0 ? undefined : entropy,
    keywords: table.texts('keywords'),
    skipReport: table.flag('skipReport'),
    allow: allow.length > 0 ? allow : undefined,
    required: required.length > 0 ? required : undefined,
  });
  table.finish();
  return rule;
}

/** Betterleaks' form of an allowlist. */
function readFilter(table: Table, key: string): Allowlist[] {
  const expression = table.text(key)?.trim();
  if (!expression) return [];
  try {
    for (const name of new Expression(expression).unknownAttributes) {
      table.report.warn(`\`${key}\` reads the attribute ${JSON.stringify(name)}, which no input has here`);
    }
  } catch (error) {
    if (!(error instanceof PatternError)) throw error;
    table.report.error(`in \`${key}\`: ${error.message}`);
  }
  return [{ expression }];
}

function readRequirement(table: Table): Requirement {
  const requirement = defined<Requirement>({
    id: table.text('id') ?? '',
    withinLines: table.count('withinLines'),
    withinColumns: table.count('withinColumns'),
  });
  table.finish();
  return requirement;
}

function allowlistTables(scope: Table): Table[] {
  const [old, current] = [scope.tables('allowlist'), scope.tables('allowlists')];
  if (old.length > 0 && current.length > 0) scope.report.error('give `allowlist` or `allowlists`, but not both');
  return [...old, ...current];
}

function readAllowlist(table: Table): Allowlist {
  const { prefix, report } = table;
  const patterns = (key: string): string[] | undefined =>
    table.texts(key)?.map((pattern, i) => checked(table, `${key}[${i}]`, pattern));
  const target = table.text('regexTarget');
  const list = defined<Allowlist>({
    description: table.text('description'),
    commits: table.texts('commits'),
    paths: patterns('paths'),
    regexes: patterns('regexes'),
    regexTarget: REGEX_TARGETS.find((known) => known === target),
    stopwords: table.texts('stopwords'),
    condition: table.text('condition'),
  });
  if (target && !list.regexTarget) report.error(`\`${prefix}regexTarget\` must be one of: ${REGEX_TARGETS.join(', ')}`);
  if (needsAllTests(list) === undefined) report.error(`\`${prefix}condition\` must be OR or AND`);
  if (!(list.commits ?? list.paths ?? list.regexes ?? list.stopwords)) {
    report.error(`\`${prefix.slice(0, -1)}\` has no test: give \`paths\`, \`regexes\`, \`stopwords\` or \`commits\``);
  }
  table.finish();
  return list;
}

/** gitleaks refuses a bad regex even in a rule that is then replaced or disabled. */
function checked<T extends string | undefined>({ prefix, report }: Table, key: string, pattern: T): T {
  try {
    if (pattern !== undefined) parse(pattern);
  } catch (error) {
    if (!(error instanceof PatternError)) throw error;
    report.error(key === 'regex' ? error.message : `in \`${prefix}${key}\`: ${error.message}`, error.offset);
  }
  return pattern;
}
