/** A secret that can be found in several ways counts once. These are the hits that a pass's own would repeat. */
import { firstWhere } from '../../base/search.js';
import type { Container, Layer } from '../../protocol/decodings.js';
import { REPORTED, SUPPRESSED, WITNESS } from '../../protocol/hit-table.js';
import type { Span } from '../../protocol/hit.js';
import type { Encoding } from '../../protocol/signatures.js';
import type { Haystack } from '../../regex/haystack.js';
import { isGenericId } from '../../rules/fallbacks.js';
import { stringAt } from '../../rules/packed-strings.js';
import { scopeOf, type RuleSet } from '../../rules/rule-set.js';
import type { FilteredMatch } from '../filters/hit-filter.js';
import { EQUALS, QUOTED_PRINTABLE } from './escapes.js';
import type { Pass } from './passes.js';

/** A hit, with its offsets in the text that is being searched. */
export interface LayerHit extends Span {
  readonly rule: number;
  /** The steps from that text to the one that it matched in. */
  readonly layers: readonly (Layer | Container)[];
  /** Unless a step hides where it is. */
  readonly secret: Span | undefined;
  /** What a redaction replaces: the secret, or all of the digits that hide it. */
  readonly replaced: Span;
  /** Set if the first step reads wide text. */
  readonly wide?: Encoding | undefined;
  /** Set if that step reads a character beyond ASCII in its secret. Of two readings of one secret, the higher wins. */
  readonly likelihood?: number | undefined;
  /** The span is that of the match, and not of a run. */
  readonly isExact: boolean;
  /** The offset that decides whose hit it is, if that is not its start. */
  readonly ownedAt?: number | undefined;
  readonly match: FilteredMatch;
  /** The text that it matched in, and the decoded bytes' place there. */
  readonly haystack: Haystack;
  readonly decoded: Span;
}

/** A match as a hit of the text that it is in, with offsets that count from `origin`. */
export function hitOf(rule: number, match: FilteredMatch, haystack: Haystack, decoded: Span, origin: number): LayerHit {
  const moved = ({ start, end }: Span): Span => ({ start: start - origin, end: end - origin });
  const secret = moved(match.secret ?? match);
  return { rule, ...moved(match), secret, replaced: secret, layers: [], isExact: true, match, haystack, decoded };
}

/** Enough of a secret to tell it from others in the same place. */
const COMPARED_BYTES = 64;

function secretOf({ match, haystack }: LayerHit): string {
  const { start, end } = match.secret ?? match;
  return haystack.slice(start, Math.min(end, start + COMPARED_BYTES)).toString('latin1');
}

/** Hits by where they are, for finding those that overlap a span. */
export class Spans<T extends Span = LayerHit> {
  private readonly furthest: number[] = [];

  constructor(private readonly hits: T[]) {
    for (const { end } of hits.sort((a, b) => a.start - b.start))
      this.furthest.push(Math.max(end, this.furthest.at(-1) ?? 0));
  }

  someOverlapping({ start, end }: Span, test: (hit: T) => boolean): boolean {
    const { hits } = this;
    for (let i = firstWhere(this.furthest, (reach) => reach > start); i < hits.length && hits[i]!.start < end; i++) {
      if (hits[i]!.end > start && test(hits[i]!)) return true;
    }
    return false;
  }
}

/** Whether a hit can take the place of one of `rule`. One that needs another hit may need that very one. */
export function mayDisplace(set: RuleSet, rival: Pick<LayerHit, 'rule' | 'match'>, rule: number): boolean {
  return (
    (rival.match.verdict & REPORTED) !== 0 &&
    (rival.rule === rule || !set.requirements.has(rival.rule)) &&
    scopeOf(set, rival.rule) === scopeOf(set, rule)
  );
}

export class Rivals {
  /** Those that needed no decoding. */
  private readonly plain: Spans;
  /** The others by rule and secret, since a run can hold many, which all have its span. */
  private readonly decoded = new Map<string, Spans>();
  private readonly exact: Spans;

  constructor(
    hits: readonly LayerHit[],
    private readonly set: RuleSet,
    private readonly pass: Pass,
    private readonly text: Haystack,
  ) {
    this.plain = new Spans(hits.filter(({ layers }) => layers.length === 0));
    this.exact = new Spans(hits.filter(({ isExact }) => isExact));
    const lists = new Map<string, LayerHit[]>();
    for (const hit of hits.filter(({ layers }) => layers.length > 0)) {
      const key = `${hit.rule} ${secretOf(hit)}`;
      if (!lists.get(key)?.push(hit)) lists.set(key, [hit]);
    }
    for (const [key, list] of lists) this.decoded.set(key, new Spans(list));
  }

  /** Nothing if it repeats one of them. A hit that only gives way stays as a witness, since a longer one may need it. */
  whatStays(hit: LayerHit): LayerHit | undefined {
    if (this.has(hit)) return undefined;
    if (!this.isGenericWithin(hit)) return hit;
    const { match } = hit;
    return match.verdict & WITNESS ? { ...hit, match: { ...match, verdict: match.verdict & ~REPORTED } } : undefined;
  }

  private has(hit: LayerHit): boolean {
    const { rule, secret, match } = hit;
    const counts = (rival: LayerHit): boolean =>
      rival.rule === rule && !(match.verdict & ~rival.match.verdict & ~SUPPRESSED);
    // The two byte orders read the same characters one byte apart, so hits side by side can share that byte.
    const inner = { start: hit.start + 1, end: hit.end - 1 };
    if (this.pass.kind === 'wide' && hit.isExact && this.exact.someOverlapping(inner, counts)) return true;
    // A feed's URL with a default port has a rule for each spelling.
    const isTwin = (rival: LayerHit): boolean =>
      rival.start === hit.start &&
      rival.end === hit.end &&
      rival.match.verdict === match.verdict &&
      scopeOf(this.set, rival.rule) === scopeOf(this.set, rule);
    if (this.pass.spelling === 'port' && this.plain.someOverlapping(hit, isTwin)) return true;
    const covers = (rival: LayerHit): boolean => counts(rival) && this.covers(rival.secret!, secret!);
    if (secret && this.plain.someOverlapping(secret, covers)) return true;
    if (this.decoded.size === 0) return false;
    const text = secretOf(hit);
    // A soft line break after base64's padding joins the next line to it, so there the secret can have more at its end.
    const shortest = this.pass.codec === QUOTED_PRINTABLE ? 1 : text.length;
    for (let length = text.length; length >= shortest; length--) {
      if (this.decoded.get(`${rule} ${text.slice(0, length)}`)?.someOverlapping(hit, counts)) return true;
    }
    return false;
  }

  /** A generic hit gives way to any that holds its secret. With an escape in that, only their places can tell. */
  private isGenericWithin({ rule, secret }: LayerHit): boolean {
    if (!secret || scopeOf(this.set, rule).dialect !== 'gitleaks' || !isGenericId(stringAt(this.set.ids, rule)))
      return false;
    const holds = (rival: LayerHit): boolean =>
      rival.secret!.start <= secret.start && secret.end <= rival.secret!.end && mayDisplace(this.set, rival, rule);
    return this.plain.someOverlapping(secret, holds);
  }

  /** For a secret that needed no decoding. */
  private covers(plain: Span, { start, end }: Span): boolean {
    if (this.pass.kind === 'word') return plain.start === start && plain.end === end;
    const endsInPadding =
      this.pass.codec === QUOTED_PRINTABLE && plain.end > start && this.text.byteAt(plain.end - 1) === EQUALS;
    return plain.start <= start && (plain.end >= end || endsInPadding);
  }
}
