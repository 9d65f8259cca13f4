/** Applies to each match in one text the filters that need no other match. `links.ts` has the others. */
import type { Haystack } from '../../regex/haystack.js';
import { EDGE, isLineEdge } from '../../regex/look.js';
import type { Tested, Tester } from '../../regex/tester.js';
import { HAS_FILTERS, scopeOf } from '../../rules/rule-set.js';
import type { Span } from '../hit.js';
import { DROPPED, REPORTED, SUPPRESSED, WITNESS } from '../hit-table.js';
import { LINE_FEED, Lines, REACH } from '../lines.js';
import type { Matchers } from '../matchers.js';
import type { Allowance, Origin, Subjects } from './allowance.js';
import type { RuleFilter } from './rule-filter.js';
import { entropyOf, VALIDATE } from './secret-tests.js';
import { Sightings, Words } from './words.js';

export interface Ruling extends Span {
  /** `DROPPED`, or the bits `REPORTED`, `SUPPRESSED` and `WITNESS`. */
  verdict: number;
  /** Only where it is a group. */
  secret: Span | undefined;
}

export interface Hearing extends Origin {
  readonly inlineAllow: boolean;
}

/** What is known about the rule in hand. Matches come rule by rule. */
interface Docket {
  readonly rule: number;
  readonly filter: RuleFilter | undefined;
  /** Nothing if no match of the rule counts in this input. */
  readonly allowances: readonly Allowance[] | undefined;
  readonly keywords: Sightings | undefined;
}

const MARKERS = new Words(['gitleaks:allow', 'hitstream:allow'], false);

export class Judge {
  readonly lines: Lines;
  private markers: Sightings | undefined;
  /** So that the matches on one long line do not each read all of it. */
  private linesTested: Map<Tester, Tested> | undefined;
  private docket: Docket | undefined;

  /** For decoded text, `outer` is the run that it came from, whose keywords and markers count too. */
  constructor(
    private readonly matchers: Matchers,
    readonly haystack: Haystack,
    readonly hearing: Hearing,
    private readonly outer?: { readonly judge: Judge; readonly run: Span },
  ) {
    this.lines = new Lines(haystack);
  }

  /**
   * A rule that has only a `path` has the empty match at 0. `begin` is where the text began for the rule's search.
   * Throws `Starved` if the ruling needs later bytes.
   */
  rule(rule: number, start: number, end: number, begin = this.haystack.begin): Ruling {
    const { filter, allowances } = this.docketFor(rule);
    const ruling: Ruling = { verdict: DROPPED, start, end, secret: undefined };
    if (!allowances || (filter && start < end && !this.passes(ruling, filter, allowances, begin))) return ruling;
    const isReported = !filter?.rule.skipReport && this.hasKeyword(rule, ruling);
    ruling.verdict = (isReported ? REPORTED : DROPPED) | (filter?.isRequired ? WITNESS : DROPPED);
    if (ruling.verdict !== DROPPED && this.hearing.inlineAllow && start < end && this.hasMarker(ruling)) {
      ruling.verdict |= SUPPRESSED;
    }
    return ruling;
  }

  private docketFor(rule: number): Docket {
    if (this.docket?.rule === rule) return this.docket;
    const { set } = this.matchers;
    const { allow, dialect } = scopeOf(set, rule);
    const isPlain = !(set.traits[rule]! & HAS_FILTERS) && !allow && !dialect && set.requirements.size === 0;
    const filter = isPlain ? undefined : this.matchers.filter(rule);
    const keywords = filter?.keywords && new Sightings(filter.keywords, this.haystack);
    return (this.docket = { rule, filter, keywords, allowances: filter ? filter.allowancesFor(this.hearing) : [] });
  }

  /** Also narrows the ruling to the match and the secret that are reported. */
  private passes(ruling: Ruling, filter: RuleFilter, allowances: readonly Allowance[], begin: number): boolean {
    const { haystack } = this;
    const { minEntropy, validator } = filter.rule;
    const slots = filter.groups?.find(haystack, ruling.start, ruling.end, begin) ?? [];
    if (filter.isGitleaks) {
      while (ruling.start < ruling.end && haystack.byteAt(ruling.start) === LINE_FEED) ruling.start++;
      while (ruling.start < ruling.end && haystack.byteAt(ruling.end - 1) === LINE_FEED) ruling.end--;
      if (ruling.start === ruling.end) return false;
    }
    const { start, end } = (ruling.secret = secretIn(ruling, slots, filter)) ?? ruling;
    if (validator && !VALIDATE[validator](haystack, start, end)) return false;
    if (minEntropy !== undefined && entropyOf(haystack, start, end, filter.isBytes) <= minEntropy) return false;
    if (allowances.length === 0) return true;
    const subjects = this.subjectsOf(ruling);
    return !allowances.some((allowance) => allowance.excuses(subjects));
  }

  private subjectsOf(match: Ruling): Subjects {
    const { haystack } = this;
    const secret = match.secret ?? match;
    return {
      secretHolds: (words) => words.find(haystack, secret.start, secret.end) >= 0,
      matches: (tester, target) => {
        const { start, end } = target === 'line' ? this.lines.around(match) : target === 'match' ? match : secret;
        if (target !== 'line') return start < end && tester.test(haystack, start, end);
        // Where a long line was cut, `^` and `$` must not match.
        const before = haystack.kindAt(start - 1);
        const hasEnd = haystack.peek(end) < 0 || haystack.peek(end) === LINE_FEED;
        const span = { start, end, kindBefore: isLineEdge(before) ? EDGE : before, hasEnd };
        const tested = tester.testCut(haystack, span, (this.linesTested ??= new Map<Tester, Tested>()).get(tester));
        this.linesTested.set(tester, tested);
        return start < end && tested.isMatch;
      },
    };
  }

  private hasKeyword(rule: number, { start, end }: Span): boolean {
    const { haystack, outer } = this;
    const { filter, keywords } = this.docketFor(rule);
    if (!keywords || filter!.keywords!.find(haystack, start, Math.min(end, start + REACH)) >= 0) return true;
    if (keywords.within(Math.max(0, start - REACH), Math.min(end + REACH, haystack.readableEnd))) return true;
    haystack.upTo(end + REACH);
    return outer?.judge.hasKeyword(rule, outer.run) ?? false;
  }

  private hasMarker(span: Span): boolean {
    const { start, end } = this.lines.around(span);
    if ((this.markers ??= new Sightings(MARKERS, this.haystack)).within(start, end)) return true;
    return this.outer?.judge.hasMarker(this.outer.run) ?? false;
  }
}

function secretIn(match: Span, slots: readonly (number | undefined)[], filter: RuleFilter): Span | undefined {
  // A group can take in line feeds that the match has been stripped of.
  const within = (offset: number): number => Math.min(Math.max(offset, match.start), match.end);
  const spanOf = (group: number): Span | undefined => {
    const [start, end] = [slots[2 * group], slots[2 * group + 1]];
    return start === undefined || end === undefined ? undefined : { start: within(start), end: within(end) };
  };
  const { secretGroup } = filter.rule;
  if (secretGroup) {
    return spanOf(secretGroup) ?? (filter.isGitleaks ? { start: match.start, end: match.start } : undefined);
  }
  for (let group = 1; 2 * group < slots.length; group++) {
    const span = spanOf(group);
    if (span && span.start < span.end) return span;
  }
  return undefined;
}
