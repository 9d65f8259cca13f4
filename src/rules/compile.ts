/** Checks rules and compiles them into a `RuleSet`. It can take seconds, so the service runs it in a thread. */
import { createHash } from 'node:crypto';
import { ServiceError, type RuleError } from '../errors.js';
import { describeLimit, limitError, type Limits } from '../limits.js';
import { chooseAnchor } from '../regex/anchor.js';
import { ANY_BYTE, someNode } from '../regex/ast.js';
import { PatternError } from '../regex/pattern-reader.js';
import { readRuleList, type ListFormat, type RuleList } from './list-format.js';
import { packStrings, sharedWords, type PackedStrings } from './packed-strings.js';
import { traitsOf, type RegexFacts, type RuleSet } from './rule-set.js';
import { matchesBytes, patternOf, syntaxesOf, treeOf, type MatchFlags, type Rule, type RuleWarning } from './rule.js';
import { TableBuilder } from './tables/build.js';

/** A list of rules as JSON text, which crosses to a thread faster than objects do, or a file. */
export type RuleSource = { json: string } | { file: Uint8Array; format: ListFormat; flags: MatchFlags };

export interface CompileRequest {
  readonly source: RuleSource;
  readonly skipInvalid: boolean;
  readonly limits: Limits;
}

export interface Compiled {
  readonly set: RuleSet;
  readonly rejected: RuleError[];
  readonly warnings: RuleWarning[];
}

/** Another case of a letter can be longer: U+212A takes three bytes, and `k` one. */
const MAX_FOLD_GROWTH = 3;

export function compileRules({ source, skipInvalid, limits }: CompileRequest): Compiled {
  const { rules, errors, warnings }: RuleList =
    'json' in source
      ? { rules: JSON.parse(source.json) as Rule[], errors: [], warnings: [] }
      : readRuleList(source.file, source.format, source.flags);
  if (rules.length - countRegexes(rules) > limits.maxLiterals) throw limitError(limits, 'maxLiterals');
  if (countRegexes(rules) > limits.maxRegexes) throw limitError(limits, 'maxRegexes');

  const ids = new Set<string>();
  const valid = rules.filter((rule) => {
    try {
      if (ids.has(rule.id)) throw new PatternError('an earlier rule has the same id', 0);
      ids.add(rule.id);
      const warning = checkRule(rule, limits);
      if (warning) warnings.push({ ruleId: rule.id, message: warning });
      return true;
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
      errors.push({ ruleId: rule.id, offset: error.offset, message: error.message });
      return false;
    }
  });
  if (valid.length === 0 || (errors.length > 0 && !skipInvalid)) throw invalidRules(errors);
  return { set: buildSet(valid.sort((a, b) => (a.id < b.id ? -1 : 1))), rejected: errors, warnings };
}

/** Throws a `PatternError`, or may return a warning. */
function checkRule(rule: Rule, limits: Limits): string | undefined {
  const pattern = patternOf(rule);
  if (syntaxesOf(rule).length !== 1) throw new PatternError('give exactly one of `regex`, `literal` and `hex`', 0);
  if (!rule.id.isWellFormed()) throw new PatternError('the id has an unpaired surrogate', 0);
  if (!pattern.isWellFormed()) {
    throw new PatternError('unpaired surrogate', Buffer.byteLength(pattern.slice(0, pattern.search(/\p{Cs}/u))));
  }
  if (Buffer.byteLength(pattern) > limits.maxPattern) {
    throw new PatternError(`pattern too long: it passes ${describeLimit(limits, 'maxPattern')}`, limits.maxPattern);
  }
  if (rule.literal === '') throw new PatternError('the literal is empty', 0);
  if (rule.literal === undefined && treeOf(rule).maxLength === 0) {
    return 'the pattern matches only the empty string, so it never hits';
  }
  return undefined;
}

function invalidRules(errors: RuleError[]): ServiceError {
  const [first] = errors;
  if (!first) return new ServiceError('invalid_rules', 'There are no rules: a set needs at least one.', []);
  const count = errors.length === 1 ? '1 rule is' : `${errors.length} rules are`;
  return new ServiceError('invalid_rules', `${count} not valid; \`errors\` gives the offset and reason.`, errors);
}

function buildSet(rules: readonly Rule[]): RuleSet {
  const builder = new TableBuilder(rules.length, countRegexes(rules));
  const traits = sharedWords(rules.length);
  const regexes: RegexFacts[] = [];
  let longestLiteral = 0;
  rules.forEach((rule, index) => {
    traits[index] = traitsOf(rule);
    if (rule.literal !== undefined) {
      builder.addLiteral(index, rule.literal, rule);
      const growth = rule.caseInsensitive ? MAX_FOLD_GROWTH : 1;
      longestLiteral = Math.max(longestLiteral, growth * Buffer.byteLength(rule.literal));
      return;
    }
    const tree = treeOf(rule);
    const anchor = chooseAnchor(tree);
    builder.addRegex(index, anchor, matchesBytes(rule));
    // After an empty match the search skips a whole character, and only `\C` could have matched inside it.
    const isSequential = tree.minLength === 0 && !matchesBytes(rule) && someNode(tree, (node) => node === ANY_BYTE);
    regexes.push({ rule: index, longestLead: anchor.lead.maxLength, isSequential });
  });
  const ids = packStrings(rules.map((rule) => rule.id));
  const patterns = packStrings(rules.map(patternOf));
  const notes = packStrings(rules.map(notesJson));
  const digest = digestOf(traits, [ids, patterns, notes]);
  return {
    digest,
    ids,
    patterns,
    notes,
    traits,
    regexes,
    longestLiteral,
    tables: builder.finish(),
    graph: builder.graph,
  };
}

function countRegexes(rules: readonly Rule[]): number {
  return rules.reduce((count, rule) => count + Number(rule.literal === undefined), 0);
}

function notesJson({ description, severity, tags }: Rule): string {
  return (description ?? severity ?? tags) === undefined ? '' : JSON.stringify({ description, severity, tags });
}

function digestOf(traits: Uint32Array, columns: PackedStrings[]): string {
  const hash = createHash('sha256').update(`${traits.length}:`).update(traits);
  for (const { bounds, bytes } of columns) hash.update(bounds).update(bytes);
  return hash.digest('hex');
}
