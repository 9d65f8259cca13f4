/** What a hit always says about its secret: a fingerprint, a preview and an id. It is written as bytes, since hits can be dense. */
import { hash } from 'node:crypto';
import { FINGERPRINT_LENGTH, OF_PLACE, OF_PLACE_WITH_HASH, putHex, STEM_LENGTH } from '../protocol/fingerprint.js';
import type { Span } from '../protocol/hit.js';
import type { MatchOptions } from '../protocol/piece.js';
import type { Haystack } from '../regex/haystack.js';
import { isGuessable, type SecretKind } from './guessable.js';
import { MAX_READ_BYTES, secretBytes, SecretHashes } from './secret-hashes.js';

const PREVIEW_CHARS = 4;
/** The preview is at most this share of the secret. */
const PREVIEW_SHARE = 1 / 4;
const BEFORE_ID = '","secretId":"';
const BEFORE_PREVIEW = '","preview":';
const ID_AT = FINGERPRINT_LENGTH + BEFORE_ID.length;
const HIDDEN_HASH_AT = 1 + STEM_LENGTH;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];

/** The last label: a hit's JSON from the fingerprint's value to the end of the preview's. */
export const label = Buffer.alloc(256);
const labelView = new DataView(label.buffer, label.byteOffset, label.length);
/** It tells which fields the label is laid out for. */
let previewAt = 0;

/** Where hits are dense the same few short secrets often recur, and SHA-256 would be most of the work. */
const MAX_REMEMBERED_BYTES = 48;
const CREDIT_PER_RECALL = 4;
const SLOT_BITS = 12;
const SLOT_BYTES = MAX_REMEMBERED_BYTES + 2 * ID_AT;
/** Per slot: a secret and its hashes, whose labeller that was, and the secret's length. */
const remembered = new Uint8Array(SLOT_BYTES << SLOT_BITS);
const rememberedView = new DataView(remembered.buffer);
const owners = new Float64Array(1 << SLOT_BITS);
const lengths = new Uint8Array(1 << SLOT_BITS);

let labellers = 0;

/** For one rule in one input. */
export class Labeller {
  private readonly id = ++labellers;
  private readonly hashes: SecretHashes;
  private readonly ruleId: Buffer;
  /** The first two words of its hash, from which stems are made. */
  private seed: readonly [number, number] | undefined;
  /** Each new secret takes one, and each that recurs gives some back. At 0, remembering has not paid, and stops. */
  private credit = 1024;

  constructor(
    ruleId: string,
    inputName: string,
    private readonly kind: SecretKind,
    private readonly options: Pick<MatchOptions, 'fingerprintKey' | 'hashesAll'>,
  ) {
    this.hashes = new SecretHashes(`${ruleId}\0${inputName}\0`, options.fingerprintKey);
    this.ruleId = this.hashes.prefix.subarray(0, Buffer.byteLength(ruleId));
  }

  /** Fills `label`, and returns its length. The hits of an encoded run have one place, so their `offsetInRun` tells them apart. */
  write(haystack: Haystack, span: Span, offsetInRun: number): number {
    const { kind, options } = this;
    const length = span.end - span.start;
    const at = this.hashes.read(haystack, span);
    const isRandom = !isGuessable(kind, secretBytes, at, at + Math.min(length, MAX_READ_BYTES));
    const isHidden = !isRandom && length > 0 && !this.isRuleId(at, length);
    const shown = isHidden ? kind.previewChars : PREVIEW_CHARS;
    if (!isHidden || options.fingerprintKey !== undefined) {
      this.writeHashes(haystack, span, 0, isRandom || (length > 0 && options.fingerprintKey !== undefined));
      return writePreview(haystack, span, shown);
    }
    if (options.hashesAll) this.writeHashes(haystack, span, HIDDEN_HASH_AT, false);
    else layOut(HIDDEN_HASH_AT, false);
    const end = writePreview(haystack, span, shown);
    this.writeStem(end, length, offsetInRun);
    return end;
  }

  /** As an indicator is. The report shows it anyway. */
  private isRuleId(at: number, length: number): boolean {
    const { ruleId } = this;
    if (length !== ruleId.length || length > MAX_READ_BYTES) return false;
    for (let i = 0; i < length; i++) {
      const byte = secretBytes[at + i]!;
      if (byte !== ruleId[i] && lowerCase(byte) !== lowerCase(ruleId[i]!)) return false;
    }
    return true;
  }

