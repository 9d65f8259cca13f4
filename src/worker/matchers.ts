/** A worker's exact matchers and filters for one rule set, each built when its rule first has a candidate. */
import { MiB } from '../base/limits.js';
import { firstWhere } from '../base/search.js';
import { EMPTY } from '../regex/ast.js';
import type { Haystack } from '../regex/haystack.js';
import { leadAlong } from '../regex/lead.js';
import { Searcher } from '../regex/searcher.js';
import type { RuleSet } from '../rules/rule-set.js';
import { FieldNames, type Matches } from './context/field-names.js';
import type { ContextTest } from './filters/context-test.js';
import { RuleFilter } from './filters/rule-filter.js';
import { anyLabelOf } from './filters/shared-search.js';
import { LiteralCounter } from './literal-counter.js';
import { RuleParts } from './rule-parts.js';
import { ColumnMeanings } from './tables/column-meanings.js';

const MAX_MEMORY_BYTES = 128 * MiB;
/** Filters grow while they are used, so they are weighed again after so many uses. */
const USES_PER_WEIGHING = 1024;
const BYTES_PER_FILTER = 1024;

export class Matchers {
  /** The regexes that may match in an input, or after a cut, without a candidate. */
  readonly unanchored: RuleSet['regexes'];
  /** Those whose unlabelled candidates only mark their segments. */
  readonly marking: RuleSet['regexes'];
  private readonly searchers = new Map<number, Searcher>();
  /** Only the searcher handed out last can have grown since it was counted. */
  private latest: Searcher | undefined;
  private othersBytes = 0;
  private readonly filters = new Map<number, RuleFilter>();
  private readonly counters = new Map<readonly number[], LiteralCounter>();
  private parts: RuleParts;
  private filterBytes = 0;
  private filterUses = 0;

  private spare: Matchers | undefined;
  private names: FieldNames | undefined;
  private labels: ContextTest | undefined;
  private meanings: ColumnMeanings | undefined;

  constructor(
    readonly set: RuleSet,
    /** Finds the matches of all rules in a short text. */
    private readonly search: (matchers: Matchers, text: Haystack) => Matches,
  ) {
    this.parts = new RuleParts(set);
    this.unanchored = set.regexes.filter(
      ({ isSequential, seeksStart, startCheck, marksUnlabelled }) =>
        isSequential || seeksStart || Boolean(startCheck) || marksUnlabelled,
    );
    this.marking = this.unanchored.filter(({ marksUnlabelled }) => marksUnlabelled);
  }

  /** Needs a label of any rule. */
  get anyLabel(): ContextTest {
    return (this.labels ??= anyLabelOf(this.set, this.set.labelledRules));
  }

  get fieldNames(): FieldNames {
    return (this.names ??= new FieldNames((text) => this.search(this.second, text)));
  }

  get columnMeanings(): ColumnMeanings {
    return (this.meanings ??= new ColumnMeanings(this));
  }

  /** For a search in the middle of another. */
  get second(): Matchers {
    return (this.spare ??= new Matchers(this.set, this.search));
  }

  get memoryBytes(): number {
    let bytes = this.filterBytes + this.othersBytes + (this.latest?.memoryBytes ?? 0) + (this.spare?.memoryBytes ?? 0);
    for (const counter of this.counters.values()) bytes += counter.memoryBytes;
    return bytes;
  }

  /** Ready for a new haystack. Use it only until the next call. */
  searcher(rule: number): Searcher {
    if (this.memoryBytes > MAX_MEMORY_BYTES) this.clear();
    let searcher = this.searchers.get(rule);
    this.othersBytes += (this.latest?.memoryBytes ?? 0) - (searcher?.memoryBytes ?? 0);
    if (!searcher) {
      const tree = this.parts.tree(rule);
      const { regexes } = this.set;
      const facts = regexes[firstWhere(regexes, (other) => other.rule >= rule)];
      searcher = new Searcher(tree, facts?.rule === rule && facts.route ? leadAlong(tree, facts.route) : EMPTY);
      this.searchers.set(rule, searcher);
    }
    searcher.begin();
    return (this.latest = searcher);
  }

  /** The same array of rules gives the same counter. */
  literalCounter(rules: readonly number[]): LiteralCounter {
    if (!this.counters.has(rules)) this.counters.set(rules, new LiteralCounter(this.set, rules));
    return this.counters.get(rules)!;
  }

  /** Whether a rule that has only a `path` matches its name. */
  mayHitPath(piece: { readonly inputName: string }): boolean {
    return this.set.pathRules.some((rule) => this.filter(rule).matchesPath(piece.inputName));
  }

  filter(rule: number): RuleFilter {
    if (++this.filterUses % USES_PER_WEIGHING === 0) {
      this.weighFilters();
      if (this.filterBytes > MAX_MEMORY_BYTES / 2) this.clear();
    }
    let filter = this.filters.get(rule);
    if (!filter) this.filters.set(rule, (filter = new RuleFilter(this.set, rule, this.parts)));
    return filter;
  }

  /** Trims the searchers, and then drops the largest of them and of the filters, so that most rules need not be built again. */
  shrinkTo(bytes: number): void {
    this.latest = undefined;
    this.othersBytes = 0;
    for (const searcher of this.searchers.values()) {
      searcher.trim();
      this.othersBytes += searcher.memoryBytes;
    }
    this.weighFilters();
    if (this.memoryBytes > bytes) this.spare = undefined;
    const built = [...this.searchers, ...this.filters].map(([rule, part]) => ({ rule, part, size: part.memoryBytes }));
    for (const { rule, part, size } of built.sort((a, b) => b.size - a.size)) {
      if (this.memoryBytes <= bytes) return;
      if (part instanceof Searcher) {
        this.searchers.delete(rule);
        this.othersBytes -= size;
      } else {
        this.filters.delete(rule);
        this.filterBytes -= BYTES_PER_FILTER + size;
      }
    }
    if (this.memoryBytes > bytes) this.clear();
  }

  clear(): void {
    this.names = this.meanings = undefined;
    this.counters.clear();
    this.filters.clear();
    this.parts = new RuleParts(this.set);
    this.filterBytes = 0;
    this.searchers.clear();
    this.latest = this.spare = undefined;
    this.othersBytes = 0;
  }

  private weighFilters(): void {
    this.filterBytes = this.parts.memoryBytes;
    for (const filter of this.filters.values()) this.filterBytes += BYTES_PER_FILTER + filter.memoryBytes;
  }
}
