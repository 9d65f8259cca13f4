/** Finds the hits inside a piece's encoded runs, and inside the runs that those hold. A piece owns the runs that start in it. */
import { MiB } from '../../base/limits.js';
import type { Layer } from '../../protocol/decodings.js';
import { DROPPED } from '../../protocol/hit-table.js';
import type { Span } from '../../protocol/hit.js';
import { Haystack } from '../../regex/haystack.js';
import { scopeOf } from '../../rules/rule-set.js';
import type { HitWriter } from '../describe.js';
import { HitFilter } from '../filters/hit-filter.js';
import type { HostSearcher } from '../host-search.js';
import { LAYER_CODECS } from './codecs.js';
import { DecodedText } from './decoded-text.js';
import { decodesInPlace, inItsPlace, MAX_IN_PLACE_BYTES } from './in-place.js';
import { promisingAmong } from './run-screen.js';
import { isEscapeAt, runsIn, type EncodedRun } from './runs.js';

const MAX_DEPTH = 4;
/** A run cannot be cut, so all of its matches are in memory at once. */
export const MAX_MATCHES_PER_RUN = 250_000;
const MAX_TEXT_PER_RUN = 80 * MiB;

/** A text, and the way to it from the piece. */
interface Frame {
  readonly hitFilter: HitFilter;
  readonly layers: Layer[];
  /** The run in the piece's own text. */
  readonly outermost?: Span;
  /** Set if the last layer is percent encoding, which leaves most of its text as it was. */
  readonly unescaped?: DecodedText | undefined;
  /** Maps an offset back through the percent layers at the end of `layers`. */
  readonly toPlain: (at: number) => number;
  /** Those reported so far, by their place in that plain text. */
  readonly secrets?: Set<string>;
}

const same = (at: number): number => at;

export class LayerSearch {
  /** Some hits were left out. */
  hasCrowdedRun = false;
  private room = { matches: 0, textEnd: 0 };

  constructor(
    private readonly host: HostSearcher,
    private readonly writer: HitWriter,
    private readonly layers: readonly Layer[],
  ) {}

  search(
    start: number,
    end: number,
    frame: Frame = { hitFilter: this.writer.hitFilter, layers: [], toPlain: same },
  ): void {
    const { hitFilter } = frame;
    for (const layer of frame.layers.length < MAX_DEPTH ? this.layers : []) {
      for (const runs of runsIn(hitFilter.haystack, Math.max(start, hitFilter.haystack.begin), end, layer)) {
        for (const run of promisingAmong(runs, hitFilter, this.host)) {
          if (this.writer.isFull) return;
          if (!frame.outermost)
            this.room = { matches: MAX_MATCHES_PER_RUN, textEnd: this.writer.table.byteLength + MAX_TEXT_PER_RUN };
          if (this.belongsTo(frame, run)) this.searchRun(frame, run);
        }
      }
    }
  }

  /** Digits next to a percent escape are decoded after it, and all others before, so that none is decoded twice. */
  private belongsTo({ hitFilter: { haystack }, layers, unescaped }: Frame, { layer, start, end }: EncodedRun): boolean {
    if (layer === 'percent') return true;
    if (unescaped) {
      const [from, to] = [Math.max(0, start - 1), Math.min(unescaped.length, end + 1)];
      if (unescaped.toEncoded(to, true) - unescaped.toEncoded(from, false) === to - from) return false;
    }
    const mayWait = this.layers.includes('percent') && layers.length + 1 < MAX_DEPTH;
    // A run that is wrapped does not lie within one percent-encoded word.
    const isOneWord = end - start <= MAX_IN_PLACE_BYTES && !haystack.slice(start, end).includes('\n');
    return !(mayWait && isOneWord && (isEscapeAt(haystack, start - 1) || isEscapeAt(haystack, end)));
  }

  private searchRun(outer: Frame, run: EncodedRun): void {
    const { matchers } = this.host;
    const { set } = matchers;
    const text = new DecodedText(outer.hitFilter.haystack, { ...run, isFinal: true }, LAYER_CODECS[run.layer]);
    const filterFor = (haystack: Haystack): HitFilter =>
      new HitFilter(matchers, haystack, outer.hitFilter.filterOptions, { hitFilter: outer.hitFilter, run });
    const { length } = text;
    const isPercent = run.layer === 'percent';
    // A match can reach into the text around the run.
    const toOuter = (at: number): number =>
      at < 0 ? run.start + at : at > length ? run.end + at - length : text.toEncoded(at, false);
    const frame = {
      hitFilter: filterFor(text.haystack),
      layers: [...outer.layers, run.layer],
      outermost: outer.outermost ?? run,
      unescaped: isPercent ? text : undefined,
      toPlain: isPercent ? (at: number) => outer.toPlain(toOuter(at)) : same,
      secrets: (isPercent ? outer.secrets : undefined) ?? new Set<string>(),
    };
    const isOnlyEscaped = frame.layers.every((layer) => layer === 'percent');

    const report = (hitFilter: HitFilter, decoded: Span, isWanted: (rule: number) => boolean): void => {
      const { room, writer } = this;
      const { haystack } = hitFilter;
      const mapped = ({ start, end }: Span, map: (at: number) => number): Span => ({
        start: map(start - decoded.start),
        end: map(end - decoded.start),
      });
      for (const [rule, start, end] of this.host.matchesIn(haystack, room.matches)) {
        if (--room.matches < 0 || writer.table.byteLength > room.textEnd) {
          this.hasCrowdedRun = true;
          return;
        }
        if (!isWanted(rule) || start >= decoded.end || end <= decoded.start) continue;
        if (isPercent && this.matchesAsItIs(outer, rule, mapped({ start, end }, toOuter), end - start)) continue;
        const match = hitFilter.apply(rule, start, end);
        if (match.verdict === DROPPED) continue;
        const secret = match.secret ?? match;
        const plain = mapped(secret, frame.toPlain);
        const key = `${rule} ${match.verdict} ${plain.start} ${plain.end} ${secret.end - secret.start}`;
        if (frame.secrets.has(key)) continue;
        frame.secrets.add(key);
        const isUnescaped = isOnlyEscaped && plain.end - plain.start === secret.end - secret.start;
        const encoded = { run: frame.outermost, layers: frame.layers, haystack, decoded };
        writer.addDecoded(rule, match, encoded, isUnescaped ? plain : undefined);
      }
    };

    const isGitleaks = (rule: number): boolean => scopeOf(set, rule).dialect === 'gitleaks';
    const inPlace =
      decodesInPlace(set) && length <= MAX_IN_PLACE_BYTES
        ? inItsPlace(text.haystack.slice(0, length), run, outer.hitFilter)
        : undefined;
    if (inPlace) report(filterFor(Haystack.ofBytes(inPlace.bytes)), inPlace.decoded, isGitleaks);
    if (!inPlace || set.scopes.some(({ dialect }) => !dialect)) {
      report(frame.hitFilter, { start: 0, end: length }, (rule) => !inPlace || !isGitleaks(rule));
    }
    this.search(0, length, frame);
  }

  /** Whether a match has no escape in it, and so was found without decoding. */
  private matchesAsItIs(
    { hitFilter: { haystack } }: Frame,
    rule: number,
    { start, end }: Span,
    length: number,
  ): boolean {
    if (end - start !== length) return false;
    const searcher = this.host.matchers.searcher(rule);
    const outcome = searcher.find(haystack, start, start + 1);
    if (outcome === 'open') haystack.upTo(2 * haystack.readableEnd - start);
    return outcome === 'found' && searcher.end === end;
  }
}
