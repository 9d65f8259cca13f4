/** What a set's searchers and filters have in common, so that each worker parses and builds it once. */
import type { Node } from '../regex/ast.js';
import { Allowance } from '../rules/allowance.js';
import { ruleAt, type RuleSet } from '../rules/rule-set.js';
import { treeOf, type Allowlist, type Dialect } from '../rules/rule.js';

export class RuleParts {
  /** Many rules have the same allowlist. */
  private readonly allowances = new Map<string, Allowance>();
  /** A rule's searcher and its filter are built one after the other. */
  private last: { readonly rule: number; readonly tree: Node } | undefined;

  constructor(private readonly set: RuleSet) {}

  get memoryBytes(): number {
    return [...this.allowances.values()].reduce((bytes, { memoryBytes }) => bytes + memoryBytes, 0);
  }

  tree(rule: number): Node {
    if (this.last?.rule !== rule) this.last = { rule, tree: treeOf(ruleAt(this.set, rule)) };
    return this.last.tree;
  }

  allowance(list: Allowlist, dialect: Dialect | undefined): Allowance {
    const key = JSON.stringify([list, dialect]);
    if (!this.allowances.has(key)) this.allowances.set(key, new Allowance(list, dialect));
    return this.allowances.get(key)!;
  }
}
