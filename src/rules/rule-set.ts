/** A compiled rule set: plain data in flat arrays, so that it can be sent to any worker. */
import { firstWhere } from '../base/search.js';
import type { Route } from '../regex/lead.js';
import { stringAt, type PackedStrings } from './packed-strings.js';
import { SYNTAXES, type Rule, type RuleFilters, type RuleNotes, type Scope } from './rule.js';
import type { SpellingName } from './spellings.js';
import type { Signed } from './tables/run-signs.js';

/** Rules are numbered in the order of their ids, which is the order of hits with the same start. */
export interface RuleSet {
  readonly digest: string;
  readonly ids: PackedStrings;
  readonly patterns: PackedStrings;
  /** Per rule, its `RuleNotes` and `RuleFilters` as JSON, or nothing. */
  readonly notes: PackedStrings;
  /** Per rule, from the lowest bits up: the index of its syntax (3 for none), `TRAITS`, `HAS_FILTERS`, `OVERLAPS`, its scope. */
  readonly traits: Uint32Array;
  /** One for each set that it was compiled from. Ids are unique only within a scope. */
  readonly scopes: readonly Scope[];
  /** The rules that have only a `path`. */
  readonly pathRules: readonly number[];
  /** The rules with `column`. */
  readonly columnRules: readonly number[];
  /** The rules whose matches are taken round by round. */
  readonly roundRules: readonly number[];
  /** The rules whose `context` needs a word. */
  readonly labelledRules: readonly number[];
  /** The rules with `digest`, in the order of their literals in lower case. */
  readonly digests: { readonly algorithms: readonly string[]; readonly rules: Uint32Array } | undefined;
  /** Per rule with `required`, the rule that each of its entries names. */
  readonly requirements: ReadonlyMap<number, readonly number[]>;
  /** Per rule, those that are `foundBy` it. They are in neither `regexes` nor the tables. */
  readonly sharedSearches: ReadonlyMap<number, readonly number[]>;
  readonly hasByteRules: boolean;
  /** Some filter reads the text around a match. */
  readonly readsSurroundings: boolean;
  /** The rules that are not literals. */
  readonly regexes: readonly RegexFacts[];
  /** The most bytes that a match of a literal can take. */
  readonly longestLiteral: number;
  /** Some literal has a line feed, or the NUL that follows one in UTF-16. */
  readonly hasLiteralAcrossLines: boolean;
  /** What the kernels read; see `tables/layout.ts`. */
  readonly tables: Uint32Array;
  /** Those that some rule can gain from. */
  readonly spellings: readonly SpellingName[];
  /** For a set with default layers: what each sign in its tables is of, and how many groups of windows they take. The keyed ones come last. */
  readonly signs:
    | {
        readonly of: readonly (readonly Signed[])[];
        readonly screens: readonly number[];
        readonly groupCount: number;
        /** With which the CPU finds nothing else, nor the keyed signs. */
        readonly tables: Uint32Array;
      }
    | undefined;
  /** For a set that needs the names of columns: the hidden rule that matches where an inner table starts. */
  readonly tableSign: number | undefined;
  /** It is the variant whose kernels find these. */
  readonly findsSigns?: boolean;
  /** The size of its automata, for the launch policy. */
  readonly graph: { readonly states: number; readonly transitions: number };
}

export interface RegexFacts {
  readonly rule: number;
  /** The most bytes that a match can have before its anchor. */
  readonly longestLead: number;
  /** Only if that is any. */
  readonly route?: Route;
  readonly longestMatch: number;
  /** Its hits depend on where every empty match before them was, so it cannot be resolved in parallel. */
  readonly isSequential: boolean;
  /** It may match at the start of the text and not after a letter beyond ASCII, such as a byte order mark. */
  readonly seeksStart: boolean;
  /** Where its start check is in the tables, if that drops matches. */
  readonly startCheck?: number;
  readonly marksUnlabelled?: boolean;
}

export const TRAITS = { caseInsensitive: 4, bytes: 8, wholeWord: 16, indicator: 32, digest: 128 } as const;
const TRAIT_NAMES = Object.keys(TRAITS) as (keyof typeof TRAITS)[];
const HAS_FILTERS = 64;
export const OVERLAPS = 256;
const SCOPE_SHIFT = 9;

export function traitsOf(rule: Rule, scope: number, isFiltered: boolean): number {
  const syntax = SYNTAXES.findIndex((name) => rule[name] !== undefined) & 3;
  const rest = syntax | (isFiltered ? HAS_FILTERS : 0) | (rule.overlapping ? OVERLAPS : 0) | (scope << SCOPE_SHIFT);
  return TRAIT_NAMES.reduce((traits, name) => (rule[name] ? traits | TRAITS[name] : traits), rest);
}

export function scopeOf(set: RuleSet, index: number): Scope {
  return set.scopes[set.traits[index]! >>> SCOPE_SHIFT]!;
}

export function takesBytes(set: RuleSet, index: number): boolean {
  return (set.traits[index]! & TRAITS.bytes) !== 0 || SYNTAXES[set.traits[index]! & 3] === 'hex';
}

export function isLiteral(set: RuleSet, index: number): boolean {
  return SYNTAXES[set.traits[index]! & 3] === 'literal';
}

/** Whether letters beyond ASCII beside a match rule it out. */
export function takesWholeWords(traits: number): boolean {
  return (traits & (TRAITS.wholeWord | TRAITS.bytes)) === TRAITS.wholeWord && SYNTAXES[traits & 3] !== 'hex';
}

/** Whether the rule has tests of its own for the hit filter. A literal's edges are tested as it is compared. */
export function hasFilters(set: RuleSet, index: number): boolean {
  const traits = set.traits[index]!;
  return (traits & HAS_FILTERS) !== 0 || (takesWholeWords(traits) && !isLiteral(set, index));
}

export function notesAt(set: RuleSet, index: number): RuleNotes & RuleFilters {
  const json = stringAt(set.notes, index);
  return json === '' ? {} : (JSON.parse(json) as RuleNotes & RuleFilters);
}

export function ruleAt(set: RuleSet, index: number): Rule {
  const traits = set.traits[index]!;
  const syntax = SYNTAXES[traits & 3];
  const rule: Rule = { id: stringAt(set.ids, index), ...(syntax && { [syntax]: stringAt(set.patterns, index) }) };
  for (const name of TRAIT_NAMES) if (traits & TRAITS[name]) rule[name] = true;
  return { ...rule, ...notesAt(set, index) };
}

export function memoryBytesOf({ ids, patterns, notes, traits, tables }: RuleSet): number {
  return ids.bytes.length + patterns.bytes.length + notes.bytes.length + 4 * traits.byteLength + tables.byteLength;
}

/** Finds a rule's notes from what a hit says of it. */
export function findNotes(
  set: RuleSet,
  ruleId: string,
  ruleset: string | undefined,
): (RuleNotes & Pick<Scope, 'dialect'>) | undefined {
  const count = set.traits.length;
  const first = firstWhere(set.traits, (_, rule) => stringAt(set.ids, rule) >= ruleId);
  for (let rule = first; rule < count && stringAt(set.ids, rule) === ruleId; rule++) {
    const { name = ruleset, dialect } = scopeOf(set, rule);
    if (ruleset === undefined || name === ruleset) return { ...notesAt(set, rule), ...(dialect && { dialect }) };
  }
  return undefined;
}
