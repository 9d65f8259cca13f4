/** Turns checked rules, of one set or of several, into a `RuleSet`. */
import { createHash } from 'node:crypto';
import { chooseAnchor, type Anchor } from '../regex/anchor.js';
import { ANY_BYTE, someNode, type Node } from '../regex/ast.js';
import { tellsStartFromOther } from '../regex/look.js';
import { indexDigests } from './digests.js';
import { packStrings, sharedWords, type PackedStrings } from './packed-strings.js';
import { hasRounds } from './rounds.js';
import { traitsOf, type RegexFacts, type RuleSet } from './rule-set.js';
import {
  BYTES_AFTER_ADDRESS,
  countRegexes,
  matchesBytes,
  patternOf,
  treeOf,
  type Rule,
  type RuleFilters,
  type RuleSetDefinition,
  type Scope,
} from './rule.js';
import { SPELLING_NAMES, SPELLINGS } from './spellings.js';
import { TableBuilder } from './tables/build.js';
import { dropsMatches, startTestsOf, type StartTests } from './tables/start-tests.js';
import { hasDefaultLayers } from './with-signs.js';

/** Another case of a letter can be longer: U+212A takes three bytes, and `k` one. */
const MAX_FOLD_GROWTH = 3;
/** Of either kind. Each can take a megabyte of the tables. */
const MAX_START_CHECKS = 16;

export function buildSet(definitions: readonly RuleSetDefinition[]): RuleSet {
  const scopes = definitions.map(({ name, allow, dialect, decodesLayers }): Scope => ({
    ...(name !== undefined && { name }),
    ...(allow?.length && { allow: allow.map(withSortedFields) }),
    ...(dialect && { dialect }),
    ...(decodesLayers && { decodesLayers }),
  }));
  const entries = definitions.flatMap(({ rules }, scope) => rules.map((rule) => ({ rule, scope })));
  entries.sort((a, b) => (a.rule.id < b.rule.id ? -1 : a.rule.id > b.rule.id ? 1 : 0));
  const rules = entries.map(({ rule }) => rule);
  const builder = new TableBuilder(rules.length, countRegexes(rules));
  const traits = sharedWords(rules.length);
  const regexes: RegexFacts[] = [];
  const pathRules: number[] = [];
  const requirements = requirementsOf(entries);
  const sharedSearches = sharedSearchesOf(entries, scopes, requirements);
  const sharing = new Set([...sharedSearches.values()].flat());
  let longestLiteral = 0;
  const startChecks = { dropping: 0, marking: 0 };
  const noteTexts = entries.map(({ rule, scope }, index) => {
    const filters = filtersOf(rule);
    traits[index] = traitsOf(rule, scope, filters !== undefined || sharedSearches.has(index));
    if (rule.literal !== undefined) {
      builder.addLiteral(index, rule.literal, rule);
      const growth = rule.caseInsensitive ? MAX_FOLD_GROWTH : 1;
      longestLiteral = Math.max(
        longestLiteral,
        growth * Buffer.byteLength(rule.literal) + (rule.indicator ? BYTES_AFTER_ADDRESS : 0),
      );
    } else if ((rule.regex ?? rule.hex ?? rule.address) === undefined) {
      pathRules.push(index);
    } else if (!sharing.has(index)) {
      const found = sharedSearches.get(index)?.map((other) => rules[other]!);
      const tree = treeOf(rule);
      const anchor = chooseAnchor(tree);
      const wanted = startTestsOf(rule, anchor, scopes[scope]!, found);
      const tests =
        wanted && startChecks[dropsMatches(wanted) ? 'dropping' : 'marking']++ < MAX_START_CHECKS ? wanted : undefined;
      regexes.push(addRegex(builder, index, tree, anchor, rule, tests));
    }
    const { description, severity, tags, metadata, examples, negativeExamples } = rule;
    const hasNotes =
      (description ?? severity ?? tags ?? metadata ?? examples ?? negativeExamples ?? filters) !== undefined;
    return hasNotes
      ? JSON.stringify({ description, severity, tags, metadata, examples, negativeExamples, ...filters })
      : '';
  });
  const ids = packStrings(rules.map((rule) => rule.id));
  const patterns = packStrings(rules.map(patternOf));
  const notes = packStrings(noteTexts);
  const columnRules = rules.flatMap(({ column }, index) => (column ? index : []));
  const roundRules = entries.flatMap(({ rule, scope }, index) => (hasRounds(rule, scopes[scope]!) ? index : []));
  const labelledRules = rules.flatMap(({ context }, index) =>
    context?.words?.length || context?.fieldWords?.length ? index : [],
  );
  const spellings = SPELLING_NAMES.filter((name) => rules.some(SPELLINGS[name].isFor));
  return {
    digest: digestOf(traits, [ids, patterns, notes], scopes),
    ids,
    patterns,
    notes,
    traits,
    scopes,
    pathRules,
    columnRules,
    roundRules,
    labelledRules,
    digests: indexDigests(rules),
    requirements,
    sharedSearches,
    hasByteRules: rules.some(matchesBytes),
    readsSurroundings:
      scopes.some(readsSurroundings) ||
      rules.some(
        (rule) =>
          rule.digest || rule.indicator || (rule.wholeWord && rule.regex !== undefined) || readsSurroundings(rule),
      ),
    regexes,
    longestLiteral,
    hasLiteralAcrossLines: rules.some(({ literal = '' }) => /[\n\0]/.test(literal)),
    spellings,
    ...builder.finish(scopes.some(hasDefaultLayers), spellings, columnRules.length + labelledRules.length > 0),
    graph: builder.graph,
  };
}

