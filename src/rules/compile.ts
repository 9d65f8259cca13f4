/** Checks rules and compiles them into a `RuleSet`. It can take seconds, so the service runs it in a thread. */
import { ServiceError, type RuleError } from '../base/errors.js';
import { DEFAULT_LIMITS, limitError, type Limits } from '../base/limits.js';
import { PatternError } from '../regex/pattern-reader.js';
import { buildSet } from './build-set.js';
import { BUILT_IN_SETS } from './built-in/index.js';
import { checkAllowlists, checkRule, SET_ALLOWLIST } from './check.js';
import { extend } from './extend.js';
import { readRuleList } from './list-format.js';
import { packStrings, type PackedStrings } from './packed-strings.js';
import type { RuleSet } from './rule-set.js';
import { WHOLE_FILE, type Remarks, type RuleFile } from './rule-text.js';
import { countRegexes, type Rule, type RuleSetDefinition, type RuleWarning } from './rule.js';
import {
  EXTENDING,
  jsonSource,
  jsonTextOf,
  unpackSource,
  type Member,
  type RuleSource,
  type SingleSource,
  type StoredSource,
} from './source.js';

export interface CompileRequest {
  readonly source: RuleSource;
  readonly skipInvalid: boolean;
  readonly limits: Limits;
}

export interface Compiled {
  readonly set: RuleSet;
  readonly rejected: RuleError[];
  readonly warnings: RuleWarning[];
  /** For a set that extends others: what it says itself, with each rule as JSON, by id. */
  readonly own?: Omit<RuleSetDefinition, 'rules'> & { readonly rules: PackedStrings };
}

const MAX_REMARKS = 10_000;
const MAX_REMARK_LENGTH = 1024;

const BUILT_IN_JSON = Object.values(BUILT_IN_SETS).map((set) => jsonSource(set).json);

/** Valid rules, by scope. */
interface Checked extends Omit<Compiled, 'set' | 'own'> {
  readonly own?: RuleSetDefinition;
  readonly scopes: RuleSetDefinition[];
}

export function compileRules({ source, skipInvalid, limits }: CompileRequest): Compiled {
  const { scopes, own, rejected, warnings } = checkScopes(source, skipInvalid, limits);
  const compiled = { set: buildSet(scopes), rejected: shortened(rejected), warnings: shortened(warnings) };
  if (!own) return compiled;
  const rules = own.rules.toSorted((a, b) => (a.id < b.id ? -1 : 1)).map((rule) => JSON.stringify(rule));
  return { ...compiled, own: { ...own, rules: packStrings(rules) } };
}

/** A million bad rules must not make an answer of a million errors. The last entry says how many are left out, and any limit that they pass. */
function shortened<T extends RuleWarning & Pick<RuleError, 'limit'>>(remarks: T[]): T[] {
  const listed = remarks.slice(0, MAX_REMARKS).map((remark) => ({
    ...remark,
    ruleId: remark.ruleId.slice(0, MAX_REMARK_LENGTH),
    message: remark.message.slice(0, MAX_REMARK_LENGTH),
  }));
  const message = `${remarks.length - listed.length} more are not listed`;
  const unlisted = remarks.find(({ limit }, index) => index >= MAX_REMARKS && limit) ?? remarks[MAX_REMARKS];
  return unlisted ? [...listed, { ...unlisted, ruleId: WHOLE_FILE, message }] : listed;
}

function checkScopes(source: RuleSource, skipInvalid: boolean, limits: Limits, bases?: RuleSetDefinition[]): Checked {
  if (!('members' in source)) {
    const { definition, errors: rejected, warnings } = checkSource(source, skipInvalid, limits);
    if (!definition.extends) return { scopes: [definition], rejected, warnings };
    const scopes = extend(definition, bases ?? [...new Set(definition.extends)].map(builtInBase), warnings);
    return { scopes, rejected, warnings, own: definition };
  }
  const check = (member: Member, others?: RuleSetDefinition[]): Checked => {
    const unpacked = unpackSource(member);
    const checked = checkScopes(unpacked.source, unpacked.skipInvalid, limits, others);
    checkNoneLost(member, (checked.own ?? checked.scopes[0]!).rules.length, checked.rejected);
    return checked;
  };
  const last = source.members.at(-1)!;
  if (last.name === EXTENDING)
    return check(
      last,
      source.members.slice(0, -1).flatMap((base) => check(base).scopes),
    );
  const scopes = source.members.flatMap((member) =>
    check(member).scopes.map((scope) => ({ ...scope, name: member.name })),
  );
  return { scopes, rejected: [], warnings: [] };
}

/** A service gives the bases as members. The command line has only these. */
function builtInBase(name: string): RuleSetDefinition {
  if (Object.hasOwn(BUILT_IN_SETS, name)) return BUILT_IN_SETS[name]!;
  const message = `it extends ${JSON.stringify(name)}, which is not built in: other sets need --server`;
  throw invalidRules([{ ruleId: WHOLE_FILE, offset: 0, message }]);
}

