/** A rule with the tag `rounds` ends in a repeat. Its head and each round of that are judged as matches of their own. */
import { choice, sequence, type Node } from '../regex/ast.js';
import type { Rule, Scope } from './rule.js';

/** Only in this dialect are hits put in order after they are joined, and a later round can lie in a later piece. */
export function hasRounds({ tags, regex }: Rule, { dialect }: Scope): boolean {
  return dialect === 'gitleaks' && regex !== undefined && tags?.includes('rounds') === true;
}

/** Matches the head or one round. */
export function roundOf(tree: Node): Node {
  const parts = tree.kind === 'sequence' ? tree.parts : [tree];
  const last = parts.at(-1);
  if (last?.kind !== 'repeat') return tree;
  return parts.length > 1 ? choice([sequence(parts.slice(0, -1)), last.body]) : last.body;
}
