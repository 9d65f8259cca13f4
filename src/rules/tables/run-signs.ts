/**
 * Signs of encoded runs, as hidden rules that are numbered after a set's own. Their windows are the last groups of the
 * tables, and are left out of the count unless a scan asks for them. Like all tables they may say "maybe" too often,
 * but each run that counts has a sign in it.
 */
import { EMPTY } from '../../regex/ast.js';
import { windowOf } from '../../regex/byte-window.js';
import { parse } from '../../regex/parse.js';
import {
  ARCHIVE_STARTS,
  BESIDE_CHARS,
  CONTAINER_MARKS,
  DIGITS,
  isTextByte,
  MIN_DIGITS,
  RULER_CHARS,
  STRETCH_BYTES,
  TEXT_AFTER,
  TEXT_BEFORE,
  WRAP_WIDTHS,
  type DigitLayer,
} from '../encodings.js';
import { SPELLINGS, type SpellingName } from '../spellings.js';
import { buildCheckDfa } from './check-dfa.js';
import { MAYBE, SCREEN_BASE64, SCREEN_ESCAPES, SCREEN_HEX, SCREEN_PERCENT, SCREEN_QUOTED } from './layout.js';
import { buildVetoDfa } from './veto.js';
import { BYTES, windowsFor, type AnchoredRule, type RuleWindow } from './windows.js';

/** What a sign can be of. */
export type Signed = DigitLayer | 'percent' | 'escape' | 'quoted-printable' | 'wide' | SpellingName;

interface Sign {
  readonly of: readonly Signed[];
  readonly lead: string;
  readonly rest: string;
  /** In place of a lead: where this comes just before it, an earlier sign stands for the same run. */
  readonly unlessAfter?: string;
  /** Of its window. Together they fit one group. */
  readonly bitCount: number;
  /** How a GPU screens its run. */
  readonly screen?: number;
}

/** With the keyed ones of spellings. */
export const MAX_SIGNS = 22;

/**
 * One sign is enough for a run, so a backslash escape within so many characters of another has none. Most lines of a log
 * then have one, and the screen stage has room for them. A long line still has some, by which its work is shared out.
 */
const ESCAPE_GAP = 64;

/** Tests the decoded byte at an offset. */
type ByteTest = (byte: number, offset: number) => boolean;

const re = String.raw;
const anyOf = (patterns: readonly string[]): string => `(?:${patterns.join('|')})`;
const classOf = (bytes: readonly number[]): string => `[${bytes.map((byte) => re`\x{${byte.toString(16)}}`).join('')}]`;
const isWideByte: ByteTest = (byte, offset) => (offset % 2 === 0 ? isTextByte(byte) : byte === 0);

/** So many digits, all of whose whole bytes pass. With `fails`, any so many bytes that are not such. */
function digitsFor(layer: DigitLayer, count: number, test: ByteTest, fails = false): string {
  const { values, bits } = DIGITS[layer];
  const known = new Map<number, string>();
  /** Empty if nothing matches. */
  function from(index: number, pending: number): string {
    if (index === count) return fails ? '' : '(?:)';
    const key = 256 * index + pending;
    if (known.has(key)) return known.get(key)!;
    const left = ((index + 1) * bits) % 8;
    const bytesByTail = new Map<string, number[]>();
    for (const byte of BYTES) {
      const value = (pending << bits) | values[byte]!;
      const isWhole = left < bits;
      const passes = value >= 0 && (!isWhole || test(value >> left, Math.floor(((index + 1) * bits) / 8) - 1));
      const tail = passes ? from(index + 1, value & ((1 << left) - 1)) : fails ? `(?s:.{${count - index - 1}})` : '';
      if (tail && !bytesByTail.get(tail)?.push(byte)) bytesByTail.set(tail, [byte]);
    }
    const branches = [...bytesByTail].map(([tail, bytes]) => classOf(bytes) + tail);
    return known.set(key, branches.length > 0 ? anyOf(branches) : '').get(key)!;
  }
  return from(0, 0);
}

