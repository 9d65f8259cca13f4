/**
 * Finds the hits inside a piece's encoded runs, and inside the runs and containers that those hold. A piece owns the
 * hits that start in it.
 */
import { KiB, MiB } from '../../base/limits.js';
import { EDGE_BYTES } from '../../formats/tail.js';
import type { Container } from '../../protocol/decodings.js';
import { DROPPED } from '../../protocol/hit-table.js';
import type { Span } from '../../protocol/hit.js';
import { hasLayers, KEPT_HEAD_BYTES, type MatchOptions, type RunSkip } from '../../protocol/piece.js';
import { Haystack, LINE_FEED } from '../../regex/haystack.js';
import type { DigitLayer } from '../../rules/encodings.js';
import { openEndOf } from '../../rules/fallbacks.js';
import { ruleAt, scopeOf } from '../../rules/rule-set.js';
import type { Rule } from '../../rules/rule.js';
import { SPELLINGS } from '../../rules/spellings.js';
import { decodesInPlace, onlySigns } from '../../rules/with-signs.js';
import type { TextStart } from '../context/surroundings.js';
import type { HitWriter } from '../describe.js';
import { HitFilter } from '../filters/hit-filter.js';
import type { HostSearcher } from '../host-search.js';
import { CELL_BYTES, cellAt, OVERLAP } from './cells.js';
import { utf16Codec, WIDE } from './codecs.js';
import { containerAt, isOnlySchema, MEMBER_COST, membersOf, membersOfTar, otherFormatOf } from './containers.js';
import { DecodedText } from './decoded-text.js';
import { MAX_ESCAPE_BYTES, QUOTED_PRINTABLE, RETURN, TEXT_ESCAPES } from './escapes.js';
import { GivingWay } from './giving-way.js';
import { inItsPlace, MAX_IN_PLACE_BYTES } from './in-place.js';
import { keepsSpans, keepsText, PASSES, PROBES, showsTables, type Pass } from './passes.js';
import { EVERYWHERE, signedPlaces, withKeyedSigns, type Anchored, type Places } from './places.js';
import { hitOf, mayDisplace, Rivals, Spans, type LayerHit } from './rivals.js';
import { hasSign, promisingAmong, type Promising } from './run-screen.js';
import { isEscapeAt, MIN_BINARY_DIGITS, type EncodedRun } from './runs.js';
import { gatherClues, stringsAround } from './tables.js';
import { byteOrderOf, hasForeignChar, holdsWide, isLaterCell, likelihoodOf } from './wide.js';

/** As in gitleaks. Each level can double the work, since a text may have escapes of several kinds. */
const MAX_DEPTH = 5;
const MAX_CONTAINER_DEPTH = 4;
/** A run cannot be cut, so all of its matches are in memory at once. */
export const MAX_MATCHES_PER_RUN = 250_000;
const MAX_TEXT_PER_RUN = 80 * MiB;
const MAX_UNPACKED_PER_RUN = 64 * MiB;
/** Of the run's length. It bounds the time that a text full of small bombs can take. */
const MAX_UNPACK_RATIO = 256;
/** How far around a run the plain matches are sought that its own may repeat. */
const RIVAL_REACH = 256;
/** A shorter text is read whole in less time than the kernels take to start. */
const MIN_SIGNED_BYTES = 256;
const SIGNED_PIECE_BYTES = MiB;

/** A text, and the way to it from the piece. */
interface Frame {
  readonly hitFilter: HitFilter;
  readonly depth: number;
  readonly containerDepth: number;
  readonly passes: readonly Pass[];
  /** Set if the last layer leaves most of its text as it was. It tells whether a span holds or touches an escape. */
  readonly isEscaped?: ((span: Span) => boolean) | undefined;
  /** Set if the text overlaps others. It tells whether a hit that starts at an offset is this one's. */
  readonly owns?: ((at: number) => boolean) | undefined;
}

