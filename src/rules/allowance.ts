/** What an allowlist means, and one that is ready to run. Its automata are built when they are first needed. */
import { choice, type Node } from '../regex/ast.js';
import { EdgeTester } from '../regex/edge-tester.js';
import { parse } from '../regex/parse.js';
import { Tester } from '../regex/tester.js';
import { Expression } from './expression.js';
import type { RuleSet } from './rule-set.js';
import type { Allowlist, Dialect } from './rule.js';
import { Words } from './words.js';

/** Where a match was found. */
export interface Origin {
  readonly name: string;
  readonly commit: string | undefined;
}

/** The parts of one match that an allowlist can test. */
export interface Subjects {
  matches(tester: Tester, target: 'secret' | 'match' | 'line'): boolean;
  adjoins(tester: EdgeTester, side: 'before' | 'after'): boolean;
  secretHolds(words: Words): boolean;
  secretLooksRandom(): boolean;
  holds(expression: Expression): boolean;
}

export class Allowance {
  private readonly needsAll: boolean;
  private paths: Tester | undefined;
  private regexes: Tester | undefined;
  private beside: EdgeTester | undefined;
  private stopwords: Words | undefined;
  private readonly expression: Expression | undefined;

  constructor(
    private readonly list: Allowlist,
    private readonly dialect: Dialect | undefined,
  ) {
    this.needsAll = needsAllTests(list)!;
    this.expression = list.expression === undefined ? undefined : new Expression(list.expression);
  }

  get memoryBytes(): number {
    return [this.paths, this.regexes, this.beside, this.stopwords, this.expression].reduce(
      (bytes, part) => bytes + (part?.memoryBytes ?? 0),
      0,
    );
  }

  /** Whether it excuses every match from there, or none; nothing if that depends on the match. */
  decideFor({ name, commit }: Origin): boolean | undefined {
    const { commits = [], paths = [], regexes = [], stopwords = [] } = this.list;
    const results: boolean[] = [];
    if (commits.length > 0) results.push(Boolean(commit) && commits.some((it) => isSameHash(it, commit!)));
    if (paths.length > 0) results.push(name !== '' && (this.paths ??= this.testerFor(paths)).testText(name));
    if (this.expression && !this.readsMatch) results.push(this.expression.holds(name, commit));
    if (results.includes(!this.needsAll)) return !this.needsAll;
    return regexes.length + stopwords.length === 0 && !this.readsMatch ? this.needsAll : undefined;
  }

  /** For where `decideFor` could not tell. */
  excuses(subjects: Subjects): boolean {
    const { needsAll } = this;
    if (this.readsMatch && subjects.holds(this.expression!) !== needsAll) return !needsAll;
    const { regexes, stopwords, unlessRandom } = this.list;
    if (!regexes?.length && !stopwords?.length) return needsAll;
    return this.passesByText(subjects) && !(unlessRandom && subjects.secretLooksRandom());
  }

  private passesByText(subjects: Subjects): boolean {
    const { regexes, stopwords } = this.list;
    const { needsAll } = this;
    if (regexes?.length && this.matchesTarget(subjects, regexes) !== needsAll) return !needsAll;
    return stopwords?.length ? subjects.secretHolds((this.stopwords ??= new Words(stopwords, true))) : needsAll;
  }

  private matchesTarget(subjects: Subjects, regexes: readonly string[]): boolean {
    const { regexTarget: target = 'secret' } = this.list;
    return target === 'before' || target === 'after'
      ? subjects.adjoins(
          (this.beside ??= new EdgeTester(anyPattern(regexes, this.dialect), target === 'before')),
          target,
        )
      : subjects.matches((this.regexes ??= this.testerFor(regexes)), target);
  }

  private get readsMatch(): boolean {
    return Boolean(this.expression?.findingKeys.size);
  }

  private testerFor(patterns: readonly string[]): Tester {
    return new Tester(anyPattern(patterns, this.dialect));
  }
}

function isSameHash(listed: string, commit: string): boolean {
  return listed.trim().toLowerCase() === commit.toLowerCase();
}

const globalAllowances = new WeakMap<RuleSet, Allowance[][]>();

/** Per scope. */
export function allowancesOf(set: RuleSet): Allowance[][] {
  if (!globalAllowances.has(set)) {
    const lists = set.scopes.map(({ allow = [], dialect }) => allow.map((list) => new Allowance(list, dialect)));
    globalAllowances.set(set, lists);
  }
  return globalAllowances.get(set)!;
}

/** Tells the inputs that need not be read, since an allowlist of every set leaves them out. */
export function exclusionOf(set: RuleSet, commit: string | undefined): ((name: string) => boolean) | undefined {
  const scopes = allowancesOf(set);
  if (scopes.some((lists) => lists.length === 0)) return undefined;
  return (name) => scopes.every((lists) => lists.some((list) => list.decideFor({ name, commit })));
}

const NEEDS_ALL: Record<string, boolean> = { '': false, or: false, '||': false, and: true, '&&': true };

/** Whether every test must pass; nothing if the condition is not a known one. */
export function needsAllTests({ condition = '' }: Allowlist): boolean | undefined {
  const name = condition.toLowerCase();
  return Object.hasOwn(NEEDS_ALL, name) ? NEEDS_ALL[name] : undefined;
}

/** gitleaks joins the patterns as text, so that a bare `(?i)` reaches the later ones. Its default rules rely on that. */
export function anyPattern(patterns: readonly string[], dialect: Dialect | undefined): Node {
  return dialect === 'gitleaks' ? parse(patterns.join('|')) : choice(patterns.map((pattern) => parse(pattern)));
}