/** The valid rules of one stored set. */
export function storedDefinition(stored: StoredSource, limits: Limits): RuleSetDefinition {
  const { source, skipInvalid } = unpackSource(stored);
  const { definition, errors } = checkSource(source as SingleSource, skipInvalid, limits);
  checkNoneLost(stored, definition.rules.length, errors);
  return definition;
}

/** With `skipInvalid`, a lowered limit would drop rules in silence, and scans would look clean. */
export function checkNoneLost(stored: StoredSource, ruleCount: number, rejected: RuleError[]): void {
  if (ruleCount >= stored.ruleCount) return;
  const { source } = unpackSource(stored);
  // Each of them is checked as it is compiled.
  if ('members' in source) return;
  // A feed also gives fewer rules where a release leaves out more lines that name nothing. Only a limit loses any.
  if ('format' in source && source.format === 'indicators' && !rejected.some(({ limit }) => limit)) return;
  const advice = 'Some stored rules are no longer valid: raise the limit that `errors` names, or PUT the set again.';
  throw new ServiceError('invalid_rules', advice, shortened(rejected));
}

/** The limits are for users' rules: lowering one must not break a built-in set. */
export function limitsFor(source: RuleSource, limits: Limits): Limits {
  return 'json' in source && BUILT_IN_JSON.includes(jsonTextOf(source)) ? DEFAULT_LIMITS : limits;
}

/** Gives the valid rules, and the faults of the others. Throws if the set as a whole cannot be used. */
export function checkSource(given: SingleSource, skipInvalid: boolean, configured: Limits): RuleFile {
  const source = 'json' in given ? { json: jsonTextOf(given) } : given;
  const limits = limitsFor(source, configured);
  const { definition, errors, warnings } = readSource(source);
  const { rules, ...scope } = definition;
  if (rules.length - countRegexes(rules) > limits.maxLiterals) throw limitError(limits, 'maxLiterals');
  if (countRegexes(rules) > limits.maxRegexes) throw limitError(limits, 'maxRegexes');

  function passes(ruleId: string, check: () => void): boolean {
    try {
      check();
      return true;
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
      const { offset, message, limit } = error;
      errors.push({ ruleId, offset, message, ...(limit && { limit }) });
      return false;
    }
  }

  const isScopeValid = passes(SET_ALLOWLIST, () => checkAllowlists(scope.allow ?? [], scope.dialect, limits));
  const ids = new Set<string>();
  let valid = rules.filter((rule) =>
    passes(rule.id, () => {
      if (ids.has(rule.id)) throw new PatternError('an earlier rule has the same id', 0);
      ids.add(rule.id);
      const warning = checkRule(rule, scope.dialect, limits);
      if (warning) warnings.push({ ruleId: rule.id, message: warning });
    }),
  );
  // A rule that is left out takes along those that require it.
  for (let before = Infinity; valid.length < before && valid.some((rule) => rule.required);) {
    before = valid.length;
    const known = new Set(valid.map((rule) => rule.id));
    valid = valid.filter(({ id, required = [] }) =>
      passes(id, () => {
        const missing = required.find((other) => !known.has(other.id));
        if (missing)
          throw new PatternError(`it requires ${JSON.stringify(missing.id)}, which is no valid rule of this set`, 0);
      }),
    );
  }
  if (scope.extends?.length === 0) delete scope.extends;
  if (scope.omit && !scope.extends)
    throw invalidRules([{ ruleId: WHOLE_FILE, offset: 0, message: '`omit` needs `extends`' }]);
  const isEmpty = valid.length === 0 && !scope.extends;
  if (isEmpty || !isScopeValid || (errors.length > 0 && !skipInvalid)) throw invalidRules(errors);
  return { definition: { ...scope, rules: valid }, errors, warnings };
}

function readSource(source: SingleSource): RuleFile {
  if (!('json' in source)) return readRuleList(source.file, source.format, source.flags);
  const parsed = JSON.parse(jsonTextOf(source)) as Rule[] | (RuleSetDefinition & Partial<Remarks>);
  const { errors = [], warnings = [], ...definition } = Array.isArray(parsed) ? { rules: parsed } : parsed;
  return { definition, errors, warnings };
}

function invalidRules(errors: RuleError[]): ServiceError {
  const [first] = errors;
  if (!first) return new ServiceError('invalid_rules', 'There are no rules: a set needs at least one.', []);
  const ofFile = errors.find(({ ruleId }) => ruleId === WHOLE_FILE);
  if (ofFile)
    return new ServiceError('invalid_rules', `The rules cannot be read: ${ofFile.message}.`, shortened(errors));
  const count = errors.length === 1 ? '1 rule is' : `${errors.length} rules are`;
  return new ServiceError(
    'invalid_rules',
    `${count} not valid; \`errors\` gives the offset and reason.`,
    shortened(errors),
  );
}
