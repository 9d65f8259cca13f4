/** What PDF.js does not tell about a PDF's raw bytes. */
import { inflateSync } from 'node:zlib';
import { TooMuchText } from './reading.js';

/** A string of printable ASCII without escapes, which reads the same in the file as it does when shown. */
const LITERAL = /\(( *)([ -'*-[\]-~]{6,65536})\)/g;
const STREAM = />>\s{0,8}stream\r?\n/g;
/** A linearized PDF also has such an end after its first page, with the offset 0. */
const REVISION_END = /startxref\s{1,8}0{0,20}[1-9]\d{0,20}\s{1,8}%%EOF/g;
const ALL_STREAMS_RATIO = 8;
const DICTIONARY_BYTES = 1024;

/** The offsets of each such string, without the spaces around it. */
export function literalsIn(bytes: Buffer): Map<string, number[]> {
  const literals = new Map<string, number[]>();
  for (const { index, 1: spaces, 2: body } of bytes.toString('latin1').matchAll(LITERAL)) {
    const [text, start] = [body!.trimEnd(), index + 1 + spaces!.length];
    if (!literals.get(text)?.push(start)) literals.set(text, [start]);
  }
  return literals;
}

/**
 * PDF.js checks no checksum, and reads what it can of a corrupt stream without a word. It would also take minutes over
 * a bomb, so this throws for a stream of more than `maxBytes`, or for many times that in all.
 */
export function hasCorruptStream(bytes: Buffer, maxBytes: number): boolean {
  const text = bytes.toString('latin1');
  let room = ALL_STREAMS_RATIO * maxBytes;
  let isCorrupt = false;
  for (const { index, 0: mark } of text.matchAll(STREAM)) {
    const before = text.slice(Math.max(0, index - DICTIONARY_BYTES), index);
    const dictionary = before.slice(Math.max(0, before.lastIndexOf('obj')));
    if (!/\/Filter\s*\[?\s*\/FlateDecode/.test(dictionary) || /\/Subtype\s*\/Image|\/Length\s+0\b/.test(dictionary))
      continue;
    try {
      room -= inflateSync(bytes.subarray(index + mark.length), { maxOutputLength: maxBytes }).length;
    } catch (error) {
      if (error instanceof RangeError) throw new TooMuchText();
      isCorrupt = true;
    }
    if (room < 0) throw new TooMuchText();
  }
  return isCorrupt;
}

/** Saving may add to a PDF and leave what it was before. Gives the end of each such revision, oldest first. */
export function earlierRevisionsIn(bytes: Buffer): number[] {
  const text = bytes.toString('latin1');
  const ends = Array.from(text.matchAll(REVISION_END), ({ index, 0: mark }) => index + mark.length);
  // With more objects after it, even the last is an earlier one.
  return ends.filter((end) => end < ends.at(-1)! || /\d obj/.test(text.slice(end)));
}
