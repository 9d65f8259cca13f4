/** Applies to each match in one text the filters that need no other match. `comparing.ts` has the others. */
import { ROWS_START_BYTES, startsWithRows } from '../../formats/html-rows.js';
import { DROPPED, foundAs, REPORTED, SUPPRESSED, WITNESS } from '../../protocol/hit-table.js';
import type { Span } from '../../protocol/hit.js';
import { REACH, type MatchOptions } from '../../protocol/piece.js';
import { LINE_FEED, type Haystack } from '../../regex/haystack.js';
import type { Allowance, Origin } from '../../rules/allowance.js';
import { hasFilters, notesAt, scopeOf, TRAITS } from '../../rules/rule-set.js';
import type { Rule } from '../../rules/rule.js';
import { Sightings, Words } from '../../rules/words.js';
import { indexOfByte } from '../byte-runs.js';
import { merged, type Picks } from '../context/column-values.js';
import { Surroundings, type TextStart } from '../context/surroundings.js';
import { byteClass, SPACE, TAB } from '../context/syntax.js';
import type { DecodedText } from '../decoding/decoded-text.js';
import { Lines } from '../lines.js';
import type { Matchers } from '../matchers.js';
import { InnerTables } from '../tables/inner-tables.js';
import { standsAlone } from './address-edges.js';
import { CellEnds } from './cell-ends.js';
import { isValid } from './check-digits.js';
import { IN_FIELD, NEEDS_NOTHING, UNSUPPORTED, type ContextTest } from './context-test.js';
import { MatchSubjects } from './match-subjects.js';
import { isOtherNumber } from './number-series.js';
import type { RuleFilter } from './rule-filter.js';
import { entropyOf } from './secret-tests.js';
import type { SharedSearch } from './shared-search.js';

export interface FilteredMatch extends Span {
  /** `DROPPED`, or the bits `REPORTED`, `SUPPRESSED` and `WITNESS`, and those of `foundAs`. */
  verdict: number;
  /** Only where it is a group. */
  secret: Span | undefined;
  /** Where the rule's next search starts. */
  next: number;
  /** Its `field` as part of a hit's JSON, or nothing. */
  field: string;
}

export interface FilterOptions extends Origin {
  readonly inlineAllow: MatchOptions['inlineAllow'];
  readonly namesFields: boolean;
}

/** The run that a decoded text came from. */
interface Outer {
  readonly hitFilter: HitFilter;
  readonly run: Span;
  /** Set if the text is the run without its escapes, so that each match has a place of its own there. */
  readonly unescaped?: DecodedText | undefined;
}

/** What is known about the rule in hand. Matches come rule by rule. */
interface RuleState {
  readonly rule: number;
  readonly filter: RuleFilter | undefined;
  /** Nothing if no match of the rule counts in this input. */
  readonly allowances: readonly Allowance[] | undefined;
  readonly keywords: Sightings | undefined;
  /** The start of the match whose round was judged last, and the end of that round. */
  round: { readonly match: number; readonly end: number } | undefined;
}

const MARKERS = new Words(['gitleaks:allow', 'hitstream:allow'], false);

const isLetter = byteClass(/[A-Za-z]/);

/** A match that starts this close after another follows it directly. */
const GAP_BYTES = 4;

export class HitFilter {
  readonly lines: Lines;
  private markers: Sightings | undefined;
  private subjects: MatchSubjects | undefined;
  private cellEnds: CellEnds | undefined;
  private ruleState: RuleState | undefined;
  /** For the rules that share the search of the one in hand. */
  private sharingStates: Map<number, RuleState> | undefined;
  private knownSurroundings: Surroundings | undefined;

  /** For decoded text, `outer` is the run that it came from, whose keywords, markers and context count too. */
  constructor(
    private readonly matchers: Matchers,
    readonly haystack: Haystack,
    readonly filterOptions: FilterOptions,
    private readonly outer?: Outer,
    private readonly textStart?: TextStart,
  ) {
    this.lines = new Lines(haystack);
  }

