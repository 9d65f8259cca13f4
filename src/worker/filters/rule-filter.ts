/** One rule's filters, ready to run. A worker keeps it for all inputs, so it knows nothing of any text. */
import type { Span } from '../../protocol/hit.js';
import { EMPTY, someNode, type Node } from '../../regex/ast.js';
import { GroupFinder } from '../../regex/groups.js';
import { Starved, type Haystack } from '../../regex/haystack.js';
import { isWordByte } from '../../regex/look.js';
import { parse } from '../../regex/parse.js';
import { Searcher } from '../../regex/searcher.js';
import { Tester } from '../../regex/tester.js';
import { AddressRange } from '../../rules/address.js';
import { allowancesOf, type Allowance, type Origin } from '../../rules/allowance.js';
import { openEndOf } from '../../rules/fallbacks.js';
import { roundOf } from '../../rules/rounds.js';
import { ruleAt, scopeOf, takesBytes, takesWholeWords, type RuleSet } from '../../rules/rule-set.js';
import type { Rule } from '../../rules/rule.js';
import { Words } from '../../rules/words.js';
import { Surroundings } from '../context/surroundings.js';
import type { RuleParts } from '../rule-parts.js';
import { byteBefore, WordEdges } from '../word-edges.js';
import { ContextTest } from './context-test.js';
import { SharedSearch } from './shared-search.js';
import { StartCheck } from './start-check.js';

export class RuleFilter {
  readonly rule: Rule;
  readonly isGitleaks: boolean;
  readonly isBytes: boolean;
  readonly hasRounds: boolean;
  /** Its secret may go on past its match. */
  readonly isOpenEnded: boolean;
  /** Another rule needs its hits, even those that are not reported. */
  readonly isRequired: boolean;
  readonly keywords: Words | undefined;
  /** Only if the secret can be a group. */
  readonly groups: GroupFinder | undefined;
  readonly addresses: AddressRange | undefined;
  readonly context: ContextTest | undefined;
  /** Only if other rules are `foundBy` this one. */
  readonly shared: SharedSearch | undefined;
  readonly startCheck: StartCheck | undefined;
  private readonly words: WordEdges | undefined;
  private searcher: Searcher | undefined;
  private readonly path: Tester | undefined;
  private readonly global: readonly Allowance[];
  private readonly own: readonly Allowance[];

  constructor(
    set: RuleSet,
    private readonly index: number,
    private readonly parts: RuleParts,
  ) {
    const rule = (this.rule = ruleAt(set, index));
    const scope = scopeOf(set, index);
    this.isGitleaks = scope.dialect === 'gitleaks';
    this.isBytes = takesBytes(set, index);
    this.hasRounds = set.roundRules.includes(index);
    this.isOpenEnded = this.isGitleaks && openEndOf(rule) !== undefined;
    this.isRequired = [...set.requirements.values()].some((rules) => rules.includes(index));
    this.keywords = rule.keywords?.length ? new Words(rule.keywords, true) : undefined;
    this.addresses = rule.address === undefined ? undefined : new AddressRange(rule.address);
    this.context = rule.context && new ContextTest(rule.context, [index]);
    this.words = takesWholeWords(set.traits[index]!) ? new WordEdges(parts.tree(index)) : undefined;
    const sharing = set.sharedSearches.get(index);
    this.shared = sharing && new SharedSearch(set, sharing);
    const startCheck = set.regexes.find((facts) => facts.rule === index)?.startCheck;
    this.startCheck = startCheck === undefined ? undefined : new StartCheck(set.tables, startCheck);
    this.path = rule.path === undefined ? undefined : new Tester(parse(rule.path));
    this.global = allowancesOf(set)[set.scopes.indexOf(scope)]!;
    this.own = (rule.allow ?? []).map((list) => parts.allowance(list, scope.dialect));
    const tree =
      rule.regex !== undefined && !rule.column && (this.isGitleaks || rule.secretGroup) ? this.tree : undefined;
    this.groups = tree && someNode(tree, (node) => node.kind === 'group') ? new GroupFinder(tree) : undefined;
  }

  /** Of what is judged at once. */
  private get tree(): Node {
    const tree = this.parts.tree(this.index);
    return this.hasRounds ? roundOf(tree) : tree;
  }

  /** The test for the words that the kernels look for. */
  get labels(): ContextTest | undefined {
    return this.shared?.anyLabel ?? this.context;
  }

  get memoryBytes(): number {
    return [this.groups, this.path, this.keywords, this.context, this.words, this.searcher].reduce(
      (bytes, part) => bytes + (part?.memoryBytes ?? 0),
      0,
    );
  }

  /** The first match that starts from `from` up to `limit`. It leaves alone the searcher that is resolving. */
  matchIn(haystack: Haystack, from: number, limit: number): Span | undefined {
    if (from >= limit) return undefined;
    const searcher = (this.searcher ??= new Searcher(this.tree, EMPTY));
    searcher.begin();
    const outcome = searcher.find(haystack, from, limit);
    if (outcome === 'open') throw new Starved(haystack.readableEnd + 1);
    const { start } = searcher;
    if (outcome !== 'found' || start === searcher.end) return undefined;
    const end = this.endOf(haystack, start, searcher.end, haystack.begin);
    return end >= 0 ? { start, end } : this.matchIn(haystack, start + 1, limit);
  }

  /** Tests the edges that a search cannot. Gives the match's end, or -1 if the search must go on from its next byte. */
  endOf(haystack: Haystack, start: number, end: number, begin: number): number {
    if (this.addresses && isWordByte(byteBefore(haystack, start))) return -1;
    return this.words?.endOf(haystack, start, end, begin) ?? end;
  }

  /** For a rule with rounds: where the one at `start` ends, in a match up to `end`. */
  endOfRound(text: Haystack, start: number, end: number): number {
    const found = this.matchIn(text, start, start + 1)?.end ?? start;
    // An empty round would never get there.
    return found > start ? Math.min(end, found) : end;
  }

  /** For a rule with `column`: whether it picks the name in a range. */
  picks(text: Haystack, start: number, end: number): boolean {
    const match = this.matchIn(text, start, end);
    return match !== undefined && this.startCheck?.passes(new Surroundings(text), match.start) !== false;
  }

  matchesPath(name: string): boolean {
    return this.path?.testText(name) ?? true;
  }

  /** The allowlists that each match from there must still be tried against; nothing if no match counts. */
  allowancesFor(origin: Origin): Allowance[] | undefined {
    if (!this.matchesPath(origin.name)) return undefined;
    const undecided: Allowance[] = [];
    for (const allowance of [...this.global, ...this.own]) {
      const excuses = allowance.decideFor(origin);
      if (excuses) return undefined;
      if (excuses === undefined) undecided.push(allowance);
    }
    return undecided;
  }
}
