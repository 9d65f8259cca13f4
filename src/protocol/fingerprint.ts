/**
 * A fingerprint is 32 hex digits. Most are a hash of the secret. Whoever has that can try guesses against it, so without
 * a key, a guessable secret has a fingerprint of its place: a stem, which stays when it moves, then its line and column.
 */
import type { Hit } from './hit.js';

export const FINGERPRINT_LENGTH = 32;
export const STEM_LENGTH = 16;

/**
 * A worker does not know a hit's line. In a hit table it writes one of these marks and the stem, and after the second
 * mark also the hash, which saved baselines may have.
 */
export const OF_PLACE = 1;
export const OF_PLACE_WITH_HASH = 2;

export const hexOf = (word: number): string => (word >>> 0).toString(16).padStart(8, '0');
export const stemOf = (fingerprint: string): string => fingerprint.slice(0, STEM_LENGTH);

export function isOfPlace({ fingerprint, line, column }: Hit): boolean {
  return fingerprint.slice(STEM_LENGTH) === hexOf(line) + hexOf(column);
}

/** Each byte's two digits, as a little-endian word. */
const DIGIT_PAIRS = Uint16Array.from({ length: 256 }, (_, byte) => Buffer.from(hexOf(byte)).readUInt16LE(6));

/** Writes `hexOf(word)`, and returns where it ended. */
export function putHex(view: DataView, at: number, word: number): number {
  view.setInt32(at, DIGIT_PAIRS[word >>> 24]! | (DIGIT_PAIRS[(word >>> 16) & 0xff]! << 16), true);
  view.setInt32(at + 4, DIGIT_PAIRS[(word >>> 8) & 0xff]! | (DIGIT_PAIRS[word & 0xff]! << 16), true);
  return at + 8;
}