  /**
   * A rule that has only a `path` has the empty match at 0. `begin` is where the text began for the rule's search.
   * Throws `Starved` if the match needs later bytes.
   */
  apply(rule: number, start: number, found: number, begin = this.haystack.begin): FilteredMatch {
    const state = this.stateFor(rule);
    const { filter } = state;
    if (filter?.hasRounds) return this.withField(this.judge(state, this.lastRound(state, start, found), found, begin));
    const end = filter && start < found ? filter.endOf(this.haystack, start, found, begin) : found;
    if (end < 0 || filter?.rule.column || filter?.startCheck?.passes(this.surroundings, start) === false) {
      const next = start + this.haystack.charLengthAt(start);
      return { verdict: DROPPED, start, end: next, secret: undefined, next, field: '' };
    }
    const shared = filter?.shared && this.bestSharing(filter.shared, start, end, begin);
    const match = shared ?? this.judge(state, start, end, begin);
    if (!shared && filter?.rule.overlapping && !(match.verdict !== DROPPED && this.isFollowed(state, end, begin)))
      match.next = start + (filter.isBytes ? 1 : this.haystack.charLengthAt(start));
    return start < end ? this.withField(match) : match;
  }

  /** For a rule with `column`: the cells that start in a range, and that its filters keep. */
  *cellsIn(rule: number, range: Span, hasHeader = true): Generator<FilteredMatch> {
    const state = this.stateFor(rule);
    const picks: Picks = (text, start, end) => state.filter!.picks(text, start, end);
    const { columns, inner } = this.surroundings;
    for (const { start, end, name } of merged(hasHeader ? columns.valuesIn(range, picks) : [], inner!.valuesOf(rule))) {
      const match = this.judge(state, start, end, this.haystack.begin);
      if (match.verdict !== DROPPED) yield this.withField(match, name);
    }
  }

  /** For a rule with `column`: whether an inner table has a hit of it at `start`. */
  hasInnerCell(rule: number, start: number): boolean {
    const value = this.surroundings.inner!.valueAt(start, rule);
    if (!value || value.end <= start) return false;
    return this.judge(this.stateFor(rule), start, value.end, this.haystack.begin).verdict !== DROPPED;
  }

  /** Whether the input's name or commit rules out every match, or the rule's hits are cells. */
  dropsAll(rule: number): boolean {
    const { filter, allowances } = this.stateFor(rule);
    return (!allowances && !filter?.shared) || filter?.rule.column === true;
  }

  /** Where the round starts that ends at `end`. They mostly come in order, so it goes on from the last one. */
  private lastRound(state: RuleState, match: number, end: number): number {
    const { round, filter } = state;
    let start = round?.match === match && round.end < end ? round.end : match;
    for (let next; (next = filter!.endOfRound(this.haystack, start, end)) < end;) start = next;
    state.round = { match, end };
    return start;
  }

  private withField(match: FilteredMatch, name?: string): FilteredMatch {
    if (this.filterOptions.namesFields && match.verdict & REPORTED)
      match.field =
        name !== undefined ? this.matchers.fieldNames.jsonFor('', name) : this.fieldJson(match.secret ?? match);
    return match;
  }

  get surroundings(): Surroundings {
    if (this.knownSurroundings) return this.knownSurroundings;
    const { haystack, matchers, textStart } = this;
    const hasTables = matchers.set.tableSign !== undefined;
    const inner = hasTables
      ? new InnerTables(haystack, matchers.columnMeanings, textStart?.first, textStart?.range, this.hasBareRows())
      : undefined;
    return (this.knownSurroundings = new Surroundings(haystack, textStart, inner));
  }

  /** A text that has the start of this one. */
  openHead(): Haystack {
    return this.textStart?.head?.() ?? this.haystack;
  }

  private hasBareRows(): boolean {
    if (!this.textStart?.mayBeRows) return false;
    const head = this.openHead();
    return startsWithRows(
      head.slice(head.begin, Math.max(head.begin, Math.min(head.readableEnd, head.begin + ROWS_START_BYTES))),
    );
  }

  /** `isSupported` says that the words which the rule needs are known to be there. */
  private judge(state: RuleState, start: number, end: number, begin: number, isSupported = false): FilteredMatch {
    const { filter, allowances } = state;
    const match: FilteredMatch = { verdict: DROPPED, start, end, secret: undefined, next: end, field: '' };
    if (!allowances || (filter && start < end && !this.passes(match, filter, allowances, begin))) return match;
    if (filter?.context && start < end) {
      const secret = match.secret ?? match;
      if (!isSupported && !this.hasSupport(filter.context, secret)) return match;
      if (this.isRuledOut(filter.context, secret)) return match;
    }
    const isReported = !filter?.rule.skipReport && this.hasKeyword(state, match);
    match.verdict = (isReported ? REPORTED : DROPPED) | (filter?.isRequired ? WITNESS : DROPPED);
    if (match.verdict !== DROPPED && start < end && this.isMarked(state, match)) {
      match.verdict |= SUPPRESSED;
    }
    return match;
  }

