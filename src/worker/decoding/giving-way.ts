/**
 * A match in the plain bytes that begins inside an escape, as `nann@corp.test` does in `\nann@corp.test`, gives way to the
 * match that the decoded line has in its place. Without such a match it stays.
 */
import { firstWhere } from '../../base/search.js';
import { REPORTED } from '../../protocol/hit-table.js';
import type { Span } from '../../protocol/hit.js';
import { DIGITS } from '../../rules/encodings.js';
import { isLiteral } from '../../rules/rule-set.js';
import { byteClass } from '../context/syntax.js';
import { HitFilter, type FilteredMatch } from '../filters/hit-filter.js';
import { follow } from '../follow.js';
import type { Matchers } from '../matchers.js';
import { escapedLines } from './cells.js';
import { DecodedText } from './decoded-text.js';
import {
  BACKSLASH,
  EQUALS,
  ESC,
  MAX_ESCAPE_BYTES,
  QUOTED_PRINTABLE,
  TEXT_ESCAPES,
  type EscapeCodec,
} from './escapes.js';

const isInColour = byteClass(/[[;\d]/);
/** How far back a path, or a row of backslashes, is read. */
const MAX_PATH = 260;
/** A drive, a relative start or a variable before a single backslash, or a backslash that is no escape. */
const PATH =
  /(?:(?<![\w\\])[A-Z]:|(?<![\w\\])[a-z]:(?=\\.*\\)|(?<![\w.])\.\.?|%\w+%)\\(?!\\)|(?<!\\)\\(?:[A-TV-Zcdeg-mo-qswyz]|[uUx](?![0-9A-Fa-f]{2}|$))/;

/** The matches of one rule in one decoded line, by their secrets' places in the plain bytes. */
interface Decoded {
  readonly rule: number;
  readonly run: Span;
  readonly own: Span;
  readonly secrets: readonly Span[];
}

export class GivingWay {
  private last: Decoded | undefined;
  private lastCodec: EscapeCodec | undefined;

  constructor(
    private readonly matchers: Matchers,
    private readonly hitFilter: HitFilter,
  ) {}

  test(rule: number, match: FilteredMatch): boolean {
    const secret = match.secret ?? match;
    const escape = this.escapeAround(secret.start);
    if (!escape || !(match.verdict & REPORTED) || isLiteral(this.matchers.set, rule)) return false;
    const secrets = this.decodedAt(rule, secret.start, escape.codec)?.secrets ?? [];
    const other = secrets[firstWhere(secrets, ({ end }) => end >= secret.end)];
    return other !== undefined && other.start <= escape.end;
  }

  /** Of quoted-printable only `=3D` counts, since `ip=203.0.113.9` is no escape. */
  private escapeAround(position: number): { end: number; codec: EscapeCodec } | undefined {
    const { haystack } = this.hitFilter;
    const { opens } = TEXT_ESCAPES;
    const floor = Math.max(haystack.begin, position - MAX_ESCAPE_BYTES + 1);
    let at = position - 1;
    while (at >= floor && DIGITS.base64.values[haystack.byteAt(at)]! >= 0) at--;
    if (at < floor) return undefined;
    // A colour's code has a bracket and semicolons too.
    let code = at;
    while (code >= floor && isInColour(haystack.byteAt(code))) code--;
    if (code >= floor && haystack.byteAt(code) === ESC) at = code;
    const opener = haystack.byteAt(at);
    if (opener === EQUALS) {
      const isEscaped = at + 1 === position && haystack.peek(position) === 0x33 && haystack.peek(position + 1) === 0x44;
      return isEscaped ? { end: at + 3, codec: QUOTED_PRINTABLE } : undefined;
    }
    if (!opens[opener]) return undefined;
    const bytes = haystack.slice(at, haystack.inLineUpTo(at, at + MAX_ESCAPE_BYTES));
    const end = at + TEXT_ESCAPES.lengthAt(bytes, 0, bytes.length);
    if (end <= position) return undefined;
    if (opener === BACKSLASH) {
      const before = haystack.slice(Math.max(haystack.begin, at - MAX_PATH), at + 2).toString('latin1');
      const string = before.slice(1 + Math.max(before.lastIndexOf('"'), before.lastIndexOf('\n')));
      let backslashes = 0;
      while (string[string.length - 2 - backslashes] === '\\') backslashes++;
      if (backslashes % 2 === 0 || PATH.test(string)) return undefined;
    }
    return { end, codec: TEXT_ESCAPES };
  }

  private decodedAt(rule: number, position: number, codec: EscapeCodec): Decoded | undefined {
    const { last, hitFilter: outer, matchers } = this;
    const holds = ({ start, end }: Span): boolean => start <= position && position < end;
    if (last?.rule === rule && this.lastCodec === codec && holds(last.run) && holds(last.own)) return last;
    const [run] = escapedLines(outer.haystack, position, position + 1, (at) => at, codec);
    if (!run) return undefined;
    const own = run.own!;
    const text = new DecodedText(outer.haystack, { ...run, isFinal: true }, codec);
    const hitFilter = new HitFilter(
      matchers,
      text.haystack,
      { ...outer.filterOptions, namesFields: false },
      { hitFilter: outer, run, unescaped: text },
    );
    const secrets: Span[] = [];
    const add = (_: number, start: number, end: number): number => {
      const match = hitFilter.apply(rule, start, end);
      const secret = match.secret ?? match;
      const first = text.toEncoded(match.start, false);
      if (match.verdict & REPORTED && first >= own.start && first < own.end)
        secrets.push({ start: text.toEncoded(secret.start, false), end: text.toEncoded(secret.end, true) });
      return match.next;
    };
    const request = { rule, cursor: 0, until: text.length, paused: undefined };
    // The rule's own searcher is in the middle of the plain bytes.
    follow(request, text.length, text.haystack, matchers.second, { isFull: false, add });
    this.lastCodec = codec;
    return (this.last = { rule, run, own, secrets });
  }
}
