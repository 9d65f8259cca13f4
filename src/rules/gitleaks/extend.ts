/** A gitleaks file merged with its bases, as one definition that needs none of them later. */
import { asError } from '../../base/errors.js';
import { secretGroupFault, SET_ALLOWLIST } from '../check.js';
import { WHOLE_FILE, type Remarks, type RuleFile } from '../rule-text.js';
import { patternOf, type Rule, type RuleSetDefinition } from '../rule.js';
import { defined, reporters, type Reporter, type Reporters } from '../table.js';
import { readConfig, type Config } from './config.js';

const MAX_DEPTH = 2;

export interface Bases {
  /** For `extend.path`. Without it, that is an error. */
  readPath?(path: string): Uint8Array;
  /** For `extend.useDefault`. */
  defaultBase?(): RuleSetDefinition | undefined;
}

export function readGitleaks(bytes: Uint8Array, bases: Bases): RuleFile {
  const remarks: Remarks = { errors: [], warnings: [] };
  const about = reporters(remarks, '');
  const config = load(bytes, 0, about, bases, remarks);
  // Without its base, a file would seem to have many more faults.
  if (config) {
    applyTargeted(config, about(SET_ALLOWLIST));
    const faulty = new Set(remarks.errors.map(({ ruleId }) => ruleId));
    for (const rule of config.rules.values()) if (!faulty.has(rule.id)) settle(rule, config, about(rule.id));
  }
  const rejected = new Set(remarks.errors.map(({ ruleId }) => ruleId));
  if (!config || rejected.has(WHOLE_FILE) || rejected.has(SET_ALLOWLIST))
    return { definition: { rules: [] }, ...remarks };
  const rules = [...config.rules.values()].filter(({ id }) => !rejected.has(id));
  const { allow } = config;
  return { definition: { rules, ...(allow.length > 0 && { allow }), dialect: 'gitleaks' }, ...remarks };
}

/** Gives nothing if the file or a base cannot be read. */
function load(bytes: Uint8Array, depth: number, about: Reporters, bases: Bases, remarks: Remarks): Config | undefined {
  const config = readConfig(bytes, about);
  const { useDefault, path } = config?.extend ?? {};
  if (!config || (!useDefault && path === undefined)) return config;
  const report = about(WHOLE_FILE);
  if (depth === MAX_DEPTH) {
    report.warn('a third `[extend]` is ignored, as it is by gitleaks');
    return config;
  }
  let base: Config | undefined;
  if (path === undefined) base = defaultConfig(bases, report);
  else {
    const file = readBase(path, bases, report);
    base = file && load(file, depth + 1, reporters(remarks, `in ${JSON.stringify(path)}: `), bases, remarks);
  }
  return base && merge(config, base, about);
}

function defaultConfig(bases: Bases, report: Reporter): Config | undefined {
  const base = bases.defaultBase?.();
  if (base?.extends) {
    report.error('`extend.useDefault` cannot take a set that has `extends`');
    return undefined;
  }
  if (base) {
    const rules = new Map(base.rules.map((rule) => [rule.id, { ...rule }]));
    return { rules, allow: base.allow ?? [], targeted: [], extend: {} };
  }
  report.error(
    "`extend.useDefault` needs gitleaks' default rules (its config/gitleaks.toml), which do not come with hitstream: " +
      'give that file with --gitleaks-default' +
      // Only the command line reads paths, and it resolves bases itself, with or without a server.
      (bases.readPath ? '' : ', or store it with PUT /v1/rulesets/gitleaks?format=gitleaks'),
  );
  return undefined;
}

function readBase(path: string, bases: Bases, report: Reporter): Uint8Array | undefined {
  try {
    if (bases.readPath) return bases.readPath(path);
    report.error(
      '`extend.path` works only on the command line, since the service reads no file that rules name: ' +
        'join the files, or store the base as the set `gitleaks` and set `useDefault`',
    );
  } catch (error) {
    report.error(`the base ${JSON.stringify(path)} cannot be read: ${asError(error).message}`);
  }
  return undefined;
}

function merge(child: Config, base: Config, about: Reporters): Config {
  const disabled = new Set(child.extend.disabledRules);
  for (const id of disabled) {
    if (!base.rules.has(id)) about(id).warn('`extend.disabledRules` names it, but the base has no such rule');
  }
  for (const { ruleIds } of base.targeted) {
    about(SET_ALLOWLIST).warn(
      `a base's allowlist for the \`targetRules\` ${JSON.stringify(ruleIds)} is lost, as in gitleaks`,
    );
  }
  const rules = new Map(child.rules);
  for (const [id, inherited] of base.rules) {
    const own = rules.get(id);
    if (!disabled.has(id)) rules.set(id, own ? mergeRule(own, inherited, about(id)) : inherited);
  }
  return { ...child, rules, allow: [...child.allow, ...base.allow] };
}

function mergeRule({ required, skipReport, ...own }: Rule, base: Rule, report: Reporter): Rule {
  for (const name of Object.keys(defined({ required, skipReport }))) {
    report.warn(`\`${name}\` is discarded, as it is by gitleaks, since the base has a rule with this id`);
  }
  const append = <T>(first?: T[], second?: T[]): T[] | undefined =>
    first && second ? [...first, ...second] : (first ?? second);
  return defined<Rule>({
    ...base,
    // A stored set, as a base, may have other kinds of pattern.
    ...(own.regex !== undefined && {
      literal: undefined,
      hex: undefined,
      address: undefined,
      indicator: undefined,
      digest: undefined,
    }),
    ...own,
    keywords: append(base.keywords, own.keywords),
    tags: append(base.tags, own.tags),
    allow: append(base.allow, own.allow),
  });
}

function applyTargeted({ rules, targeted }: Config, report: Reporter): void {
  for (const { list, ruleIds } of targeted) {
    for (const id of new Set(ruleIds)) {
      const rule = rules.get(id);
      if (rule) rule.allow = [...(rule.allow ?? []), list];
      else report.error(`\`targetRules\` names ${JSON.stringify(id)}, which is no rule`);
    }
  }
}

/** What can be known only after merging. */
function settle(rule: Rule, { rules }: Config, report: Reporter): void {
  if (patternOf(rule) === '' && (rule.path ?? rule.address) === undefined)
    report.error('the rule has neither `regex` nor `path`');
  else if (rule.secretGroup && rule.regex === undefined) {
    report.warn('`secretGroup` is ignored without a `regex`');
    delete rule.secretGroup;
  } else if (rule.secretGroup) {
    const fault = secretGroupFault(rule);
    if (fault) report.error(fault);
  }
  const missing = rule.required?.find(({ id }) => !rules.has(id));
  if (missing) {
    report.warn(`it is never reported, since it requires ${JSON.stringify(missing.id)}, which is disabled`);
    // It may still be another rule's requirement, and as that its own do not count.
    delete rule.required;
    rule.skipReport = true;
  }
}
