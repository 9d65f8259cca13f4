/** What a hit always says about its secret: a fingerprint and a preview. */
import { createHash, createHmac, hash } from 'node:crypto';
import type { Haystack } from '../regex/haystack.js';
import { FINGERPRINT_LENGTH } from './hit-table.js';

const PREVIEW_CHARS = 4;
/** The preview is at most this share of the secret. */
const PREVIEW_SHARE = 1 / 4;
/** What fits in here is hashed in one call, which takes half the time and leaves no native object to collect. */
const scratch = Buffer.alloc(4096);

/** The fingerprint followed by the preview. `prefix` is what is hashed before the secret. */
export function labelOf(prefix: string, haystack: Haystack, start: number, end: number, key?: string): string {
  return digestOf(prefix, haystack, start, end, key).slice(0, FINGERPRINT_LENGTH) + preview(haystack, start, end);
}

function digestOf(prefix: string, haystack: Haystack, start: number, end: number, key?: string): string {
  if (key === undefined && 3 * prefix.length + end - start <= scratch.length) {
    let length = scratch.write(prefix);
    for (let at = start; at < end; at++) scratch[length++] = haystack.byteAt(at);
    return hash('sha256', scratch.subarray(0, length));
  }
  const digest = key === undefined ? createHash('sha256') : createHmac('sha256', key);
  digest.update(prefix);
  for (const chunk of haystack.chunks(start, end)) digest.update(chunk);
  return digest.digest('hex');
}

/** Invalid bytes become U+FFFD. */
function preview(haystack: Haystack, start: number, end: number): string {
  const charEnds = [start];
  for (let at = start; at < end && charEnds.length <= PREVIEW_CHARS / PREVIEW_SHARE; charEnds.push(at)) {
    const length = haystack.charLengthAt(at);
    at += at + length <= end ? length : 1;
  }
  return haystack.slice(start, charEnds[Math.floor((charEnds.length - 1) * PREVIEW_SHARE)]!).toString();
}
