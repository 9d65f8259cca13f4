/**
 * The two hashes of a secret. What fits in a buffer is hashed in one call, which takes a quarter of the time of a
 * `Hash` or `Hmac` and leaves no native object to collect.
 */
import { createHash, createHmac, hash } from 'node:crypto';
import type { Span } from '../protocol/hit.js';
import type { Haystack } from '../regex/haystack.js';

/** So much of a secret is read into `secretBytes`. */
export const MAX_READ_BYTES = 2048;
const MAX_PREFIX_BYTES = 2048;
const BLOCK_BYTES = 64;

/** A prefix, and then the secret. */
class Scratch {
  readonly bytes = Buffer.alloc(BLOCK_BYTES + MAX_PREFIX_BYTES + MAX_READ_BYTES);
  /** Whose prefix it has. */
  owner: object | undefined;
  /** Its first bytes, by their number. Making a view costs a good part of a hash. */
  private readonly views: Buffer[] = [];

  first(length: number): Buffer {
    return (this.views[length] ??= this.bytes.subarray(0, length));
  }
}
const [forFingerprint, forId] = [new Scratch(), new Scratch()];
export const secretBytes = forFingerprint.bytes;

/** What follows from a key, or from having none. */
interface Keying {
  readonly key: string | undefined;
  /** An id is cut short, so a hash with a secret prefix cannot be extended. */
  readonly idPrefix: Buffer;
  /** As in RFC 2104. The outer one has room for the inner hash. */
  readonly pads?: { readonly inner: Uint8Array; readonly outer: Buffer };
}

let lastKeying: Keying | undefined;

function keyingOf(key: string | undefined): Keying {
  const plain = Buffer.from('secretId\0');
  if (key === undefined) return { key, idPrefix: plain };
  const block = Buffer.alloc(BLOCK_BYTES);
  block.set(Buffer.byteLength(key) > BLOCK_BYTES ? hash('sha256', key, 'buffer') : Buffer.from(key));
  const outer = Buffer.concat([block.map((byte) => byte ^ 0x5c), Buffer.alloc(32)]);
  const pads = { inner: block.map((byte) => byte ^ 0x36), outer };
  return { key, idPrefix: createHmac('sha256', key).update(plain).digest(), pads };
}

export class SecretHashes {
  /** What is hashed before the secret to make a fingerprint. */
  readonly prefix: Buffer;
  /** In `secretBytes`. */
  readonly secretAt: number;
  private readonly keying: Keying;

  constructor(prefix: string, key: string | undefined) {
    this.prefix = Buffer.from(prefix);
    this.keying = lastKeying = lastKeying && lastKeying.key === key ? lastKeying : keyingOf(key);
    this.secretAt = (key === undefined ? 0 : BLOCK_BYTES) + Math.min(this.prefix.length, MAX_PREFIX_BYTES);
  }

  /** It comes before either hash. Returns `secretAt`. */
  read(haystack: Haystack, { start, end }: Span): number {
    const { secretAt } = this;
    const length = Math.min(end - start, MAX_READ_BYTES);
    if (forFingerprint.owner !== this) {
      const { pads } = this.keying;
      if (pads) secretBytes.set(pads.inner);
      this.prefix.copy(secretBytes, pads ? BLOCK_BYTES : 0, 0, MAX_PREFIX_BYTES);
      forFingerprint.owner = this;
    }
    if (length === 0) return secretAt;
    const { bytes, origin } = haystack.cover(start);
    if (start + length > haystack.to) haystack.copyTo(secretBytes.subarray(secretAt, secretAt + length), start);
    else for (let i = 0, at = start - origin; i < length; i++) secretBytes[secretAt + i] = bytes[at + i]!;
    return secretAt;
  }

  /** SHA-256 or, with a key, its HMAC, in hex. */
  fingerprint(haystack: Haystack, span: Span): string {
    const { key, pads } = this.keying;
    const length = span.end - span.start;
    if (length > MAX_READ_BYTES || this.prefix.length > MAX_PREFIX_BYTES)
      return inChunks(key, this.prefix, haystack, span);
    const whole = forFingerprint.first(this.secretAt + length);
    if (!pads) return hash('sha256', whole);
    const inner = hash('sha256', whole, 'binary');
    for (let i = 0; i < inner.length; i++) pads.outer[BLOCK_BYTES + i] = inner.charCodeAt(i);
    return hash('sha256', pads.outer);
  }

  /** Of the secret alone, in hex. */
  id(haystack: Haystack, span: Span): string {
    const { keying, secretAt } = this;
    const { idPrefix } = keying;
    const { bytes } = forId;
    const length = span.end - span.start;
    if (length > MAX_READ_BYTES) return inChunks(undefined, idPrefix, haystack, span);
    if (forId.owner !== keying) bytes.set(idPrefix);
    forId.owner = keying;
    for (let i = 0, at = idPrefix.length; i < length; i++) bytes[at + i] = secretBytes[secretAt + i]!;
    return hash('sha256', forId.first(idPrefix.length + length));
  }
}

function inChunks(key: string | undefined, prefix: Buffer, haystack: Haystack, { start, end }: Span): string {
  const digest = (key === undefined ? createHash('sha256') : createHmac('sha256', key)).update(prefix);
  for (const chunk of haystack.chunks(start, end)) digest.update(chunk);
  return digest.digest('hex');
}