type Take = (found: LayerHit) => void;
/** Its span is that of the secret. */
type Reading = Span & Pick<LayerHit, 'rule' | 'match' | 'wide' | 'likelihood'>;

export class LayerSearch {
  /** Why some text or hits were left out, for the first run that this happened in. */
  skip: RunSkip | undefined;
  skipAt = Infinity;
  /** What is left for the outermost run in hand, which begins at `start`. */
  private room = { start: 0, matches: 0, textEnd: 0, bytes: 0, skip: (reason: RunSkip) => this.leaveOut(reason) };
  /** Within digits, UTF-16 is undone whether or not `wide` was asked for. */
  private readonly passesInDigits: readonly Pass[];
  /** Unpacking a rule parses its filters, which is too slow for each hit. */
  private rules: Map<number, Rule> | undefined;
  /** By text and cell: the wide secrets that have characters beyond ASCII. */
  private foreignSecrets: WeakMap<HitFilter, Map<number, Spans<Reading>>> | undefined;

  constructor(
    private readonly host: HostSearcher,
    private readonly writer: HitWriter,
    private readonly options: MatchOptions,
  ) {
    const { spellings } = host.matchers.set;
    this.passesInDigits = PASSES.filter(
      ({ layer, spelling }) =>
        (layer === 'wide' || options.layers.includes(layer)) && (!spelling || spellings.includes(spelling)),
    );
  }

  /** Without `signed`, the kernels have not been over the text. */
  searchPiece({ start, end }: Span, signed: Anchored | undefined): void {
    const { writer, host } = this;
    const { set } = host.matchers;
    const { hitFilter } = writer;
    const passes = this.passesInDigits.filter(({ layer }) => this.options.layers.includes(layer));
    const frame = { hitFilter, depth: 0, containerDepth: 0, passes };
    const take: Take = (found) => {
      const { ownedAt = found.start } = found;
      if (ownedAt >= start && ownedAt < end) writer.addDecoded(found);
    };
    if (signed && set.findsSigns) this.searchAt(frame, start, end, signedPlaces(set, hitFilter.haystack, signed), take);
    else this.search(frame, start, end, take);
  }

  /** `signed` is what the kernels have found in all of the range, if they have been over it. */
  private search(frame: Frame, start: number, end: number, take: Take, passes = frame.passes, signed?: Anchored): void {
    const { host } = this;
    const { set } = host.matchers;
    const { haystack } = frame.hitFilter;
    // Deeper digits hide all their text, so they are still sought, to be reported.
    if (frame.depth >= MAX_DEPTH) passes = passes.filter(({ kind }) => kind === 'digits');
    if (passes.length === 0) return;
    if (!set.findsSigns || end - start < MIN_SIGNED_BYTES) {
      this.searchAt(frame, start, end, EVERYWHERE, take, passes);
      return;
    }
    for (let from = start; from < end; from += SIGNED_PIECE_BYTES) {
      const to = Math.min(end, from + SIGNED_PIECE_BYTES);
      const places = signedPlaces(
        set,
        haystack,
        signed ?? withKeyedSigns(set, haystack, host.prepare(haystack, from, to, false, Infinity, onlySigns(set))),
      );
      const isOwn = ({ start: first, ownedAt = first }: LayerHit): boolean =>
        (from === start || ownedAt >= from) && (to === end || ownedAt < to);
      this.searchAt(frame, from, to, places, (found) => isOwn(found) && take(found), passes);
    }
  }