/** The counts are those of the windows' bits. */
function digitSigns(layer: DigitLayer, textBits: number, wideBits: number, markBits: number): Sign[] {
  const { values, bits, group } = DIGITS[layer];
  const of = [layer];
  const other = classOf(BYTES.filter((byte) => values[byte]! < 0));
  const groupBytes = (group * bits) / 8;
  const groups = STRETCH_BYTES / groupBytes;
  const text = digitsFor(layer, group, isTextByte);
  const tails = Array.from({ length: group }, (_, count) => digitsFor(layer, count, isTextByte));
  const wide = [0, groupBytes].map((first) => digitsFor(layer, group, (byte, at) => isWideByte(byte, first + at)));
  const marks = CONTAINER_MARKS.map(([, hex]) => {
    const mark = Buffer.from(hex, 'hex').subarray(0, 3);
    // Further digits fill the window, but only as many as every run has.
    const count = Math.max(Math.min(markBits - 1, MIN_DIGITS), Math.ceil((8 * mark.length) / bits));
    return digitsFor(layer, count, (byte, at) => at >= mark.length || byte === mark[at]);
  });
  return [
    // Only the start of a stretch, or a long one would have a sign in each group.
    { of, lead: digitsFor(layer, group, isTextByte, true), rest: `${text}{${groups}}`, bitCount: textBits },
    {
      of,
      lead: other,
      rest: `${text}{${MIN_DIGITS / group},${groups - 1}}${anyOf(tails)}${other}`,
      bitCount: 9,
      screen: layer === 'hex' ? SCREEN_HEX : SCREEN_BASE64,
    },
    { of, lead: '', rest: `(?:${wide.join('')}){${groups / 2}}`, bitCount: wideBits },
    { of, lead: other, rest: anyOf(marks), bitCount: markBits },
  ];
}

/** All but the last 8 digits of a line that a wrapped run may go on from. */
function fullLine(layer: DigitLayer): string {
  const { values } = DIGITS[layer];
  const [other, digit] = [true, false].map((isOther) => classOf(BYTES.filter((byte) => values[byte]! < 0 === isOther)));
  return other! + anyOf([...WRAP_WIDTHS].map((width) => `${digit!}{${width - 8}}`));
}

