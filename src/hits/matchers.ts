/** A worker's exact matchers for one rule set, each built when its rule first has a candidate. */
import { MiB } from '../limits.js';
import { chooseAnchor } from '../regex/anchor.js';
import { EMPTY } from '../regex/ast.js';
import { Searcher } from '../regex/searcher.js';
import { isLiteral, ruleAt, type RuleSet } from '../rules/rule-set.js';
import { treeOf } from '../rules/rule.js';

const MAX_MEMORY_BYTES = 128 * MiB;

export class Matchers {
  private readonly searchers = new Map<number, Searcher>();
  /** Only the searcher handed out last can have grown since it was counted. */
  private latest: Searcher | undefined;
  private othersBytes = 0;

  constructor(readonly set: RuleSet) {}

  get memoryBytes(): number {
    return this.othersBytes + (this.latest?.memoryBytes ?? 0);
  }

  /** Ready for a new haystack. Use it only until the next call. */
  searcher(rule: number): Searcher {
    if (this.memoryBytes > MAX_MEMORY_BYTES) this.clear();
    let searcher = this.searchers.get(rule);
    this.othersBytes = this.memoryBytes - (searcher?.memoryBytes ?? 0);
    if (!searcher) {
      const tree = treeOf(ruleAt(this.set, rule));
      // The choice of anchor is deterministic, so this is the lead that the tables were built for.
      searcher = new Searcher(tree, isLiteral(this.set, rule) ? EMPTY : chooseAnchor(tree).lead);
      this.searchers.set(rule, searcher);
    }
    searcher.begin();
    return (this.latest = searcher);
  }

  clear(): void {
    this.searchers.clear();
    this.latest = undefined;
    this.othersBytes = 0;
  }
}