  private searchAt(frame: Frame, start: number, end: number, places: Places, take: Take, passes = frame.passes): void {
    const { host, writer, room } = this;
    const { hitFilter } = frame;
    const { haystack } = hitFilter;
    const isOutermost = frame.depth === 0 && passes === frame.passes;
    for (const pass of passes) {
      const next = places(pass.signed);
      if (!next) continue;
      const runs = pass.runsIn(
        haystack,
        Math.max(start, haystack.begin),
        end,
        next,
        host.matchers.set.findsSigns === true,
      );
      for (const promising of promisingAmong(runs, pass, hitFilter, host)) {
        const { run } = promising;
        if (writer.isFull) return;
        if (isOutermost) {
          room.start = run.start;
          room.matches = MAX_MATCHES_PER_RUN;
          room.textEnd = writer.table.byteLength + MAX_TEXT_PER_RUN;
          // The first member is free, or a short id that begins as zlib does would pass for a bomb.
          room.bytes = Math.min(MAX_UNPACKED_PER_RUN, MEMBER_COST + MAX_UNPACK_RATIO * (run.end - run.start));
        }
        if (this.belongsTo(frame, pass, run)) this.searchRun(frame, pass, promising, take);
      }
    }
  }

  /** Digits next to a percent escape are decoded after it, and all others before, so that none is decoded twice. */
  private belongsTo(
    { hitFilter: { haystack }, depth, isEscaped, owns }: Frame,
    { kind }: Pass,
    run: EncodedRun,
  ): boolean {
    const { start, end } = run;
    // Digits that only touch an escaped CR at the end of their line have been read with the lines around them.
    const endsLine =
      isEscaped && kind === 'digits' && end + 1 === haystack.readableEnd && haystack.byteAt(end) === RETURN;
    if (isEscaped?.(endsLine ? { start, end: end - 1 } : run) === false || (!run.own && owns?.(start) === false))
      return false;
    const mayWait = kind === 'digits' && this.options.layers.includes('percent') && depth + 1 < MAX_DEPTH;
    // A run that is wrapped does not lie within one percent-encoded word.
    const isOneWord = (): boolean => end - start <= MAX_IN_PLACE_BYTES && !haystack.slice(start, end).includes('\n');
    return !(mayWait && (isEscapeAt(haystack, start - 1) || isEscapeAt(haystack, end)) && isOneWord());
  }

