/** What PDF.js does not tell about a PDF's raw bytes. */
import { inflateSync } from 'node:zlib';

/** A string of printable ASCII without escapes, which reads the same in the file as it does when shown. */
const LITERAL = /\(( *)([ -'*-[\]-~]{6,65536})\)/g;
const STREAM = />>\s{0,8}stream\r?\n/g;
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

/** PDF.js checks no checksum, and reads what it can of a corrupt stream without a word. */
export function hasCorruptStream(bytes: Buffer): boolean {
  const text = bytes.toString('latin1');
  for (const { index, 0: mark } of text.matchAll(STREAM)) {
    const before = text.slice(Math.max(0, index - DICTIONARY_BYTES), index);
    const dictionary = before.slice(Math.max(0, before.lastIndexOf('obj')));
    if (!/\/Filter\s*\[?\s*\/FlateDecode/.test(dictionary) || /\/Subtype\s*\/Image|\/Length\s+0\b/.test(dictionary))
      continue;
    try {
      inflateSync(bytes.subarray(index + mark.length));
    } catch {
      return true;
    }
  }
  return false;
}
