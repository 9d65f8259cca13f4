/** A rule as users write it, and the syntax tree that it stands for. */
import { assertion, sequence, type Node } from '../regex/ast.js';
import { NO_WORD_AFTER, NO_WORD_BEFORE } from '../regex/look.js';
import { parse, parseLiteral } from '../regex/parse.js';
import { AddressRange } from './address.js';
import { parseHex } from './hex.js';

export const SEVERITIES = ['info', 'low', 'medium', 'high', 'critical'] as const;
export const SYNTAXES = ['regex', 'literal', 'hex'] as const;

// prettier-ignore
export const VALIDATORS = [
  'luhn', 'payment-card', 'iban', 'verhoeff', 'bitcoin', 'aba-routing', 'au-medicare', 'au-tfn', 'be-national-number', 'br-cpf',
  'ch-ahv', 'cl-rut', 'cn-resident-id', 'de-social-security', 'de-tax-id', 'es-nif', 'fi-personal-identity-code', 'fr-nir',
  'ie-pps', 'it-fiscal-code', 'mx-curp', 'nl-bsn', 'no-national-id', 'pl-pesel', 'se-personnummer', 'sg-nric', 'th-national-id',
  'tr-national-id', 'uk-nhs', 'us-npi',
] as const;
export const REGEX_TARGETS = ['secret', 'match', 'line', 'before', 'after'] as const;
export const DIALECTS = ['gitleaks'] as const;

/** An indicator that starts or ends with one of these may go on with anything there. */
export const URL_SEPARATORS = '/?=&';
/** How far the text after an address decides whether it stands alone. */
export const BYTES_AFTER_ADDRESS = 18;

export type Dialect = (typeof DIALECTS)[number];
export type Severity = (typeof SEVERITIES)[number];
export type Validator = (typeof VALIDATORS)[number];
export type Syntax = (typeof SYNTAXES)[number];

export interface MatchFlags {
  caseInsensitive?: boolean;
  bytes?: boolean;
  wholeWord?: boolean;
  /** For a literal: a hit is a whole domain, address or hash, or the start of a URL. */
  indicator?: boolean;
  /** For a literal that is an MD5, SHA-1 or SHA-256: it also hits an input that has this digest. */
  digest?: boolean;
}

export interface RuleNotes {
  description?: string;
  severity?: Severity;
  tags?: string[];
  /** Comes back with each hit. */
  metadata?: Record<string, string>;
  examples?: string[];
  negativeExamples?: string[];
}

/** Tests that excuse a match. */
export interface Allowlist {
  description?: string;
  commits?: string[];
  paths?: string[];
  regexes?: string[];
  regexTarget?: (typeof REGEX_TARGETS)[number];
  stopwords?: string[];
  /** `regexes` and `stopwords` fail for a secret that looks generated. */
  unlessRandom?: boolean;
  expression?: string;
  /** `OR`, `||`, `AND` or `&&`, in any case. */
  condition?: string;
}

export interface Requirement {
  id: string;
  withinLines?: number;
  withinColumns?: number;
}

/** Words that a match needs, or that rule it out: near it, or in the name of its field. */
export interface RuleContext {
  words?: string[];
  fieldWords?: string[];
  notWords?: string[];
  notFieldWords?: string[];
  /** In a field whose name has one of these, no word rules a match out. */
  exceptFieldWords?: string[];
  /** How many words on each side are near. */
  before?: number;
  after?: number;
}

export const CONTEXT_LISTS = ['words', 'fieldWords', 'notWords', 'notFieldWords', 'exceptFieldWords'] as const;
export const DEFAULT_WORDS_BEFORE = 10;
export const DEFAULT_WORDS_AFTER = 4;

export interface RuleFilters {
  /** It takes the place of a pattern. */
  address?: string;
  secretGroup?: number;
  minEntropy?: number;
  validator?: Validator;
  path?: string;
  keywords?: string[];
  skipReport?: boolean;
  allow?: Allowlist[];
  required?: Requirement[];
  context?: RuleContext;
  /** The id of a rule that matches wherever this one does, and whose search it shares. */
  foundBy?: string;
  /** A match does not keep others from starting inside it. */
  overlapping?: boolean;
  /** A match in the header of a table picks its column, and the hits are that column's cells. */
  column?: boolean;
}

/** A valid rule has one of `regex`, `literal`, `hex` and `address`, or only a `path`. */
export interface Rule extends MatchFlags, RuleNotes, RuleFilters, Partial<Record<Syntax, string>> {
  id: string;
}

/** What holds for all the rules of one set. */
export interface Scope {
  /** Only where several sets are compiled together. */
  name?: string;
  allow?: Allowlist[];
  dialect?: Dialect;
  /** Its scans undo all layers unless they say otherwise, as those in the gitleaks dialect do, or only those for indicators. */
  decodesLayers?: boolean | 'percent';
}

export interface RuleSetDefinition extends Scope {
  rules: Rule[];
  /** The names of sets whose rules it has too. */
  extends?: string[];
  /** Which of their rules it leaves out. */
  omit?: { ids?: string[]; tags?: string[] };
}

export interface RuleWarning {
  ruleId: string;
  message: string;
}

/** The layers that any of these scopes undoes by default. */
export function widestLayers(scopes: readonly Scope[]): NonNullable<Scope['decodesLayers']> {
  if (scopes.some(({ dialect, decodesLayers }) => dialect === 'gitleaks' || decodesLayers === true)) return true;
  return scopes.some(({ decodesLayers }) => decodesLayers === 'percent') && 'percent';
}

export function syntaxesOf(rule: Rule): Syntax[] {
  return SYNTAXES.filter((syntax) => rule[syntax] !== undefined);
}

export function patternOf(rule: Rule): string {
  return rule.regex ?? rule.literal ?? rule.hex ?? '';
}

/** Throws a `PatternError` if the pattern is not valid. */
export function treeOf(rule: Rule): Node {
  const read = rule.hex !== undefined ? parseHex : rule.literal !== undefined ? parseLiteral : parse;
  const tree = rule.address === undefined ? read(patternOf(rule), rule) : parse(new AddressRange(rule.address).regex);
  if (rule.wholeWord) return sequence([assertion(NO_WORD_BEFORE), tree, assertion(NO_WORD_AFTER)]);
  // An address may follow an escape, which no assertion can tell from a word. Its filter tests that side.
  return rule.address === undefined ? tree : sequence([tree, assertion(NO_WORD_AFTER)]);
}

export function matchesBytes(rule: Rule): boolean {
  return rule.bytes === true || rule.hex !== undefined;
}

export function countRegexes(rules: readonly Rule[]): number {
  return rules.reduce((count, rule) => count + Number(rule.literal === undefined), 0);
}
