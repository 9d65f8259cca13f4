/** Writes a piece's matches into a hit table, with their verdicts, positions and what may be said of their text. */
import { KiB } from '../base/limits.js';
import type { Layer } from '../protocol/decodings.js';
import { DROPPED, REPORTED, type Extras, type HitTableBuilder } from '../protocol/hit-table.js';
import type { Span } from '../protocol/hit.js';
import type { MatchOptions } from '../protocol/piece.js';
import type { Haystack } from '../regex/haystack.js';
import { stringAt } from '../rules/packed-strings.js';
import { scopeOf, type RuleSet } from '../rules/rule-set.js';
import type { FilteredMatch, HitFilter } from './filters/hit-filter.js';
import { Labeller } from './label.js';
import type { Reading } from './reading.js';

/** Takes the matches that resolving finds. */
export interface MatchSink {
  readonly isFull: boolean;
  /** Returns where the rule's next search starts. */
  add(rule: number, start: number, end: number): number;
}

/** The run in the input that a match was decoded from, and the decoded bytes' place in the text that it matched in. */
export interface Encoded {
  readonly run: Span;
  readonly layers: Layer[];
  readonly haystack: Haystack;
  readonly decoded: Span;
}

const NO_DISTANCES = [0, 0, 0, 0];
const MAX_SECRET_TEXT = 64 * KiB;

export class HitWriter implements MatchSink {
  private labels: { rule: number; labeller: Labeller } | undefined;
  /** Where the last run was, since finding the end of a long one again for each of its hits would be quadratic. */
  private located: { run: Span; distances: number[] } | undefined;

  constructor(
    readonly table: HitTableBuilder,
    private readonly set: RuleSet,
    private readonly reading: Reading,
    readonly hitFilter: HitFilter,
    private readonly options: MatchOptions,
  ) {}

  get isFull(): boolean {
    return this.table.isFull;
  }

  add(rule: number, start: number, end: number): number {
    const { reading } = this;
    const match = this.hitFilter.apply(rule, start, end, reading.beginFor(rule));
    const inputEnd = reading.toInput(end, true);
    if (this.addRow(rule, reading.toInput(start, false), inputEnd, match.verdict)) {
      const extras = this.extrasOf(rule, match, reading.haystack, match);
      if (match.secret) extras.secret = this.inInput(match.secret);
      if (match.start !== start || match.end !== end) Object.assign(extras, this.inInput(match));
      this.describe(rule, this.distancesTo(match), match, reading.haystack, extras);
    }
    return reading.fromInput(inputEnd);
  }

  /** For a rule that has only a `path`. */
  addPathHit(rule: number): void {
    if (this.hitFilter.apply(rule, 0, 0).verdict !== DROPPED) this.add(rule, 0, 0);
  }

  /** `plainSecret` is where the secret stands in the piece's own text, if it needed no decoding. */
  addDecoded(
    rule: number,
    match: FilteredMatch,
    { run, layers, haystack, decoded }: Encoded,
    plainSecret?: Span,
  ): void {
    const { start, end } = this.inInput(run);
    if (!this.addRow(rule, start, end, match.verdict)) return;
    // A match can reach into the text around the run.
    const offsetOf = (at: number): number => Math.min(Math.max(at, decoded.start), decoded.end) - decoded.start;
    const extras = this.extrasOf(rule, match, haystack, run);
    if (match.secret) extras.secret = { start: offsetOf(match.secret.start), end: offsetOf(match.secret.end) };
    extras.decoded = { layers, start: offsetOf(match.start), end: offsetOf(match.end) };
    if (plainSecret) extras.plainSecret = this.inInput(plainSecret);
    if (this.located?.run !== run) this.located = { run, distances: this.distancesTo(run) };
    this.describe(rule, this.located.distances, match, haystack, extras);
  }

  /** Returns whether the row is to be described. */
  private addRow(rule: number, start: number, end: number, verdict: number): boolean {
    const { table } = this;
    table.addRow(rule + this.reading.keyOffset, start, end, verdict);
    if (!this.options.describes || table.isFull) return false;
    if (verdict === DROPPED) table.describeRow(NO_DISTANCES, '', '');
    return verdict !== DROPPED;
  }

  private describe(rule: number, distances: number[], match: FilteredMatch, haystack: Haystack, extras: Extras): void {
    const label = this.labellerFor(rule).label(haystack, match.secret ?? match);
    this.table.describeRow(distances, label, isEmpty(extras) ? '' : JSON.stringify(extras));
  }

  private distancesTo({ start, end }: Span): number[] {
    const { lines, columns } = this.reading.distanceTo(start);
    const toEnd = this.reading.distanceTo(end);
    return [lines, columns, toEnd.lines, toEnd.columns];
  }

  private inInput({ start, end }: Span): Span {
    return { start: this.reading.toInput(start, false), end: this.reading.toInput(end, true) };
  }

  /** `place` is where the hit is in the piece's own text. */
  private extrasOf(rule: number, match: FilteredMatch, haystack: Haystack, place: Span): Extras {
    const { revealBytes, context } = this.options;
    const extras: Extras = {};
    if (match.start < match.end && scopeOf(this.set, rule).dialect === 'gitleaks') {
      const { start, end } = match.secret ?? match;
      extras.secretText = haystack.slice(start, Math.min(end, start + MAX_SECRET_TEXT)).toString('latin1');
      if (end - start > MAX_SECRET_TEXT) extras.isSecretCut = true;
    }
    if (revealBytes === 0 || !(match.verdict & REPORTED)) return extras;
    const { start, end } = match;
    extras.text = haystack.slice(start, Math.min(end, start + revealBytes)).toString();
    if (end - start > revealBytes) extras.textTruncated = true;
    return start < end ? Object.assign(extras, this.hitFilter.lines.excerpt(place, context)) : extras;
  }

  private labellerFor(rule: number): Labeller {
    if (this.labels?.rule !== rule) {
      const labeller = new Labeller(
        stringAt(this.set.ids, rule),
        this.hitFilter.filterOptions.name,
        this.options.fingerprintKey,
      );
      this.labels = { rule, labeller };
    }
    return this.labels.labeller;
  }
}

/** Every other field comes with one of these. */
function isEmpty({ start, secret, decoded, secretText, text }: Extras): boolean {
  return (start ?? secret ?? decoded ?? secretText ?? text) === undefined;
}