function addRegex(
  builder: TableBuilder,
  rule: number,
  tree: Node,
  anchor: Anchor,
  written: Rule,
  tests?: StartTests,
): RegexFacts {
  const isBytes = matchesBytes(written);
  builder.addRegex(rule, anchor, isBytes, written.address !== undefined);
  // After an empty match the search skips a whole character, and only `\C` could have matched inside it.
  const isSequential = tree.minLength === 0 && !isBytes && someNode(tree, (node) => node === ANY_BYTE);
  const seeksStart = !isBytes && someNode(tree, (node) => node.kind === 'look' && tellsStartFromOther(node.look));
  const facts = {
    rule,
    longestLead: anchor.lead.maxLength,
    ...(anchor.lead.maxLength > 0 && { route: anchor.route }),
    longestMatch: tree.maxLength,
    isSequential,
    seeksStart,
    ...(tests?.nearby && { marksUnlabelled: true }),
  };
  const startCheck = tests && builder.addStartCheck(rule, anchor, tests);
  return tests && dropsMatches(tests) ? { ...facts, startCheck: startCheck! } : facts;
}

/** In a fixed order, so that the digest does not depend on how the rule was written. */
function filtersOf(rule: Rule): Record<keyof RuleFilters, unknown> | undefined {
  const { secretGroup, minEntropy, validator, path, keywords, skipReport, address, foundBy, overlapping, column } =
    rule;
  const allow = rule.allow?.map(withSortedFields);
  const required = rule.required?.map(withSortedFields);
  const context = rule.context && withSortedFields(rule.context);
  const any = secretGroup ?? minEntropy ?? validator ?? path ?? keywords ?? skipReport ?? allow ?? required;
  if ((any ?? address ?? context ?? foundBy ?? overlapping ?? column) === undefined) return undefined;
  return {
    secretGroup,
    minEntropy,
    validator,
    path,
    keywords,
    skipReport,
    allow,
    required,
    address,
    context,
    foundBy,
    overlapping,
    column,
  };
}

function withSortedFields<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1))) as T;
}

function readsSurroundings(filters: RuleFilters): boolean {
  const { keywords, allow = [], address, context, foundBy, overlapping, column, validator } = filters;
  if (validator === 'payment-card') return true;
  const readsLine = allow.some(({ regexTarget = 'secret' }) => regexTarget !== 'secret' && regexTarget !== 'match');
  return (
    Boolean(keywords?.length) || readsLine || (address ?? context ?? foundBy ?? overlapping ?? column) !== undefined
  );
}

function requirementsOf(entries: readonly { rule: Rule; scope: number }[]): Map<number, number[]> {
  const requirements = new Map<number, number[]>();
  let indexes: Map<string, number> | undefined;
  entries.forEach(({ rule: { required }, scope }, index) => {
    if (!required?.length) return;
    indexes ??= new Map(entries.map((entry, at) => [`${entry.scope}:${entry.rule.id}`, at]));
    requirements.set(
      index,
      required.map(({ id }) => indexes!.get(`${scope}:${id}`)!),
    );
  });
  return requirements;
}

/** A rule gets a search of its own where the one that it names was left out, or where hits of either are compared with others. */
function sharedSearchesOf(
  entries: readonly { rule: Rule; scope: number }[],
  scopes: readonly Scope[],
  requirements: ReadonlyMap<number, readonly number[]>,
): Map<number, number[]> {
  const shared = new Map<number, number[]>();
  const compared = new Set([...requirements].flat(2));
  entries.forEach(({ rule: { foundBy, bytes }, scope }, index) => {
    if (foundBy === undefined || scopes[scope]!.dialect || compared.has(index)) return;
    const finder = entries.findIndex((other) => other.scope === scope && other.rule.id === foundBy);
    const { rule } = entries[finder] ?? {};
    if (!rule?.regex || rule.column || rule.foundBy !== undefined || !rule.bytes !== !bytes || compared.has(finder))
      return;
    shared.set(finder, [...(shared.get(finder) ?? []), index]);
  });
  return shared;
}

function digestOf(traits: Uint32Array, columns: PackedStrings[], scopes: readonly Scope[]): string {
  const hash = createHash('sha256').update(`${traits.length}:`).update(traits);
  for (const { bounds, bytes } of columns) hash.update(bounds).update(bytes);
  // Stored sets have digests from before there were scopes, so a plain one adds nothing.
  const settings = JSON.stringify(scopes);
  return hash.update(settings === '[{}]' ? '' : settings).digest('hex');
}
