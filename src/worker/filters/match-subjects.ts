/** The parts of a match that allowlists test. One serves all the matches in a text, each in turn. */
import type { Span } from '../../protocol/hit.js';
import { REACH } from '../../protocol/piece.js';
import type { EdgeTester } from '../../regex/edge-tester.js';
import { LINE_FEED, type Haystack } from '../../regex/haystack.js';
import { EDGE, isLineEdge } from '../../regex/look.js';
import type { Tested, Tester } from '../../regex/tester.js';
import type { Origin, Subjects } from '../../rules/allowance.js';
import type { Expression, FindingKey } from '../../rules/expression.js';
import { JUDGED_BYTES, looksRandom } from '../../rules/randomness.js';
import type { Words } from '../../rules/words.js';
import type { Lines } from '../lines.js';

export class MatchSubjects implements Subjects {
  private match!: Span;
  private secret!: Span;
  private ruleId = '';
  /** So that the matches on one long line do not each read all of it. */
  private linesTested: Map<Tester, Tested> | undefined;

  constructor(
    private readonly haystack: Haystack,
    private readonly lines: Lines,
    private readonly origin: Origin,
  ) {}

  of(match: Span & { readonly secret: Span | undefined }, ruleId: string): this {
    this.match = match;
    this.secret = match.secret ?? match;
    this.ruleId = ruleId;
    return this;
  }

  holds(expression: Expression): boolean {
    const { match, origin } = this;
    // A match too long to hold as a string is kept.
    return match.end - match.start <= REACH && expression.holds(origin.name, origin.commit, (key) => this.textOf(key));
  }

  secretHolds(words: Words): boolean {
    return words.find(this.haystack, this.secret.start, this.secret.end) >= 0;
  }

  secretLooksRandom(): boolean {
    const { start, end } = this.secret;
    return looksRandom(this.haystack.slice(start, Math.min(end, start + JUDGED_BYTES)).toString('latin1'));
  }

  adjoins(tester: EdgeTester, side: 'before' | 'after'): boolean {
    return tester.test(this.haystack, side === 'before' ? this.match.start : this.match.end);
  }

  matches(tester: Tester, target: 'secret' | 'match' | 'line'): boolean {
    const { haystack } = this;
    const { start, end } = this.spanOf(target);
    if (target !== 'line') return start < end && tester.test(haystack, start, end);
    // Where a long line was cut, `^` and `$` must not match.
    const before = haystack.kindAt(start - 1);
    const hasEnd = haystack.peek(end) < 0 || haystack.peek(end) === LINE_FEED;
    const span = { start, end, kindBefore: isLineEdge(before) ? EDGE : before, hasEnd };
    const tested = tester.testCut(haystack, span, (this.linesTested ??= new Map<Tester, Tested>()).get(tester));
    this.linesTested.set(tester, tested);
    return start < end && tested.isMatch;
  }

  private spanOf(target: Exclude<FindingKey, 'rule_id'>): Span {
    return target === 'line' ? this.lines.around(this.match) : target === 'match' ? this.match : this.secret;
  }

  private textOf(key: FindingKey): string {
    if (key === 'rule_id') return this.ruleId;
    const { start, end } = this.spanOf(key);
    return this.haystack.slice(start, end).toString();
  }
}
