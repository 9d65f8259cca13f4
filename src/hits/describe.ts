/** Writes a piece's matches into a hit table, with their verdicts, positions and what may be said of their text. */
import type { Layer } from '../inputs/decodings.js';
import { KiB } from '../limits.js';
import type { Haystack } from '../regex/haystack.js';
import { stringAt } from '../rules/packed-strings.js';
import { scopeOf, type RuleSet } from '../rules/rule-set.js';
import type { Judge, Ruling } from './filters/judge.js';
import type { Extras } from './findings.js';
import { DROPPED, REPORTED, type HitTableBuilder } from './hit-table.js';
import type { Span } from './hit.js';
import type { Reading } from './reading.js';
import { Labeller } from './secret.js';

/** What a scan's options mean for each match. */
export interface MatchOptions {
  /** Without it, hits are only spans and verdicts. */
  readonly describes: boolean;
  /** How many bytes of a match to reveal; 0 for none. */
  readonly revealBytes: number;
  readonly context: number;
  readonly fingerprintKey: string | undefined;
  readonly inlineAllow: boolean;
  readonly commit: string | undefined;
  readonly layers: readonly Layer[];
}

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
    readonly judge: Judge,
    private readonly options: MatchOptions,
  ) {}

  get isFull(): boolean {
    return this.table.isFull;
  }

  add(rule: number, start: number, end: number): number {
    const { reading } = this;
    const ruling = this.judge.rule(rule, start, end, reading.beginFor(rule));
    const inputEnd = reading.toInput(end, true);
    if (this.addRow(rule, reading.toInput(start, false), inputEnd, ruling.verdict)) {
      const extras = this.extrasOf(rule, ruling, reading.haystack, ruling);
      if (ruling.secret) extras.secret = this.inInput(ruling.secret);
      if (ruling.start !== start || ruling.end !== end) Object.assign(extras, this.inInput(ruling));
      this.describe(rule, this.distancesTo(ruling), ruling, reading.haystack, extras);
    }
    return reading.fromInput(inputEnd);
  }

  /** For a rule that has only a `path`. */
  addPathHit(rule: number): void {
    if (this.judge.rule(rule, 0, 0).verdict !== DROPPED) this.add(rule, 0, 0);
  }

  /** `plainSecret` is where the secret stands in the piece's own text, if it needed no decoding. */
  addDecoded(rule: number, ruling: Ruling, { run, layers, haystack, decoded }: Encoded, plainSecret?: Span): void {
    const { start, end } = this.inInput(run);
    if (!this.addRow(rule, start, end, ruling.verdict)) return;
    // A match can reach into the text around the run.
    const offsetOf = (at: number): number => Math.min(Math.max(at, decoded.start), decoded.end) - decoded.start;
    const extras = this.extrasOf(rule, ruling, haystack, run);
    if (ruling.secret) extras.secret = { start: offsetOf(ruling.secret.start), end: offsetOf(ruling.secret.end) };
    extras.decoded = { layers, start: offsetOf(ruling.start), end: offsetOf(ruling.end) };
    if (plainSecret) extras.plainSecret = this.inInput(plainSecret);
    if (this.located?.run !== run) this.located = { run, distances: this.distancesTo(run) };
    this.describe(rule, this.located.distances, ruling, haystack, extras);
  }

  /** Returns whether the row is to be described. */
  private addRow(rule: number, start: number, end: number, verdict: number): boolean {
    const { table } = this;
    table.addRow(rule + this.reading.keyOffset, start, end, verdict);
    if (!this.options.describes || table.isFull) return false;
    if (verdict === DROPPED) table.describeRow(NO_DISTANCES, '', '');
    return verdict !== DROPPED;
  }

  private describe(rule: number, distances: number[], ruling: Ruling, haystack: Haystack, extras: Extras): void {
    const label = this.labellerFor(rule).label(haystack, ruling.secret ?? ruling);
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
  private extrasOf(rule: number, ruling: Ruling, haystack: Haystack, place: Span): Extras {
    const { revealBytes, context } = this.options;
    const extras: Extras = {};
    if (ruling.start < ruling.end && scopeOf(this.set, rule).dialect === 'gitleaks') {
      const { start, end } = ruling.secret ?? ruling;
      extras.secretText = haystack.slice(start, Math.min(end, start + MAX_SECRET_TEXT)).toString('latin1');
      if (end - start > MAX_SECRET_TEXT) extras.isSecretCut = true;
    }
    if (revealBytes === 0 || !(ruling.verdict & REPORTED)) return extras;
    const { start, end } = ruling;
    extras.text = haystack.slice(start, Math.min(end, start + revealBytes)).toString();
    if (end - start > revealBytes) extras.textTruncated = true;
    return start < end ? Object.assign(extras, this.judge.lines.excerpt(place, context)) : extras;
  }

  private labellerFor(rule: number): Labeller {
    if (this.labels?.rule !== rule) {
      const labeller = new Labeller(stringAt(this.set.ids, rule), this.judge.hearing.name, this.options.fingerprintKey);
      this.labels = { rule, labeller };
    }
    return this.labels.labeller;
  }
}

/** Every other field comes with one of these. */
function isEmpty({ start, secret, decoded, secretText, text }: Extras): boolean {
  return (start ?? secret ?? decoded ?? secretText ?? text) === undefined;
}
