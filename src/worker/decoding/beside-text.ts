/** Compressed bytes are full of short escapes by chance, so those count only beside text. */
import { LINE_FEED, type Haystack } from '../../regex/haystack.js';
import { MAX_CHAR_BYTES } from '../../regex/utf8.js';
import { BESIDE_CHARS, isTextByte, TEXT_AFTER, TEXT_BEFORE } from '../../rules/encodings.js';
import { BUT_LINE_FEED, endOfRun } from '../byte-runs.js';

const BESIDE_BYTES = BESIDE_CHARS * MAX_CHAR_BYTES;
// eslint-disable-next-line no-restricted-globals -- they are joined from fixed parts
const [ENDS_AS_TEXT, STARTS_AS_TEXT] = [new RegExp(`${TEXT_BEFORE}$`), new RegExp(`^${TEXT_AFTER}`)];

export function isBesideText(text: Haystack, start: number, end: number): boolean {
  for (let next = end, byte; isTextByte((byte = text.peek(next++)));)
    if (byte === LINE_FEED || next === end + BESIDE_CHARS) return true;
  // Both reach far enough that an added line feed can only stand for a real one, or for the text's edge.
  const before = text.slice(Math.max(text.begin, start - BESIDE_BYTES), start).toString('latin1');
  if (ENDS_AS_TEXT.test(`\n${before}`)) return true;
  const after = text.slice(end, endOfRun(text, start, end, BUT_LINE_FEED, end + BESIDE_BYTES)).toString('latin1');
  return STARTS_AS_TEXT.test(`${after}\n`);
}
