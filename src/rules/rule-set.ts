/** A compiled rule set: plain data in flat arrays, so that it can be sent to any worker. */
import { stringAt, type PackedStrings } from './packed-strings.js';
import { SYNTAXES, type Rule, type RuleNotes } from './rule.js';

/** Rules are numbered in the order of their ids, which is the order of hits with the same start. */
export interface RuleSet {
  readonly digest: string;
  readonly ids: PackedStrings;
  readonly patterns: PackedStrings;
  /** Per rule, its `RuleNotes` as JSON, or nothing. */
  readonly notes: PackedStrings;
  /** Per rule, the bits of `TRAITS` and, in the lowest two, the index of its syntax. */
  readonly traits: Uint32Array;
  /** The rules that are not literals. */
  readonly regexes: readonly RegexFacts[];
  /** The most bytes that a match of a literal can take. */
  readonly longestLiteral: number;
  /** What the kernels read; see `tables/layout.ts`. */
  readonly tables: Uint32Array;
  /** The size of its automata, for the launch policy. */
  readonly graph: { readonly states: number; readonly transitions: number };
}

export interface RegexFacts {
  readonly rule: number;
  /** The most bytes that a match can have before its anchor. */
  readonly longestLead: number;
  /** Its hits depend on where every empty match before them was, so it cannot be resolved in parallel. */
  readonly isSequential: boolean;
}

export const TRAITS = { caseInsensitive: 4, bytes: 8, wholeWord: 16 } as const;
const TRAIT_NAMES = Object.keys(TRAITS) as (keyof typeof TRAITS)[];

export function traitsOf(rule: Rule): number {
  const syntax = SYNTAXES.findIndex((name) => rule[name] !== undefined);
  return TRAIT_NAMES.reduce((traits, name) => (rule[name] ? traits | TRAITS[name] : traits), syntax);
}

export function isLiteral(set: RuleSet, index: number): boolean {
  return SYNTAXES[set.traits[index]! & 3] === 'literal';
}

export function notesAt(set: RuleSet, index: number): RuleNotes {
  const json = stringAt(set.notes, index);
  return json === '' ? {} : (JSON.parse(json) as RuleNotes);
}

export function ruleAt(set: RuleSet, index: number): Rule {
  const traits = set.traits[index]!;
  const rule: Rule = { id: stringAt(set.ids, index), [SYNTAXES[traits & 3]!]: stringAt(set.patterns, index) };
  for (const name of TRAIT_NAMES) if (traits & TRAITS[name]) rule[name] = true;
  return { ...rule, ...notesAt(set, index) };
}

export function memoryBytesOf({ ids, patterns, notes, traits, tables }: RuleSet): number {
  return ids.bytes.length + patterns.bytes.length + notes.bytes.length + 4 * traits.byteLength + tables.byteLength;
}