function makeSigns(): Sign[] {
  const digit = classOf(BYTES.filter((byte) => DIGITS.base64.values[byte]! >= 0));
  const char = classOf(BYTES.filter(isTextByte));
  const letters = re`abfnrtuUvx0-3"'/\\`;
  const plain = re`(?:[\t -\[\]-~]|\\[^${letters}])`;
  const escape = re`\\[${letters}]`;
  const longEscape = re`\\{1,2}(?:[xuU][0-9A-Fa-f]{2}|[0-3][0-7]{2})`;
  const percent = '%[0-9A-Fa-f]{2}';
  const quoted = '=(?:0[9AD]|[289A-F][0-9A-F]|3[A-F]|[46]0|[57][B-F])';
  const noTextAfter = re`[\t\r -~]{0,${BESIDE_CHARS - 1}}[^\t\n\r -~]`;
  const colour = re`\x1b\[[0-9;]*[mK]`;
  const entity = re`&(?:#[0-9xX][0-9A-Fa-f;]|(?:amp|lt|gt|quot|apos|nbsp);)`;
  const [inLine, inWord] = [re`[\t\x1b -~]*`, '[!#-&(-;=?-_a-~]*'];
  return [
    ...digitSigns('base64', 13, 6, 4),
    // Any short number fits the first digits of some mark.
    ...digitSigns('hex', 13, 8, 7),
    // Both are rare, so they can share a window.
    {
      of: ['base64', 'fullwidth'],
      lead: '',
      rest: `[/_+n-]${anyOf(ARCHIVE_STARTS)}|${SPELLINGS.fullwidth.sign.source}`,
      bitCount: 5,
    },
    {
      of: ['base64', 'hex'],
      lead: anyOf([fullLine('base64'), fullLine('hex')]),
      // A line feed after the indentation may be padding.
      rest: re`${digit}{8}\r?\n(?:[ \t]*${digit}|[ \t]+\n)`,
      bitCount: 10,
    },
    {
      of: ['percent'],
      lead: '',
      rest: percent + TEXT_AFTER,
      unlessAfter: percent + inWord,
      bitCount: 4,
      screen: SCREEN_PERCENT,
    },
    {
      of: ['escape'],
      lead: re`[^\t -~]${plain}{0,${ESCAPE_GAP - 1}}|${plain}{${ESCAPE_GAP}}`,
      rest: anyOf([escape + TEXT_AFTER, longEscape]),
      bitCount: 3,
      screen: SCREEN_ESCAPES,
    },
    {
      of: ['escape', 'percent'],
      lead: TEXT_BEFORE,
      rest: anyOf([escape, percent]) + noTextAfter,
      bitCount: 3,
      screen: SCREEN_PERCENT,
    },
    { of: ['escape'], lead: '', rest: colour, unlessAfter: colour + inLine, bitCount: 3, screen: SCREEN_ESCAPES },
    {
      of: ['escape'],
      lead: '',
      rest: entity,
      unlessAfter: entity + inLine,
      bitCount: 5,
      screen: SCREEN_ESCAPES,
    },
    {
      of: ['quoted-printable'],
      lead: '',
      rest: quoted + TEXT_AFTER,
      unlessAfter: re`${quoted}[\t -~]*`,
      bitCount: 4,
      screen: SCREEN_QUOTED,
    },
    { of: ['quoted-printable'], lead: TEXT_BEFORE, rest: quoted + noTextAfter, bitCount: 4, screen: SCREEN_QUOTED },
    {
      of: ['quoted-printable'],
      lead: `[^=]={0,${RULER_CHARS - 2}}`,
      rest: re`=\r\n|=\n${TEXT_AFTER}`,
      bitCount: 3,
      screen: SCREEN_QUOTED,
    },
    { of: ['quoted-printable'], lead: TEXT_BEFORE, rest: re`=\n${noTextAfter}`, bitCount: 3, screen: SCREEN_QUOTED },
    // A line feed before it may be padding, and so does not show that the text began earlier.
    { of: ['wide'], lead: re`(?s:[^\t\r -~].|.[^\x00])`, rest: re`(?:${char}\x00){5}${char}`, bitCount: 10 },
  ];
}

const MAX_STATES = 512;

export interface CompiledSign extends Pick<AnchoredRule, 'forward' | 'backward'> {
  readonly of: readonly Signed[];
  readonly screen: number;
  readonly windows: readonly RuleWindow[];
}

let compiled: readonly CompiledSign[] | undefined;

/** They are the same for every set, and take longer than a small one. Their windows have yet to get a rule. */
export function compiledSigns(): readonly CompiledSign[] {
  return (compiled ??= makeSigns().map(({ of, bitCount, screen = 0, unlessAfter, ...patterns }) => {
    const lead = patterns.lead ? parse(patterns.lead, { bytes: true }) : EMPTY;
    const rest = parse(patterns.rest, { bytes: true });
    const forward = buildCheckDfa(rest, false, MAX_STATES);
    let backward = lead === EMPTY ? undefined : buildCheckDfa(lead, true, MAX_STATES);
    // The first byte that it reads is the anchor's own.
    if (unlessAfter) backward = buildVetoDfa(parse(`${unlessAfter}.`, { bytes: true }), true, MAYBE);
    const anchor = { lead, rest, window: windowOf([rest]), cost: 0, route: [0] as const };
    const whole = windowsFor({ rule: 0, anchor, isBytes: true, forward, backward });
    const windows = whole.map((window) => ({ ...window, bitCount: Math.min(bitCount, window.bitCount) }));
    return { of, screen, forward, backward, windows };
  }));
}
