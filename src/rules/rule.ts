/** A rule as users write it, and the syntax tree that it stands for. */
import { assertion, sequence, type Node } from '../regex/ast.js';
import { NO_WORD_AFTER, NO_WORD_BEFORE } from '../regex/look.js';
import { parse, parseLiteral } from '../regex/parse.js';
import { parseHex } from './hex.js';

export const SEVERITIES = ['info', 'low', 'medium', 'high', 'critical'] as const;
export const SYNTAXES = ['regex', 'literal', 'hex'] as const;

export type Severity = (typeof SEVERITIES)[number];
export type Syntax = (typeof SYNTAXES)[number];

export interface MatchFlags {
  caseInsensitive?: boolean;
  bytes?: boolean;
  wholeWord?: boolean;
}

export interface RuleNotes {
  description?: string;
  severity?: Severity;
  tags?: string[];
}

/** A valid rule has exactly one of `regex`, `literal` and `hex`. */
export interface Rule extends MatchFlags, RuleNotes, Partial<Record<Syntax, string>> {
  id: string;
}

export interface RuleWarning {
  ruleId: string;
  message: string;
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
  const tree = read(patternOf(rule), rule);
  return rule.wholeWord ? sequence([assertion(NO_WORD_BEFORE), tree, assertion(NO_WORD_AFTER)]) : tree;
}

export function matchesBytes(rule: Rule): boolean {
  return rule.bytes === true || rule.hex !== undefined;
}
