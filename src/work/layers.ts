/** Finds the hits inside a piece's encoded runs, and inside the runs that those hold. A piece owns the runs that start in it. */
import { LAYER_CODECS } from '../hits/decoding/codecs.js';
import { DecodedText } from '../hits/decoding/decoded-text.js';
import { isEscapeAt, isText, runsIn, type EncodedRun } from '../hits/decoding/runs.js';
import type { HitWriter } from '../hits/describe.js';
import { Judge } from '../hits/filters/judge.js';
import { DROPPED } from '../hits/hit-table.js';
import type { Span } from '../hits/hit.js';
import type { Layer } from '../inputs/decodings.js';
import { KiB, MiB } from '../limits.js';
import { Haystack } from '../regex/haystack.js';
import { scopeOf } from '../rules/rule-set.js';
import type { HostSearcher } from './host-search.js';
import { promisingAmong } from './run-screen.js';

const MAX_DEPTH = 4;
/** A run cannot be cut, so all of its matches are in memory at once. */
export const MAX_MATCHES_PER_RUN = 250_000;
const MAX_TEXT_PER_RUN = 64 * MiB;
/** gitleaks rules see a short decoded text in its place, with this much of the line on either side. */
const LINE_CONTEXT = 256;
const MAX_IN_PLACE_BYTES = 64 * KiB;

/** A text, and the way to it from the piece. */
interface Frame {
  readonly judge: Judge;
  readonly layers: Layer[];
  /** The run in the piece's own text. */
  readonly outermost?: Span;
  /** Set if the last layer is percent encoding, which leaves most of its text as it was. */
  readonly unescaped?: DecodedText | undefined;
}

export class LayerSearch {
  /** Some hits were left out. */
  hasCrowdedRun = false;
  private room = { matches: 0, textEnd: 0 };

  constructor(
    private readonly host: HostSearcher,
    private readonly writer: HitWriter,
    private readonly layers: readonly Layer[],
  ) {}

  search(start: number, end: number, frame: Frame = { judge: this.writer.judge, layers: [] }): void {
    const { haystack } = frame.judge;
    for (const layer of frame.layers.length < MAX_DEPTH ? this.layers : []) {
      for (const runs of runsIn(haystack, Math.max(start, haystack.begin), end, layer)) {
      for (const run of promisingAmong(runs, haystack, this.host)) {
        if (this.writer.isFull) return;
        if (!frame.outermost)
          this.room = { matches: MAX_MATCHES_PER_RUN, textEnd: this.writer.table.length + MAX_TEXT_PER_RUN };
        if (this.belongsTo(frame, run)) this.searchRun(frame, run);
}
      }
    }
  }

  /** Digits next to a percent escape are decoded after it, and all others before, so that none is decoded twice. */
  private belongsTo({ judge: { haystack }, layers, unescaped }: Frame, { layer, start, end }: EncodedRun): boolean {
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
    const text = new DecodedText(outer.judge.haystack, { ...run, isFinal: true }, LAYER_CODECS[run.layer]);
    const judgeFor = (haystack: Haystack): Judge =>
      new Judge(matchers, haystack, outer.judge.hearing, { judge: outer.judge, run });
    const frame = {
      judge: judgeFor(text.haystack),
      layers: [...outer.layers, run.layer],
      outermost: outer.outermost ?? run,
      unescaped: run.layer === 'percent' ? text : undefined,
    };

    const report = (judge: Judge, decoded: Span, isWanted: (rule: number) => boolean): void => {
      const { room, writer } = this;
      const { haystack } = judge;
      const toOuter = (at: number): number =>
        at < decoded.start
          ? run.start + at - decoded.start
          : at > decoded.end
            ? run.end + at - decoded.end
            : text.toEncoded(at - decoded.start, false);
      for (const [rule, start, end] of this.host.matchesIn(haystack, room.matches)) {
        if (--room.matches < 0 || writer.table.length > room.textEnd) {
          this.hasCrowdedRun = true;
          return;
        }
        if (!isWanted(rule) || start >= decoded.end || end <= decoded.start) continue;
        if (frame.unescaped && this.matchesAsItIs(outer, rule, toOuter(start), toOuter(end), end - start)) continue;
        const ruling = judge.rule(rule, start, end);
        if (ruling.verdict !== DROPPED)
          writer.addDecoded(rule, ruling, { run: frame.outermost, layers: frame.layers, haystack, decoded });
      }
    };

    const isGitleaks = (rule: number): boolean => scopeOf(set, rule).dialect === 'gitleaks';
    const inPlace = set.scopes.some(({ dialect }) => dialect) ? inItsPlace(text, run, outer.judge) : undefined;
    if (inPlace) report(judgeFor(inPlace.haystack), inPlace.decoded, isGitleaks);
    if (!inPlace || set.scopes.some(({ dialect }) => !dialect)) {
      report(frame.judge, { start: 0, end: text.length }, (rule) => !inPlace || !isGitleaks(rule));
    }
    this.search(0, text.length, frame);
  }

  /** Whether a match has no escape in it, and so was found without decoding. */
  private matchesAsItIs(
    { judge: { haystack } }: Frame,
    rule: number,
    start: number,
    end: number,
    length: number,
  ): boolean {
    if (end - start !== length) return false;
    const searcher = this.host.matchers.searcher(rule);
    const outcome = searcher.find(haystack, start, start + 1);
    if (outcome === 'open') haystack.upTo(2 * haystack.readableEnd - start);
    return outcome === 'found' && searcher.end === end;
  }
}

function inItsPlace(text: DecodedText, run: Span, outer: Judge): { haystack: Haystack; decoded: Span } | undefined {
  if (text.length > MAX_IN_PLACE_BYTES) return undefined;
  const decoded = text.haystack.slice(0, text.length);
  if (!isText(decoded)) return undefined;
  const line = outer.lines.around(run, LINE_CONTEXT);
  const before = Buffer.from(outer.haystack.slice(line.start, run.start));
  const bytes = Buffer.concat([before, decoded, outer.haystack.slice(run.end, Math.max(run.end, line.end))]);
  return { haystack: Haystack.ofBytes(bytes), decoded: { start: before.length, end: before.length + decoded.length } };
}
