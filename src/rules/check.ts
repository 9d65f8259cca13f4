/** Checks one rule or allowlist. A fault is a `PatternError`, whose offset is in the pattern that it names. */
import { describeLimit, flagOf, type Limits } from '../base/limits.js';
import { countGroups, parse } from '../regex/parse.js';
import { PatternError } from '../regex/pattern-reader.js';
import { anyPattern, needsAllTests } from './allowance.js';
import { isDigest } from './digests.js';
import { Expression } from './expression.js';
import { hasLetters } from './phrases.js';
import {
  CONTEXT_LISTS,
  patternOf,
  syntaxesOf,
  treeOf,
  type Allowlist,
  type Dialect,
  type Rule,
  type RuleContext,
} from './rule.js';

/** Of a keyword or stopword. It bounds the work at each byte of a search for them. */
const MAX_WORD_BYTES = 1024;
/** Of a match that is sought from many starts, which bounds the work at each. */
const MAX_RETRIED_BYTES = 512;
const MAX_ALLOWLIST_STATES = 1_000_000;

/** What errors have as their `ruleId` when the fault is in a set's own allowlists. */
export const SET_ALLOWLIST = '(allowlist)';

/** May return a warning. */
export function checkRule(rule: Rule, dialect: Dialect | undefined, limits: Limits): string | undefined {
  const syntaxes = syntaxesOf(rule).length + Number(rule.address !== undefined);
  if (syntaxes > 1 || (syntaxes === 0 && rule.path === undefined)) {
    throw new PatternError('give exactly one of `regex`, `literal`, `hex` and `address`, or only a `path`', 0);
  }
  if (!rule.id.isWellFormed()) throw new PatternError('the id has an unpaired surrogate', 0);
  checkText(patternOf(rule), limits);
  if (rule.literal === '') throw new PatternError('the literal is empty', 0);
  if (rule.indicator && rule.literal === undefined) throw new PatternError('`indicator` is for literals', 0);
  if (rule.digest && !isDigest(rule.literal ?? ''))
    throw new PatternError('`digest` is for a literal that is an MD5, SHA-1 or SHA-256', 0);
  const isEmpty = syntaxes === 1 && rule.literal === undefined && treeOf(rule).maxLength === 0;

  const groupFault = secretGroupFault(rule);
  if (groupFault) throw new PatternError(groupFault, 0);
  if (rule.path !== undefined) checkRegex('path', rule.path, limits);
  if (rule.keywords) checkWords('keywords', rule.keywords);
  if (rule.context) checkContext(rule.context);
  const field =
    rule.foundBy === undefined ? (['overlapping', 'column'] as const).find((name) => rule[name]) : 'foundBy';
  if (field && !(rule.regex && treeOf(rule).maxLength <= MAX_RETRIED_BYTES))
    throw new PatternError(`\`${field}\` is for a regex whose matches have at most ${MAX_RETRIED_BYTES} bytes`, 0);
  if (rule.column && (field !== 'column' || rule.secretGroup))
    throw new PatternError('`column` cannot go with `foundBy`, `overlapping` or `secretGroup`', 0);
  if (rule.allow) checkAllowlists(rule.allow, dialect, limits);
  return isEmpty ? 'the pattern matches only the empty string, so it never hits' : undefined;
}

export function secretGroupFault(rule: Rule): string | undefined {
  const { secretGroup = 0, regex } = rule;
  const groups = secretGroup > 0 && regex !== undefined ? countGroups(regex, rule) : 0;
  return secretGroup > groups ? `\`secretGroup\` is ${secretGroup}, but the pattern has ${groups} group(s)` : undefined;
}

export function checkAllowlists(lists: readonly Allowlist[], dialect: Dialect | undefined, limits: Limits): void {
  lists.forEach((list, index) => {
    const fail = (reason: string): Error => new PatternError(`\`allow/${index}\` ${reason}`, 0);
    const { commits = [], paths = [], regexes = [], stopwords = [], expression } = list;
    if (commits.length + paths.length + regexes.length + stopwords.length === 0 && expression === undefined) {
      throw fail('has no test: give `paths`, `regexes`, `stopwords`, `commits` or `expression`');
    }
    if (expression !== undefined)
      checkRegex(`allow/${index}/expression`, expression, limits, (text) => new Expression(text));
    if (needsAllTests(list) === undefined) throw fail('has an unknown `condition`: give OR or AND');
    checkWords(`allow/${index}/stopwords`, stopwords);
    for (const [name, patterns] of Object.entries({ paths, regexes })) {
      patterns.forEach((pattern, place) => checkRegex(`allow/${index}/${name}/${place}`, pattern, limits));
      if (patterns.length > 1 && anyPattern(patterns, dialect).size > MAX_ALLOWLIST_STATES) {
        throw fail(`has \`${name}\` that together need more than ${MAX_ALLOWLIST_STATES} automaton states`);
      }
    }
  });
}

function checkContext(context: RuleContext): void {
  for (const name of CONTEXT_LISTS) {
    const words = context[name] ?? [];
    checkWords(`context/${name}`, words);
    const index = words.findIndex((word) => !hasLetters(word));
    if (index >= 0) throw new PatternError(`\`context/${name}/${index}\` must have a letter or a digit`, 0);
  }
}

function checkText(pattern: string, limits: Limits): void {
  if (!pattern.isWellFormed()) {
    throw new PatternError('unpaired surrogate', Buffer.byteLength(pattern.slice(0, pattern.search(/\p{Cs}/u))));
  }
  if (Buffer.byteLength(pattern) > limits.maxPattern) {
    const message = `pattern too long: it passes ${describeLimit(limits, 'maxPattern')}`;
    throw new PatternError(message, limits.maxPattern, flagOf('maxPattern'));
  }
}

function checkRegex(field: string, pattern: string, limits: Limits, read: (text: string) => unknown = parse): void {
  try {
    checkText(pattern, limits);
    read(pattern);
  } catch (error) {
    if (!(error instanceof PatternError)) throw error;
    throw new PatternError(`in \`${field}\`: ${error.message}`, error.offset, error.limit);
  }
}

function checkWords(field: string, words: readonly string[]): void {
  const index = words.findIndex((word) => !word.isWellFormed() || Buffer.byteLength(word) > MAX_WORD_BYTES);
  if (index >= 0) throw new PatternError(`\`${field}/${index}\` must be text of at most ${MAX_WORD_BYTES} bytes`, 0);
}