  private searchRun(outer: Frame, pass: Pass, { run, mayMatch, signs }: Promising, takeOuter: Take): void {
    const { set } = this.host.matchers;
    const outerText = outer.hitFilter.haystack;
    const text = new DecodedText(outerText, { ...run, isFinal: true }, pass.codec);
    const { length, haystack } = text;
    const isDigits = pass.kind === 'digits';
    if (isDigits && set.findsSigns && !hasSign(run, pass.layer as DigitLayer, haystack)) return;
    if (outer.depth >= MAX_DEPTH) {
      if (!isAllThrees(haystack.slice(0, length))) this.leaveOut('deep');
      return;
    }
    // A match can reach into the text around the run.
    const toOuter = (at: number, roundUp: boolean): number =>
      at < 0 ? run.start + at : at > length ? run.end + at - length : text.toEncoded(at, roundUp);
    const inOuter = ({ start, end }: Span): Span => ({ start: toOuter(start, false), end: toOuter(end, true) });
    const isEscaped = ({ start, end }: Span): boolean => {
      const [from, to] = [Math.max(0, start - 1), Math.min(length, end + 1)];
      const first = from === 0 ? run.start : text.toEncoded(from, false);
      return (to === length ? run.end : text.toEncoded(to, true)) - first !== to - from;
    };
    const { own } = run;
    const owns = (at: number): boolean => !own || (toOuter(at, false) >= own.start && toOuter(at, false) < own.end);
    const textStart = pass.kind === 'wide' && isLaterCell(run) ? wideStart(outer.hitFilter) : undefined;
    const frame: Frame = {
      hitFilter: this.filterFor(haystack, outer, run, keepsText(pass) ? text : undefined, textStart),
      depth: outer.depth + 1,
      containerDepth: outer.containerDepth,
      passes: isDigits ? this.passesInDigits : pass.spelling ? [] : outer.passes,
      isEscaped: keepsText(pass) ? isEscaped : undefined,
      owns,
    };
    const wide = pass.codec === WIDE ? byteOrderOf(outerText, run) : pass.encoding;
    let rivals: Rivals | undefined;
    const take: Take = (inner) => {
      // A cell depends on the escapes of its whole table.
      const isCell = set.columnRules.includes(inner.rule);
      if (inner.layers.length > 0 && !isCell && frame.isEscaped?.(inner) === false) return;
      if (pass.spelling && !SPELLINGS[pass.spelling].isFor(this.ruleOf(inner.rule))) return;
      // One wide character is no different from a plain one.
      if (pass.kind === 'wide' && inner.end - inner.start === 1) return;
      const { start, end } = keepsSpans(pass) ? inOuter(inner) : run;
      const ownedAt = inner.ownedAt !== undefined && keepsSpans(pass) ? toOuter(inner.ownedAt, false) : undefined;
      if (own && ((ownedAt ?? start) < own.start || (ownedAt ?? start) >= own.end)) return;
      const secret = isDigits || !inner.secret ? undefined : inOuter(inner.secret);
      const isExact = inner.isExact && keepsSpans(pass);
      const { replaced: part } = inner;
      const replaced = isDigits
        ? { start: run.start + Math.min(0, part.start), end: run.end + Math.max(0, part.end - length) }
        : part === inner.secret
          ? secret!
          : inOuter(part);
      const isForeign = pass.encoding && isExact && hasForeignChar(outerText, run, replaced, pass.encoding);
      const likelihood = !isForeign ? undefined : pass.isOdd ? likelihoodOf(outerText, { start, end }, wide!) : 0;
      if ((pass.isProbe || pass.isOdd) && likelihood === undefined) return;
      const layers = [pass.layer, ...inner.layers];
      const found = { ...inner, start, end, secret, replaced, wide, likelihood, isExact, ownedAt, layers };
      if (isCell && isExact && outer.hitFilter.hasInnerCell(inner.rule, start)) return;
      if (pass.kind === 'wide' && !pass.isProbe && this.hasBetterReading(outer, found, pass)) return;
      const kept = isDigits || isForeign ? found : (rivals ??= this.rivalsOf(outer, pass, run)).whatStays(found);
      if (kept) takeOuter(kept);
    };

    const isGitleaks = (rule: number): boolean => scopeOf(set, rule).dialect === 'gitleaks';
    const inPlace =
      mayMatch && decodesInPlace(set) && !keepsSpans(pass) && length <= MAX_IN_PLACE_BYTES
        ? inItsPlace(haystack.slice(0, length), run, outer.hitFilter)
        : undefined;
    const clues: number[] = [];
    if (inPlace) {
      const hitFilter = this.filterFor(Haystack.ofBytes(inPlace.bytes), outer, run);
      // A few hex digits within a secret, as in a UUID, decode to text by chance.
      const isShortHex = pass.layer === 'hex' && run.end - run.start < MIN_BINARY_DIGITS;
      const isWithin = ({ secret }: LayerHit): boolean => secret!.start >= 0 && secret!.end <= length;
      this.match(
        { ...frame, hitFilter },
        inPlace.decoded,
        clues,
        isShortHex ? (hit) => isWithin(hit) && take(hit) : take,
        isGitleaks,
      );
    }
    const anchored =
      mayMatch && (!inPlace || set.scopes.some(({ dialect }) => !dialect))
        ? this.match(frame, { start: 0, end: length }, clues, take, (rule) => !inPlace || !isGitleaks(rule))
        : undefined;
    if (pass.codec === TEXT_ESCAPES) {
      if (clues.length > 0) this.matchCellsInStrings(outer, run, text, clues, takeOuter);
    } else if (
      showsTables(pass) &&
      (clues.length > 0 || textStart || (inPlace && haystack.slice(0, length).includes(LINE_FEED)))
    ) {
      // In its place, a header can look like a line of code, and is then no clue.
      this.matchCells(frame.hitFilter, take);
    }
    this.search(frame, 0, length, take, signs && frame.passes.filter(({ signed }) => signs.includes(signed)), anchored);
    if (!isDigits) return;
    const head = haystack.slice(0, Math.min(length, EDGE_BYTES));
    if (!containerAt(head, 0, head.length) && !otherFormatOf(head)) return;
    if (length > MAX_UNPACKED_PER_RUN) this.leaveOut('bomb');
    else this.open(frame, Buffer.from(haystack.slice(0, length)), take, this.endsAtEscape(outer, run));
  }

