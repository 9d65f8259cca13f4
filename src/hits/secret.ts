/** What a hit says about its secret: a fingerprint, a preview and, on request, the text. */
import { createHash, createHmac } from 'node:crypto';
import type { Haystack } from '../regex/haystack.js';
import { FINGERPRINT_LENGTH } from './hit-table.js';

const PREVIEW_CHARS = 4;
/** The preview is at most this share of the secret. */
const PREVIEW_SHARE = 1 / 4;

export function fingerprint(ruleId: string, inputName: string, secret: Iterable<Uint8Array>, key?: string): string {
  const hash = key === undefined ? createHash('sha256') : createHmac('sha256', key);
  hash.update(`${ruleId}\0${inputName}\0`);
  for (const chunk of secret) hash.update(chunk);
  return hash.digest('hex').slice(0, FINGERPRINT_LENGTH);
}

export function preview(haystack: Haystack, start: number, end: number): string {
  const charEnds = [start];
  for (let at = start; at < end && charEnds.length <= PREVIEW_CHARS / PREVIEW_SHARE; charEnds.push(at)) {
    const length = haystack.charLengthAt(at);
    at += at + length <= end ? length : 1;
  }
  return textOf(haystack, start, charEnds[Math.floor((charEnds.length - 1) * PREVIEW_SHARE)]!);
}

/** Invalid bytes become U+FFFD. */
export function textOf(haystack: Haystack, start: number, end: number): string {
  const bytes = Buffer.allocUnsafe(end - start);
  let filled = 0;
  for (const chunk of haystack.chunks(start, end)) {
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  return bytes.toString();
}
