/** What a hit always says about its secret: a fingerprint and a preview. */
import { createHash, createHmac, hash } from 'node:crypto';
import { FINGERPRINT_LENGTH } from '../protocol/hit-table.js';
import type { Span } from '../protocol/hit.js';
import type { Haystack } from '../regex/haystack.js';

const PREVIEW_CHARS = 4;
/** The preview is at most this share of the secret. */
const PREVIEW_SHARE = 1 / 4;
/** What fits in here is hashed in one call, which takes half the time and leaves no native object to collect. */
const scratch = Buffer.alloc(4096);

const MAX_REMEMBERED_BYTES = 48;
const MAX_REMEMBERED = 4096;

/** For one rule in one input. */
export class Labeller {
  /** What is hashed before the secret. */
  private readonly prefix: string;
  /** By a hash of the secret. Where hits are dense the same few short ones recur, and SHA-256 would be most of the work. */
  private readonly remembered = new Map<number, { secret: number[]; label: string }>();

  constructor(
    ruleId: string,
    inputName: string,
    private readonly key: string | undefined,
  ) {
    this.prefix = `${ruleId}\0${inputName}\0`;
  }

  /** A hit's JSON from the fingerprint's value to the end of the preview's. */
  label(haystack: Haystack, { start, end }: Span): string {
    if (end - start > MAX_REMEMBERED_BYTES) return this.labelAnew(haystack, start, end);
    const { remembered } = this;
    const secret: number[] = [];
    let slot = 0;
    for (let at = start; at < end; at++) {
      const byte = haystack.byteAt(at);
      secret.push(byte);
      slot = Math.imul(slot ^ byte, 0x01000193);
    }
    const known = remembered.get(slot >> 2);
    if (known?.secret.length === secret.length && known.secret.every((byte, i) => byte === secret[i])) {
      return known.label;
    }
    if (remembered.size >= MAX_REMEMBERED) remembered.clear();
    const label = this.labelAnew(haystack, start, end);
    remembered.set(slot >> 2, { secret, label });
    return label;
  }

  private labelAnew(haystack: Haystack, start: number, end: number): string {
    const digest = digestOf(this.prefix, haystack, start, end, this.key);
    return `${digest.slice(0, FINGERPRINT_LENGTH)}","preview":${JSON.stringify(preview(haystack, start, end))}`;
  }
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
