/**
 * The edges that one byte cannot decide, which is all that an assertion sees on each side of a match: a letter beyond
 * ASCII for `wholeWord`, and an escape before an indicator.
 */
import { assertion, choice, EMPTY, group, sequence, set, type Node, type SetNode } from '../regex/ast.js';
import { GroupFinder } from '../regex/groups.js';
import { Starved, type Haystack } from '../regex/haystack.js';
import { isWordByte, TEXT_END } from '../regex/look.js';
import { parse } from '../regex/parse.js';
import { complement, covers, type Ranges } from '../regex/ranges.js';
import { Searcher } from '../regex/searcher.js';
import { announcedLength, charLengthAt, decodeAt, isContinuation, MAX_CHAR_BYTES } from '../regex/utf8.js';
import { escapedAtEnd } from './decoding/escapes.js';

/** Letters that have case, and combining accents. In the other scripts, a word often stands right beside the next. */
const LETTER = '[\\p{Lu}\\p{Ll}\\p{Lt}\\x{300}-\\x{36f}\\x{1ab0}-\\x{1aff}\\x{1dc0}-\\x{1dff}]';
const ASCII = 0x80;

const SPACE = 0x20;
/** Room for a code that sets two colours of 24 bits. */
const ESCAPE_REACH = 64;
/** rsyslog writes `#012` for `\012`. */
const SYSLOG_ESCAPE = /#(?=0[0-3][0-7]$)/;
/** Logs often spell out the ESC that begins it. */
// eslint-disable-next-line no-control-regex -- ESC
const TERMINAL_CODE = /(?<=(?:\x1b|\\(?:e|x1b|u001b|u\{1b\})|[\\#]033|\^\[)(?:\[(?:[?\d][\d;:]*|;[\d;]*)?[a-z]|\(B))/iy;

let known: Ranges | undefined;
const letters = (): Ranges => (known ??= (parse(LETTER) as SetNode).ranges);

/** Throws `Starved` if the character there has not all come. */
export function hasLetterAt(haystack: Haystack, position: number): boolean {
  const first = haystack.peek(position);
  if (first < ASCII) return false;
  haystack.upTo(position + announcedLength(first));
  return covers(letters(), haystack.pointAt(position, haystack.charLengthAt(position)));
}

export function hasLetterBefore(haystack: Haystack, position: number): boolean {
  const { bytes, origin } = haystack.cover(position);
  let first = position - 1;
  if (first < 0 || bytes[first - origin]! < ASCII) return false;
  while (first > Math.max(0, position - MAX_CHAR_BYTES) && isContinuation(bytes[first - origin]!)) first--;
  const length = charLengthAt(bytes, first - origin, position - origin);
  return length > 1 && first + length === position && covers(letters(), decodeAt(bytes, first - origin, length));
}

/**
 * The byte before `position`, or -1. Where that only seems part of a word, since it ends an escape such as `\n` or
 * `\u003c`, it is what the escape stands for. A terminal's code counts as a space. Each must end as `ESCAPE_END` in src/rules/apart.ts says.
 */
export function byteBefore(haystack: Haystack, position: number): number {
  const byte = position > 0 ? haystack.byteAt(position - 1) : -1;
  if (!isWordByte(byte)) return byte;
  const text = haystack.slice(Math.max(0, position - ESCAPE_REACH), position).toString('latin1');
  const escaped = escapedAtEnd(Buffer.from(text.replace(SYSLOG_ESCAPE, '\\'), 'latin1'));
  if (escaped >= 0) return Math.min(ASCII, escaped);
  TERMINAL_CODE.lastIndex = text.length;
  return TERMINAL_CODE.test(text) ? SPACE : byte;
}

export class WordEdges {
  private fallback: { readonly searcher: Searcher; readonly groups: GroupFinder } | undefined;

  constructor(private readonly tree: Node) {}

  get memoryBytes(): number {
    return this.fallback ? this.fallback.searcher.memoryBytes + this.fallback.groups.memoryBytes : 0;
  }

  /**
   * Takes what the search found, and gives the end of the regex's first choice from `start` that touches no letter, or
   * -1. So `Zo|Zoë` finds `Zoë`. Throws `Starved` if that needs later bytes.
   */
  endOf(haystack: Haystack, start: number, end: number, begin: number): number {
    if (hasLetterBefore(haystack, start)) return -1;
    if (!hasLetterAt(haystack, end)) return end;
    const { searcher, groups } = (this.fallback ??= this.withBreakAfter());
    searcher.begin();
    const outcome = searcher.find(haystack, start, start + 1);
    if (outcome === 'open') throw new Starved(haystack.readableEnd + 1);
    const other = outcome === 'found' ? groups.find(haystack, start, searcher.end, begin)[2]! : start;
    return other > start ? other : -1;
  }

  /** The regex, an empty group that marks its end, and then what is no letter: also a byte that is not UTF-8. */
  private withBreakAfter(): NonNullable<WordEdges['fallback']> {
    const textEnd = assertion(TEXT_END);
    const cutShort = sequence([set([0xc2, 0xf4], true), choice([set([0, 0x7f, 0xc0, 0xff], true), textEnd])]);
    const noLetter = choice([
      set(complement(letters()), false),
      set([0x80, 0xc1, 0xf5, 0xff], true),
      cutShort,
      textEnd,
    ]);
    const tree = sequence([this.tree, group(EMPTY, 1), noLetter]);
    return { searcher: new Searcher(tree, EMPTY), groups: new GroupFinder(tree) };
  }
}
