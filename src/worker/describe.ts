/** Writes a piece's matches into a hit table, with their verdicts, positions and what may be said of their text. */
import { KiB, MiB } from '../base/limits.js';
import {
  DECODED,
  DROPPED,
  END_LINES,
  HAS_SECRET,
  HAS_SECRET_TEXT,
  HIT_START,
  IN_LAYER,
  LINES,
  REPORTED,
  reportedRule,
  SECRET_START,
  SECRET_TEXT_CUT,
} from '../protocol/hit-table.js';
import type { Hit, Span } from '../protocol/hit.js';
import { hasLayers, type MatchOptions } from '../protocol/piece.js';
import type { Encoding } from '../protocol/signatures.js';
import type { Haystack } from '../regex/haystack.js';
import { stringAt } from '../rules/packed-strings.js';
import { scopeOf, type RuleSet } from '../rules/rule-set.js';
import type { GivingWay } from './decoding/giving-way.js';
import type { LayerHit } from './decoding/rivals.js';
import type { FilteredMatch, HitFilter } from './filters/hit-filter.js';
import { secretKindOf } from './guessable.js';
import { label, Labeller } from './label.js';
import type { MatchSink } from './match-sink.js';
import type { Reading } from './reading.js';
import { firstReplaced, setReplaced, setToken, withinReach } from './replaced.js';
import type { HitTableBuilder } from './table-builder.js';

const MAX_SECRET_TEXT = 64 * KiB;
const MAX_LABELLERS = 64;
/** All hits of a run have the same lines, and a run cannot be cut, so copies for all would fill its table. */
const MAX_REVEALED_PER_RUN = 2 * MiB;

/** The lines and columns to a span's start, and to its end. */
type Distances = readonly [number, number, number, number];

export class HitWriter implements MatchSink {
  /** By reported rule. The rules that share a search take turns. */
  private readonly labellers = new Map<number, Labeller>();
  /** Where the last run was, since finding the end of a long one again for each of its hits would be quadratic. */
  private located: { run: Span; distances: Distances; revealedLength: number } | undefined;

  constructor(
    readonly table: HitTableBuilder,
    private readonly set: RuleSet,
    private readonly reading: Reading,
    readonly hitFilter: HitFilter,
    private readonly options: MatchOptions,
    private readonly givingWay?: GivingWay,
  ) {}

  get isFull(): boolean {
    return this.table.isFull;
  }

  add(rule: number, start: number, end: number): number {
    const { reading } = this;
    const match = this.hitFilter.apply(rule, start, end, reading.beginFor(rule));
    if (this.givingWay?.test(rule, match) && hasLayers(this.set, rule, this.options)) match.verdict = DROPPED;
    return this.write(rule, start, match);
  }

  /** For a rule with `column`. */
  addCells(rule: number, cells: Iterable<FilteredMatch>): void {
    for (const match of cells) {
      if (this.isFull) return;
      this.write(rule, match.start, match);
    }
  }

  private write(rule: number, start: number, match: FilteredMatch): number {
    const { reading } = this;
    const inputEnd = reading.toInput(match.next, true);
    const key = rule + reading.keyOffset;
    if (this.isDescribed(match)) {
      const secret = match.secret && this.inInput(match.secret);
      const hit = reading.keyOffset === 0 ? match : this.inInput(match);
      const distances = this.distancesTo(match);
      const json = this.revealed(match, reading.haystack, match) + match.field;
      const flags = match.verdict | (secret ? HAS_SECRET : 0);
      this.addDescribed(rule, reading.toInput(start, false), inputEnd, flags, json, match, reading.haystack);
      this.place(hit, distances, secret);
      if (this.options.redacts) {
        const { start: from, end: to } = match.secret ?? match;
        const first = from === start && from < to ? firstReplaced(this.set, rule, reading.haystack, from) : from;
        this.setReplaced(this.inInput({ start: first, end: to }), undefined, match, reading.haystack);
      }
    } else {
      this.table.addRow(key, reading.toInput(start, false), inputEnd, match.verdict);
    }
    return reading.fromInput(inputEnd);
  }

  ignores(rule: number): boolean {
    return this.hitFilter.dropsAll(rule);
  }

  /** For a rule that has only a `path`, or whose `digest` the input has. */
  addPathHit(rule: number): void {
    if (this.hitFilter.apply(rule, 0, 0).verdict !== DROPPED) this.add(rule, 0, 0);
  }