  /** Of the rules that match from `start`, the one that needs no words wins, and then the one whose word is nearest. */
  private bestSharing(shared: SharedSearch, start: number, end: number, begin: number): FilteredMatch | undefined {
    const hasLabel = this.mayHaveLabel(shared.anyLabel, start, end);
    let best: FilteredMatch | undefined;
    let least = UNSUPPORTED;
    for (const rule of hasLabel ? shared.all : shared.unlabelled) {
      const states = (this.sharingStates ??= new Map<number, RuleState>());
      const state = states.get(rule) ?? states.set(rule, this.newState(rule)).get(rule)!;
      const filter = state.filter!;
      // No word is nearer than one in the field's name.
      if (least <= IN_FIELD && filter.context?.needsWords) continue;
      const span = filter.matchIn(this.haystack, start, start + 1);
      if (!span) continue;
      const distance = filter.context ? this.distanceToSupport(filter.context, span) : NEEDS_NOTHING;
      const match = distance < least ? this.judge(state, start, span.end, begin, true) : undefined;
      if (!match?.verdict) continue;
      match.verdict |= foundAs(rule);
      best = match;
      least = distance;
    }
    return best;
  }

  /** A pattern cannot look ahead, so that of a start may take along the first letter of the label after its value. */
  private mayHaveLabel(anyLabel: ContextTest, start: number, end: number): boolean {
    const { haystack } = this;
    if (this.distanceToSupport(anyLabel, { start, end }) < UNSUPPORTED) return true;
    const beginsWord = end - start > 2 && haystack.byteAt(end - 2) === SPACE && isLetter(haystack.byteAt(end - 1));
    return beginsWord && this.distanceToSupport(anyLabel, { start, end: end - 2 }) < UNSUPPORTED;
  }

  /** Two hits side by side on a line account for all their bytes, so no third is sought across the gap. */
  private isFollowed(state: RuleState, end: number, begin: number): boolean {
    const next = state.filter!.matchIn(this.haystack, end, this.haystack.inLineUpTo(end, end + GAP_BYTES));
    return next !== undefined && this.judge(state, next.start, next.end, begin).verdict !== DROPPED;
  }

  /** A match with tabs, such as a card whose groups are cells of their own, stands under the header of its first cell. */
  private hasSupport(context: ContextTest, span: Span): boolean {
    if (this.distanceToSupport(context, span) < UNSUPPORTED) return true;
    const tab = indexOfByte(this.haystack, TAB, span.start, span.end);
    return tab < span.end && this.distanceToSupport(context, { start: span.start, end: tab }) < UNSUPPORTED;
  }

  private distanceToSupport(context: ContextTest, span: Span): number {
    const distance = context.distanceToSupport(this.surroundings, span);
    const { outer } = this;
    return distance === UNSUPPORTED && outer
      ? outer.hitFilter.distanceToSupport(context, placeIn(outer, span))
      : distance;
  }

  /** What looked like an escape may have been the `=` after a key, as in `id=20…`. */
  private isRuledOut(context: ContextTest, span: Span): boolean {
    const { outer, surroundings } = this;
    if (context.rulesOut(surroundings, span)) return true;
    if (!outer?.unescaped || surroundings.fieldOf(span)?.isLoose === false) return false;
    return outer.hitFilter.isRuledOut(context, placeIn(outer, span));
  }

  private fieldJson(span: Span): string {
    const field = this.surroundings.fieldOf(span);
    if (!field) return this.outer?.hitFilter.fieldJson(placeIn(this.outer, span)) ?? '';
    if (field.isGuess && !/\.[ct]sv$/i.test(this.filterOptions.name)) return '';
    const [outerKey, name] = typeof field.name === 'string' ? ['', field.name] : this.surroundings.spelling(field.name);
    return this.matchers.fieldNames.jsonFor(outerKey, name);
  }

  private stateFor(rule: number): RuleState {
    return this.ruleState?.rule === rule ? this.ruleState : (this.ruleState = this.newState(rule));
  }

  private newState(rule: number): RuleState {
    const { set } = this.matchers;
    const { allow, dialect } = scopeOf(set, rule);
    const isPlain = !hasFilters(set, rule) && !allow && !dialect && set.requirements.size === 0;
    const filter = isPlain ? undefined : this.matchers.filter(rule);
    const keywords = filter?.keywords && new Sightings(filter.keywords, this.haystack);
    return {
      rule,
      filter,
      keywords,
      allowances: filter ? filter.allowancesFor(this.filterOptions) : [],
      round: undefined,
    };
  }