  /** It is made only of what the hit shows in other fields. */
  private writeStem(previewEnd: number, length: number, offsetInRun: number): void {
    if (!this.seed) {
      const digits = hash('sha256', this.hashes.prefix);
      this.seed = [parseInt(digits.slice(0, 8), 16) | 0, parseInt(digits.slice(8, 16), 16) | 0];
    }
    let mixed = mix(mix(this.seed[1], length), offsetInRun);
    for (let at = previewAt; at < previewEnd; at++) mixed = mix(mixed, label[at]!);
    label[0] = this.options.hashesAll ? OF_PLACE_WITH_HASH : OF_PLACE;
    putHex(labelView, putHex(labelView, 1, this.seed[0]), mixed);
  }

  /** Writes the hash for a fingerprint at `from`, and then the id. */
  private writeHashes(haystack: Haystack, span: Span, from: number, hasId: boolean): void {
    const length = span.end - span.start;
    const count = (hasId ? ID_AT : 0) + FINGERPRINT_LENGTH;
    layOut(from + count, hasId);
    if (length === 0 || length > MAX_REMEMBERED_BYTES || this.credit <= 0) {
      this.hashSecret(haystack, span, from, hasId);
      return;
    }
    const { secretAt } = this.hashes;
    let mixed = 0;
    for (let i = 0; i < length; i++) mixed = Math.imul(mixed ^ secretBytes[secretAt + i]!, 0x9e3779b1);
    const slot = mixed >>> (32 - SLOT_BITS);
    const at = SLOT_BYTES * slot;
    let isKnown = owners[slot] === this.id && lengths[slot] === length;
    for (let i = 0; isKnown && i < length; i++) isKnown = remembered[at + i] === secretBytes[secretAt + i];
    this.credit += isKnown ? CREDIT_PER_RECALL : -1;
    // A copy may run into the name of the next field, which is always the same.
    if (isKnown) {
      for (let i = 0; i < count; i += 4) labelView.setInt32(from + i, rememberedView.getInt32(at + length + i));
      return;
    }
    this.hashSecret(haystack, span, from, hasId);
    owners[slot] = this.id;
    lengths[slot] = length;
    for (let i = 0; i < length; i++) remembered[at + i] = secretBytes[secretAt + i]!;
    for (let i = 0; i < count; i += 4) rememberedView.setInt32(at + length + i, labelView.getInt32(from + i));
  }

  private hashSecret(haystack: Haystack, span: Span, from: number, hasId: boolean): void {
    setDigits(from, this.hashes.fingerprint(haystack, span));
    if (hasId) setDigits(ID_AT, this.hashes.id(haystack, span));
  }
}

const lowerCase = (byte: number): number => (byte >= 0x41 && byte <= 0x5a ? byte | 0x20 : byte);

function mix(mixed: number, value: number): number {
  const product = Math.imul(mixed ^ value, 0x9e3779b1);
  return product ^ (product >>> 15);
}

/** Writes the names of the fields, unless the last label had them in the same places. */
function layOut(digitsEnd: number, hasId: boolean): void {
  if (previewAt === digitsEnd + BEFORE_PREVIEW.length) return;
  if (hasId) label.write(BEFORE_ID, FINGERPRINT_LENGTH, 'latin1');
  previewAt = digitsEnd + label.write(BEFORE_PREVIEW, digitsEnd, 'latin1');
}

function setDigits(at: number, hex: string): void {
  for (let i = 0; i < FINGERPRINT_LENGTH; i++) label[at + i] = hex.charCodeAt(i);
}

/** Returns where it ends. Invalid bytes become U+FFFD. */
function writePreview(haystack: Haystack, { start, end }: Span, mostChars: number): number {
  if (start === end) return previewAt + label.write('""', previewAt);
  let chars = 0;
  const { bytes, origin } = haystack.cover(start);
  // Most secrets are ASCII, whose characters are counted without decoding.
  const most = Math.min(end - start, mostChars / PREVIEW_SHARE, haystack.to - start);
  for (const first = start - origin; chars < most && bytes[first + chars]! < 0x80;) chars++;
  for (let at = start + chars; at < end && chars < mostChars / PREVIEW_SHARE; chars++)
    at = afterChar(haystack, at, end);
  let at = start;
  let to = previewAt + 1;
  let isPlain = true;
  for (let shown = Math.floor(chars * PREVIEW_SHARE); shown > 0; shown--, at = afterChar(haystack, at, end)) {
    const byte = (label[to++] = haystack.byteAt(at));
    isPlain &&= byte >= 0x20 && byte < 0x7f && byte !== QUOTE && byte !== BACKSLASH;
  }
  if (!isPlain) return previewAt + label.write(JSON.stringify(haystack.slice(start, at).toString()), previewAt);
  label[previewAt] = label[to] = QUOTE;
  return to + 1;
}

function afterChar(haystack: Haystack, at: number, end: number): number {
  const length = haystack.byteAt(at) < 0x80 ? 1 : haystack.charLengthAt(at);
  return at + (at + length <= end ? length : 1);
}