  /** Such digits may go on after it, and are then seen again, whole, in their decoded line. */
  private endsAtEscape({ hitFilter: { haystack }, depth }: Frame, { end, isWrapped }: EncodedRun): boolean {
    if (isWrapped || !this.options.layers.includes('escape') || depth + 1 >= MAX_DEPTH) return false;
    const bytes = haystack.slice(end - 1, haystack.inLineUpTo(end, end + MAX_ESCAPE_BYTES));
    const isSoftBreak = QUOTED_PRINTABLE.lengthAt(bytes, 0, bytes.length) > 0;
    return isSoftBreak || TEXT_ESCAPES.lengthAt(bytes, 1, bytes.length) > 0;
  }

  private open(outer: Frame, bytes: Buffer, takeOuter: Take, mayBeCut: boolean, isInTar = false): void {
    const kind = containerAt(bytes, 0, bytes.length);
    const other = kind ? undefined : otherFormatOf(bytes);
    if ((!kind && !other) || (other === 'Arrow' && isOnlySchema(bytes))) return;
    if (outer.containerDepth >= MAX_CONTAINER_DEPTH && (kind ?? isInTar)) {
      this.leaveOut('bomb');
      return;
    }
    if (!kind) {
      // A tar's plain members have been seen in its own bytes.
      const frame = { ...outer, containerDepth: outer.containerDepth + Number(isInTar) };
      if (other !== 'tar') this.leaveOut('unsupported');
      else for (const member of membersOfTar(bytes)) this.open(frame, member, takeOuter, mayBeCut, true);
      return;
    }
    const whole = { start: 0, end: bytes.length };
    const take: Take = (inner) =>
      takeOuter({
        ...inner,
        ...whole,
        secret: undefined,
        replaced: whole,
        isExact: false,
        layers: [kind as Container, ...inner.layers],
      });
    for (const member of membersOf(kind, bytes, this.room, mayBeCut)) {
      const hitFilter = this.filterFor(Haystack.ofBytes(member), outer, {
        start: 0,
        end: outer.hitFilter.haystack.readableEnd,
      });
      const frame = { ...outer, hitFilter, containerDepth: outer.containerDepth + 1 };
      const clues: number[] = [];
      const anchored = this.match(frame, { start: 0, end: member.length }, clues, take);
      if (clues.length > 0) this.matchCells(hitFilter, take);
      this.search(frame, 0, member.length, take, frame.passes, anchored);
      this.open(frame, member, take, mayBeCut);
    }
  }

  /** Takes the matches that touch `decoded`, with offsets from its start. Gathers the clues to tables, and returns the signs of a short text. */
  private match(
    frame: Frame,
    decoded: Span,
    clues: number[],
    take: Take,
    isWanted: (rule: number) => boolean = () => true,
  ): Anchored | undefined {
    const { room, host, options } = this;
    const { hitFilter, isEscaped } = frame;
    const { haystack } = hitFilter;
    const inDecoded = ({ start, end }: Span): Span => ({ start: start - decoded.start, end: end - decoded.start });
    const isAlone = decoded.end - decoded.start === haystack.readableEnd;
    const givingWay = isAlone ? this.givingWayIn(frame) : undefined;
    let anchored: Anchored | undefined;
    const matches = host.matchesIn(haystack, room.matches, (piece) => {
      if (piece.end - piece.start === haystack.readableEnd) anchored = piece;
      gatherClues(host.matchers.set, piece, clues);
    });
    // In order, since mapping an offset back is cheap only just after the last one.
    if (isEscaped) matches.sort((a, b) => a[1] - b[1]);
    for (const [rule, start, end] of matches) {
      if (!this.makeRoom()) break;
      if (!isWanted(rule) || !hasLayers(host.matchers.set, rule, options)) continue;
      // What no escape touches is found without decoding.
      if (start >= decoded.end || end <= decoded.start || isEscaped?.(inDecoded({ start, end })) === false) continue;
      const match = hitFilter.apply(rule, start, end);
      if (match.verdict === DROPPED || givingWay?.test(rule, match)) continue;
      // The later values of a map are found without decoding this one.
      if (host.matchers.set.roundRules.includes(rule) && match.secret!.start >= decoded.end) continue;
      take(hitOf(rule, match, haystack, decoded, decoded.start));
    }
    // A text with so many tables is long.
    if (!anchored && matches.length > 0 && (hitFilter.surroundings.inner?.unsureAt ?? Infinity) < Infinity)
      this.leaveOut('lostTable');
    return anchored;
  }