  /** Also sets the match and the secret that are reported. */
  private passes(match: FilteredMatch, filter: RuleFilter, allowances: readonly Allowance[], begin: number): boolean {
    const { haystack } = this;
    const slots = filter.groups?.find(haystack, match.start, match.end, begin);
    if (filter.isGitleaks) {
      while (match.start < match.end && haystack.byteAt(match.start) === LINE_FEED) match.start++;
      while (match.start < match.end && haystack.byteAt(match.end - 1) === LINE_FEED) match.end--;
      if (match.start === match.end) return false;
    }
    if (slots || filter.rule.secretGroup) match.secret = secretIn(match, slots ?? [], filter);
    if (filter.hasRounds && !match.secret) return false;
    if (!filter.isOpenEnded || !match.secret) return this.accepts(match, filter, allowances);
    let isAccepted = false;
    // Its start alone may be too short, and all of it may look like a list.
    for (const end of (this.cellEnds ??= new CellEnds(haystack, this.lines, this.openHead())).endsOf(match.secret)) {
      match.secret = { start: match.secret.start, end };
      match.end = Math.max(match.end, end);
      isAccepted ||= this.accepts(match, filter, allowances);
    }
    if (isAccepted) match.secret = this.cellEnds.withoutPrefix(match.secret);
    return isAccepted;
  }

  private accepts(match: FilteredMatch, filter: RuleFilter, allowances: readonly Allowance[]): boolean {
    const { haystack } = this;
    const { minEntropy, validator } = filter.rule;
    const { start, end } = match.secret ?? match;
    if (
      filter.addresses &&
      !(filter.addresses.has(haystack.slice(start, end).toString()) && standsAlone(haystack, start, end))
    )
      return false;
    if (validator && !isValid(validator, haystack, start, end)) return false;
    if (validator === 'payment-card' && isOtherNumber(this.surroundings, start, end)) return false;
    if (minEntropy !== undefined && entropyOf(haystack, start, end, filter.isBytes) <= minEntropy) return false;
    if (allowances.length === 0) return true;
    const subjects = (this.subjects ??= new MatchSubjects(haystack, this.lines, this.filterOptions)).of(
      match,
      filter.rule.id,
    );
    for (const allowance of allowances) if (allowance.excuses(subjects)) return false;
    return true;
  }

  private hasKeyword({ rule, filter, keywords }: RuleState, { start, end }: Span): boolean {
    const { haystack, outer } = this;
    if (!keywords || filter!.keywords!.find(haystack, start, Math.min(end, start + REACH)) >= 0) return true;
    if (keywords.within(Math.max(0, start - REACH), Math.min(end + REACH, haystack.readableEnd))) return true;
    haystack.upTo(end + REACH);
    return outer?.hitFilter.hasKeyword(outer.hitFilter.stateFor(rule), outer.run) ?? false;
  }

  /** A marker is the word of whoever wrote the line. In a log or a table of people, that can be anyone. */
  private isMarked({ rule, filter }: RuleState, span: Span): boolean {
    const { inlineAllow } = this.filterOptions;
    if (inlineAllow !== 'secrets') return inlineAllow && this.hasMarker(span);
    const { set } = this.matchers;
    if (set.traits[rule]! & TRAITS.indicator) return false;
    // Without a filter, reading the rule's notes takes longer than seeking a marker.
    return filter
      ? isOfSecrets(filter.rule) && this.hasMarker(span)
      : this.hasMarker(span) && isOfSecrets(notesAt(set, rule));
  }

  private hasMarker(span: Span): boolean {
    const { start, end } = this.lines.around(span);
    if ((this.markers ??= new Sightings(MARKERS, this.haystack)).within(start, end)) return true;
    return this.outer?.hitFilter.hasMarker(this.outer.run) ?? false;
  }
}

const isOfSecrets = ({ tags, address }: Pick<Rule, 'tags' | 'address'>): boolean =>
  address === undefined && !tags?.includes('pii');

function placeIn({ run, unescaped }: Outer, { start, end }: Span): Span {
  return unescaped ? { start: unescaped.toEncoded(start, false), end: unescaped.toEncoded(end, true) } : run;
}

function secretIn(match: Span, slots: readonly (number | undefined)[], filter: RuleFilter): Span | undefined {
  // A group can take in line feeds that the match has been stripped of.
  const within = (offset: number): number => Math.min(Math.max(offset, match.start), match.end);
  const spanOf = (group: number): Span | undefined => {
    const start = slots[2 * group];
    const end = slots[2 * group + 1];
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
