/** The passes over a text that undo its layers. A secret that several of them find belongs to the first. */
import type { Layer } from '../../protocol/decodings.js';
import type { Encoding } from '../../protocol/signatures.js';
import type { Haystack } from '../../regex/haystack.js';
import { STRETCH_BYTES, type DigitLayer } from '../../rules/encodings.js';
import { SPELLINGS, type SpellingName } from '../../rules/spellings.js';
import type { Signed } from '../../rules/tables/run-signs.js';
import { escapedLines, spelledLines } from './cells.js';
import { DIGIT_CODECS, utf16Codec, WIDE, type LineCodec, type RunCodec } from './codecs.js';
import { PERCENT_ESCAPES, QUOTED_PRINTABLE, TEXT_ESCAPES, type EscapeCodec } from './escapes.js';
import type { NextPlace } from './places.js';
import { DEFAULT_PORTS, FULL_WIDTH, MAPPED_ADDRESSES } from './respelling.js';
import { digitRuns, percentRuns, type EncodedRun } from './runs.js';
import { utf16Runs, wideRuns } from './wide.js';

/**
 * `digits` hide all of their text. A hit in them, or in a `word`, spans the run. A hit in a `line` or in `wide` text has
 * its own span.
 */
type Kind =
  | { readonly kind: 'digits' | 'word' | 'wide'; readonly codec: RunCodec }
  | { readonly kind: 'line'; readonly codec: LineCodec };

export type Pass = Kind & {
  readonly layer: Layer;
  readonly signed: Signed;
  /** Set if it undoes one. That uncovers no other run, so its text is not searched for any. */
  readonly spelling?: SpellingName;
  /** Set if it reads wide text beyond ASCII. */
  readonly encoding?: Encoding;
  /** Whether it reads that at odd offsets. It then gives only the hits that have such a character, and read no worse so. */
  readonly isOdd?: boolean;
  /** It gives only the hits that have such a character, to tell which others they displace. */
  readonly isProbe?: boolean;
  /** In order. `isSigned` says that only runs with a sign count. */
  runsIn(text: Haystack, from: number, to: number, next: NextPlace, isSigned: boolean): Iterable<EncodedRun>;
};

/** As for `strings`. Tables of small numbers are full of such short runs, so a sign takes more. */
export const MIN_WIDE_CHARS = 4;

const digitPass = (layer: DigitLayer): Pass => ({
  layer,
  signed: layer,
  codec: DIGIT_CODECS[layer],
  kind: 'digits',
  runsIn: (text, from, to, next) => digitRuns(text, from, to, next, layer),
});
const minWideChars = (isSigned: boolean): number => (isSigned ? STRETCH_BYTES / 2 : MIN_WIDE_CHARS);
const widePass = (isSecond: boolean): Pass => ({
  layer: 'wide',
  signed: 'wide',
  codec: WIDE,
  kind: 'wide',
  runsIn: (text, from, to, next, isSigned) => wideRuns(text, from, to, next, minWideChars(isSigned), isSecond),
});
const utf16Pass = (isBigEndian: boolean, parity: 0 | 1): Pass => ({
  layer: 'wide',
  signed: 'wide',
  codec: utf16Codec(isBigEndian),
  kind: 'wide',
  encoding: isBigEndian ? 'utf-16be' : 'utf-16le',
  runsIn: (text, from, to, next, isSigned) =>
    utf16Runs(text, from, to, next, minWideChars(isSigned), isBigEndian, parity),
  isOdd: parity === 1,
});
const linePass = (signed: Signed, codec: EscapeCodec): Pass => ({
  layer: 'escape',
  signed,
  codec,
  kind: 'line',
  runsIn: (text, from, to, next) => escapedLines(text, from, to, next, codec),
});
const spellingPass = (layer: Layer, spelling: SpellingName, codec: LineCodec): Pass => ({
  layer,
  signed: spelling,
  spelling,
  codec,
  kind: 'line',
  runsIn: (text, from, to, next) => spelledLines(text, from, to, next, SPELLINGS[spelling].sign),
});

export const PASSES: readonly Pass[] = [
  digitPass('base64'),
  digitPass('hex'),
  { layer: 'percent', signed: 'percent', codec: PERCENT_ESCAPES, kind: 'word', runsIn: percentRuns },
  widePass(false),
  widePass(true),
  utf16Pass(false, 0),
  utf16Pass(true, 0),
  utf16Pass(false, 1),
  utf16Pass(true, 1),
  linePass('escape', TEXT_ESCAPES),
  // Apart from the others, since `=` is common, and `key=2F` must not hide a key from them.
  linePass('quoted-printable', QUOTED_PRINTABLE),
  spellingPass('address', 'port', DEFAULT_PORTS),
  spellingPass('address', 'mapped', MAPPED_ADDRESSES),
  spellingPass('fullwidth', 'fullwidth', FULL_WIDTH),
];

/** They find the hits of which another pass sees only a part, or a garbled form. */
export const PROBES = PASSES.filter(({ encoding }) => encoding).map((pass) => ({ ...pass, isProbe: true }));

export const keepsText = ({ kind }: Pass): boolean => kind === 'word' || kind === 'line';
export const keepsSpans = ({ kind }: Pass): boolean => kind === 'line' || kind === 'wide';
/** Of the passes over lines, only one can put the rows of a table into a line. */
export const showsTables = ({ kind, codec }: Pass): boolean => kind !== 'line' || codec === TEXT_ESCAPES;