  /** Takes the cells of the tables in a text. */
  private matchCells(hitFilter: HitFilter, take: Take): void {
    const { set } = this.host.matchers;
    const { haystack } = hitFilter;
    const all = { start: 0, end: haystack.readableEnd };
    for (const rule of set.columnRules) {
      if (!hasLayers(set, rule, this.options)) continue;
      for (const cell of hitFilter.cellsIn(rule, all)) {
        if (!this.makeRoom()) return;
        take(hitOf(rule, cell, haystack, all, 0));
      }
    }
    if ((hitFilter.surroundings.inner?.unsureAt ?? Infinity) < Infinity) this.leaveOut('lostTable');
  }

  /** For an escaped line, in whose decoded `text` the clues lie. A string is read to its end by whoever owns its start. */
  private matchCellsInStrings(outer: Frame, run: EncodedRun, text: DecodedText, clues: number[], take: Take): void {
    const { hitFilter } = outer;
    const offsets = clues.sort((a, b) => a - b).map((at) => text.toEncoded(at, false));
    for (const string of stringsAround(hitFilter.haystack, run, offsets)) {
      const own = new DecodedText(hitFilter.haystack, { ...string, isFinal: true }, TEXT_ESCAPES);
      if (own.length === string.end - string.start) continue;
      this.matchCells(this.filterFor(own.haystack, outer, string, own), (cell) => {
        const span = { start: own.toEncoded(cell.start, false), end: own.toEncoded(cell.end, true) };
        if (hitFilter.hasInnerCell(cell.rule, span.start)) return;
        take({ ...cell, ...span, secret: span, replaced: span, layers: ['escape'], ownedAt: string.start });
      });
    }
  }

  /** For one more match of the run in hand. */
  private makeRoom(): boolean {
    const { room } = this;
    const hasRoom = --room.matches >= 0 && this.writer.table.byteLength <= room.textEnd;
    if (!hasRoom) this.leaveOut('crowded');
    return hasRoom;
  }

  /** The hits around a run that are found without its pass, or the later ones. */
  private rivalsOf(outer: Frame, pass: Pass, run: EncodedRun): Rivals {
    const { hitFilter } = outer;
    const { haystack } = hitFilter;
    const hits: LayerHit[] = [];
    if (keepsText(pass)) {
      const from = Math.max(haystack.begin, run.start - RIVAL_REACH);
      const around = { start: 0, end: haystack.inLineUpTo(run.end, run.end + RIVAL_REACH) - from, isFinal: true };
      const view = Haystack.over((at, target) => haystack.copyTo(target, from + at), around);
      const givingWay = this.givingWayIn(outer);
      for (const [rule, start, end] of this.host.matchesIn(view, MAX_MATCHES_PER_RUN)) {
        if (from + end <= run.start - 1 || from + start > run.end) continue;
        const match = hitFilter.apply(rule, from + start, from + end);
        if (match.verdict === DROPPED || givingWay?.test(rule, match)) continue;
        hits.push(hitOf(rule, match, haystack, match, 0));
      }
    }
    const earlier = outer.passes.slice(0, outer.passes.indexOf(pass));
    const others = earlier.filter(({ kind }) =>
      pass.kind === 'wide' ? kind === 'wide' : pass.kind === 'line' && kind !== 'wide',
    );
    if (others.length > 0) this.search(outer, run.start, run.end, (found) => hits.push(found), others);
    return new Rivals(hits, this.host.matchers.set, pass, haystack);
  }

