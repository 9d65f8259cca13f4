/** What the fields of an allowlist mean. */
import { choice, type Node } from '../regex/ast.js';
import { parse } from '../regex/parse.js';
import type { Allowlist, Dialect } from './rule.js';

const NEEDS_ALL: Record<string, boolean> = { '': false, or: false, '||': false, and: true, '&&': true };

/** Whether every test must pass; nothing if the condition is not a known one. */
export function needsAllTests({ condition = '' }: Allowlist): boolean | undefined {
  const name = condition.toLowerCase();
  return Object.hasOwn(NEEDS_ALL, name) ? NEEDS_ALL[name] : undefined;
}

/** gitleaks joins the patterns as text, so that a bare `(?i)` reaches the later ones. Its default rules rely on that. */
export function anyOf(patterns: readonly string[], dialect: Dialect | undefined): Node {
  return dialect === 'gitleaks' ? parse(patterns.join('|')) : choice(patterns.map((pattern) => parse(pattern)));
}