  /** For a hit in a layer of the piece's own text. */
  addDecoded(found: LayerHit): void {
    const { rule, match, layers, haystack, decoded, isExact } = found;
    const hit = this.inInput(found);
    const flags = match.verdict | IN_LAYER | (isExact ? 0 : DECODED);
    if (!this.options.describes) {
      this.table.addRow(rule + this.reading.keyOffset, hit.start, hit.end, flags);
      return;
    }
    // A match can reach into the text around the run.
    const offsetOf = (at: number): number => Math.min(Math.max(at, decoded.start), decoded.end) - decoded.start;
    const inRun = ({ start, end }: Span): Span => ({ start: offsetOf(start), end: offsetOf(end) });
    if (this.located?.run.start !== found.start || this.located.run.end !== found.end)
      this.located = { run: found, distances: this.distancesTo(found), revealedLength: 0 };
    const revealed = this.revealed(
      match,
      haystack,
      this.located.revealedLength < MAX_REVEALED_PER_RUN ? found : undefined,
    );
    this.located.revealedLength += revealed.length;
    // All hits of a run have its span, so only their places within it tell which of them overlap.
    const secret = isExact ? match.secret && this.inInput(found.secret!) : inRun(match.secret ?? match);
    const json = `${revealed}${match.field},"decoded":${JSON.stringify({ layers, ...inRun(match) })}`;
    this.addDescribed(
      rule,
      hit.start,
      hit.end,
      flags | (match.secret ? HAS_SECRET : 0),
      json,
      match,
      haystack,
      isExact ? 0 : offsetOf(match.start),
    );
    this.place(hit, this.located.distances, secret);
    if (!this.options.redacts) return;
    const replaced = withinReach(found.replaced, found.start, this.reading.haystack);
    this.setReplaced(this.inInput(replaced), found.wide, match, haystack);
  }

  private setReplaced(span: Span, wide: Encoding | undefined, match: FilteredMatch, haystack: Haystack): void {
    const { tokenKey } = this.options.redacts!;
    setReplaced(this.table, span, wide);
    if (tokenKey !== undefined) setToken(this.table, tokenKey, haystack, match.secret ?? match);
  }

  private isDescribed({ verdict }: FilteredMatch): boolean {
    return this.options.describes && verdict !== DROPPED && !this.table.isFull;
  }

  private addDescribed(
    rule: number,
    start: number,
    end: number,
    flags: number,
    json: string,
    match: FilteredMatch,
    haystack: Haystack,
    offsetInRun = 0,
  ): void {
    const span = match.secret ?? match;
    const labelLength = this.options.labels
      ? this.labellerFor(reportedRule(flags, rule)).write(haystack, span, offsetInRun)
      : 0;
    const { secretBytes } = this.options;
    if (secretBytes > 0 && span.start < span.end) {
      const text = haystack.slice(span.start, Math.min(span.end, span.start + secretBytes)).toString();
      json += `,"secretText":${JSON.stringify(text)}`;
    }
    let secret: Uint8Array | undefined;
    if (match.start < match.end && scopeOf(this.set, rule).dialect === 'gitleaks') {
      secret = haystack.slice(span.start, Math.min(span.end, span.start + MAX_SECRET_TEXT));
      flags |= HAS_SECRET_TEXT | (span.end - span.start > MAX_SECRET_TEXT ? SECRET_TEXT_CUT : 0);
    }
    this.table.addRow(rule + this.reading.keyOffset, start, end, flags);
    this.table.setText(label, labelLength, json, secret);
  }

  private place(hit: Span, distances: Distances, secret: Span | undefined): void {
    const { table } = this;
    table.setPair(HIT_START, hit.start, hit.end);
    table.setPair(LINES, distances[0], distances[1]);
    table.setPair(END_LINES, distances[2], distances[3]);
    if (secret) table.setPair(SECRET_START, secret.start, secret.end);
  }

  private distancesTo({ start, end }: Span): Distances {
    const { lines, columns } = this.reading.distanceTo(start);
    const toEnd = this.reading.distanceTo(end);
    return [lines, columns, toEnd.lines, toEnd.columns];
  }

  private inInput({ start, end }: Span): Span {
    return { start: this.reading.toInput(start, false), end: this.reading.toInput(end, true) };
  }

  /** The JSON of the fields that `reveal` adds. `place` is where the hit is in the piece's own text, if its lines are wanted. */
  private revealed(match: FilteredMatch, haystack: Haystack, place: Span | undefined): string {
    const { revealBytes, context } = this.options;
    if (revealBytes === 0 || !(match.verdict & REPORTED)) return '';
    const { start, end } = match;
    const revealed: Partial<Hit> = {
      text: haystack.slice(start, Math.min(end, start + revealBytes)).toString(),
      ...(end - start > revealBytes && { textTruncated: true }),
      ...(start < end && place && this.hitFilter.lines.excerpt(place, context)),
    };
    return `,${JSON.stringify(revealed).slice(1, -1)}`;
  }

  private labellerFor(rule: number): Labeller {
    const { labellers, set } = this;
    let labeller = labellers.get(rule);
    if (labeller) return labeller;
    if (labellers.size === MAX_LABELLERS) labellers.clear();
    labeller = new Labeller(
      stringAt(set.ids, rule),
      this.hitFilter.filterOptions.name,
      secretKindOf(set, rule),
      this.options,
    );
    labellers.set(rule, labeller);
    return labeller;
  }
}
