/** What a hit always says about its secret: a fingerprint and a preview. It is written as bytes, since hits can be dense. */
import { createHash, createHmac, hash } from 'node:crypto';
import { FINGERPRINT_LENGTH } from '../protocol/hit-table.js';
import type { Span } from '../protocol/hit.js';
import type { Haystack } from '../regex/haystack.js';

const PREVIEW_CHARS = 4;
/** The preview is at most this share of the secret. */
const PREVIEW_SHARE = 1 / 4;
const BETWEEN = '","preview":';
const PREVIEW_AT = FINGERPRINT_LENGTH + BETWEEN.length;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];

/** The last label: a hit's JSON from the fingerprint's value to the end of the preview's. */
export const label = Buffer.alloc(PREVIEW_AT + 64);
label.write(BETWEEN, FINGERPRINT_LENGTH);

/** What fits in here is hashed in one call, which takes half the time and leaves no native object to collect. */
const scratch = Buffer.alloc(4096);
/** Its first bytes, by their number. Making a view costs a good part of a hash. */
const scratchViews: Buffer[] = [];
/** The labeller whose prefix is at the start of `scratch`. */
let scratchOwner = 0;

/** Where hits are dense the same few short secrets often recur, and SHA-256 would be most of the work. */
const MAX_REMEMBERED_BYTES = 48;
const CREDIT_PER_RECALL = 4;
const SLOT_BITS = 12;
const SLOT_BYTES = MAX_REMEMBERED_BYTES + FINGERPRINT_LENGTH;
/** Per slot: a secret and its fingerprint, whose labeller that was, and the secret's length. */
const remembered = new Uint8Array(SLOT_BYTES << SLOT_BITS);
const owners = new Float64Array(1 << SLOT_BITS);
const lengths = new Uint8Array(1 << SLOT_BITS);

let labellers = 0;

/** For one rule in one input. */
export class Labeller {
  private readonly id = ++labellers;
  /** What is hashed before the secret. */
  private readonly prefix: Buffer;
  /** Each new secret takes one, and each that recurs gives some back. At 0, remembering has not paid, and stops. */
  private credit = 1024;

  constructor(
    ruleId: string,
    inputName: string,
    private readonly key: string | undefined,
  ) {
    this.prefix = Buffer.from(`${ruleId}\0${inputName}\0`);
  }

  /** Fills `label`, and returns its length. */
  write(haystack: Haystack, { start, end }: Span): number {
    const { prefix, id } = this;
    const length = end - start;
    if (length === 0 || prefix.length + length > scratch.length) {
      setFingerprint(this.digestOf([prefix], haystack.chunks(start, end)));
      return writePreview(haystack, start, end);
    }
    if (scratchOwner !== id) prefix.copy(scratch);
    scratchOwner = id;
    const from = prefix.length;
    const { bytes, origin } = haystack.cover(start);
    if (end <= haystack.to) for (let i = 0, at = start - origin; i < length; i++) scratch[from + i] = bytes[at + i]!;
    else haystack.copyTo(scratch.subarray(from, from + length), start);
    if (length <= MAX_REMEMBERED_BYTES && this.credit > 0) this.recall(from, length);
    else this.hashScratch(from + length);
    return writePreview(haystack, start, end);
  }

  private hashScratch(length: number): void {
    const whole = (scratchViews[length] ??= scratch.subarray(0, length));
    setFingerprint(this.key === undefined ? hash('sha256', whole) : this.digestOf([whole]));
  }

  private recall(from: number, length: number): void {
    let mixed = 0;
    for (let i = 0; i < length; i++) mixed = Math.imul(mixed ^ scratch[from + i]!, 0x9e3779b1);
    const slot = mixed >>> (32 - SLOT_BITS);
    const at = SLOT_BYTES * slot;
    let isKnown = owners[slot] === this.id && lengths[slot] === length;
    for (let i = 0; isKnown && i < length; i++) isKnown = remembered[at + i] === scratch[from + i];
    this.credit += isKnown ? CREDIT_PER_RECALL : -1;
    if (isKnown) {
      for (let i = 0; i < FINGERPRINT_LENGTH; i++) label[i] = remembered[at + length + i]!;
      return;
    }
    this.hashScratch(from + length);
    owners[slot] = this.id;
    lengths[slot] = length;
    for (let i = 0; i < length; i++) remembered[at + i] = scratch[from + i]!;
    for (let i = 0; i < FINGERPRINT_LENGTH; i++) remembered[at + length + i] = label[i]!;
  }

  private digestOf(...parts: Iterable<Uint8Array>[]): string {
    const digest = this.key === undefined ? createHash('sha256') : createHmac('sha256', this.key);
    for (const chunks of parts) for (const chunk of chunks) digest.update(chunk);
    return digest.digest('hex');
  }
}

function setFingerprint(hex: string): void {
  for (let i = 0; i < FINGERPRINT_LENGTH; i++) label[i] = hex.charCodeAt(i);
}

/** Returns where it ends. Invalid bytes become U+FFFD. */
function writePreview(haystack: Haystack, start: number, end: number): number {
  if (start === end) return PREVIEW_AT + label.write('""', PREVIEW_AT);
  let chars = 0;
  const { bytes, origin } = haystack.cover(start);
  // Most secrets are ASCII, whose characters are counted without decoding.
  const most = Math.min(end - start, PREVIEW_CHARS / PREVIEW_SHARE, haystack.to - start);
  for (const first = start - origin; chars < most && bytes[first + chars]! < 0x80;) chars++;
  for (let at = start + chars; at < end && chars < PREVIEW_CHARS / PREVIEW_SHARE; chars++)
    at = afterChar(haystack, at, end);
  let at = start;
  let to = PREVIEW_AT + 1;
  let isPlain = true;
  for (let shown = Math.floor(chars * PREVIEW_SHARE); shown > 0; shown--, at = afterChar(haystack, at, end)) {
    const byte = (label[to++] = haystack.byteAt(at));
    isPlain &&= byte >= 0x20 && byte < 0x7f && byte !== QUOTE && byte !== BACKSLASH;
  }
  if (!isPlain) return PREVIEW_AT + label.write(JSON.stringify(haystack.slice(start, at).toString()), PREVIEW_AT);
  label[PREVIEW_AT] = label[to] = QUOTE;
  return to + 1;
}

function afterChar(haystack: Haystack, at: number, end: number): number {
  const length = haystack.byteAt(at) < 0x80 ? 1 : haystack.charLengthAt(at);
  return at + (at + length <= end ? length : 1);
}