  /**
   * A character beyond ASCII ends a run of wide ASCII, and is garbled in the other byte order. So a secret may be only a part
   * of the real one. The longest reading wins, and then the likeliest.
   */
  private hasBetterReading(outer: Frame, hit: LayerHit, { encoding }: Pass): boolean {
    const { hitFilter } = outer;
    const { begin, readableEnd } = hitFilter.haystack;
    const { replaced, likelihood = -Infinity } = hit;
    const isBetter = (other: Reading): boolean =>
      other.wide !== encoding &&
      holdsWide(other, replaced) &&
      (other.likelihood! > likelihood || !holdsWide(replaced, other)) &&
      mayDisplace(this.host.matchers.set, other, hit.rule) &&
      // A tail only adds to others.
      (other.rule === hit.rule || openEndOf(this.ruleOf(other.rule)) !== 'tail');
    const texts = (this.foreignSecrets ??= new WeakMap<HitFilter, Map<number, Spans<Reading>>>());
    const cells = texts.get(hitFilter) ?? texts.set(hitFilter, new Map()).get(hitFilter)!;
    for (let cell = cellAt(Math.max(begin, replaced.start - OVERLAP)); cell < replaced.end; cell += CELL_BYTES) {
      if (!cells.has(cell)) {
        const readings: Reading[] = [];
        const add: Take = ({ rule, match, wide, likelihood, replaced }) =>
          readings.push({ ...replaced, rule, match, wide, likelihood });
        this.search(outer, cell, Math.min(readableEnd, cell + CELL_BYTES), add, PROBES);
        cells.set(cell, new Spans(readings));
      }
      if (cells.get(cell)!.someOverlapping(replaced, isBetter)) return true;
    }
    return false;
  }

  private ruleOf(index: number): Rule {
    const rules = (this.rules ??= new Map<number, Rule>());
    if (!rules.has(index)) rules.set(index, ruleAt(this.host.matchers.set, index));
    return rules.get(index)!;
  }

  private givingWayIn({ hitFilter, depth }: Frame): GivingWay | undefined {
    return depth < MAX_DEPTH && this.options.layers.includes('escape')
      ? new GivingWay(this.host.matchers, hitFilter)
      : undefined;
  }

  private filterFor(
    haystack: Haystack,
    { hitFilter }: Frame,
    run: Span,
    unescaped?: DecodedText,
    textStart?: TextStart,
  ): HitFilter {
    return new HitFilter(
      this.host.matchers,
      haystack,
      hitFilter.filterOptions,
      { hitFilter, run, unescaped },
      textStart,
    );
  }

  private leaveOut(reason: RunSkip): void {
    if (this.room.start < this.skipAt) [this.skip, this.skipAt] = [reason, this.room.start];
  }
}

/** Long wide text is mostly a whole file, whose table has its header at the file's start. */
function wideStart(outer: HitFilter): TextStart {
  const head = (): Haystack => {
    const text = outer.openHead();
    const bytes = text.slice(0, Math.min(text.readableEnd, KEPT_HEAD_BYTES));
    // Most zeros are the high bytes of ASCII.
    const lead = bytes.subarray(0, KiB).reduce((sum, byte, at) => (byte === 0 ? sum + 1 - 2 * (at % 2) : sum), 0);
    return Haystack.ofBytes(utf16Codec(lead > 0).decode(bytes));
  };
  return { first: 0, head };
}

/** `3` is `33` in hex, so a long `0.333…` has layers without end, and hides nothing. Its last digits may differ. */
function isAllThrees(decoded: Uint8Array): boolean {
  return decoded.subarray(0, -2).every((byte) => byte === 0x33);
}
