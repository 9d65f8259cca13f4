/** The codecs that turn other spellings into the usual ones. Unlike an escape, a spelling depends on the text around it. */
import { isIPv6 } from 'node:net';
import { lastNotAbove } from '../../base/search.js';
import { Haystack } from '../../regex/haystack.js';
import { standsAlone } from '../filters/address-edges.js';
import { decodeWhole, type LineCodec, type OffsetMap } from './codecs.js';

/** Enough of the text on each side of an address to tell whether it stands alone. */
const AROUND = 64;

/** The bytes from `start` to `end` stand for `usual`, which is ASCII and shorter. */
interface Edit {
  readonly start: number;
  readonly end: number;
  readonly usual: string;
}

class Respelling implements LineCodec {
  /** `pattern` is over bytes, read as Latin-1. `usualOf` may still refuse a match. */
  constructor(
    private readonly pattern: RegExp,
    private readonly usualOf: (match: RegExpExecArray) => string | undefined,
  ) {}

  wholeLength(source: Buffer): number {
    return source.length;
  }

  decode(source: Buffer): Uint8Array {
    return decodeWhole(this, source);
  }

  decodeInto(source: Uint8Array, from: number, to: number, target: Uint8Array, start: number): number {
    const run = source.subarray(from, to);
    let [at, end] = [0, start];
    for (const edit of this.editsIn(run)) {
      while (at < edit.start) target[end++] = run[at++]!;
      for (let i = 0; i < edit.usual.length; i++) target[end++] = edit.usual.charCodeAt(i);
      at = edit.end;
    }
    target.set(run.subarray(at), end);
    return end + run.length - at;
  }

  trace(source: Uint8Array, origins: Int32Array): void {
    let [at, end] = [0, 0];
    for (const edit of this.editsIn(source)) {
      while (at < edit.start) origins[end++] = at++;
      origins.fill(at, end, (end += edit.usual.length));
      at = edit.end;
    }
    while (at <= source.length) origins[end++] = at++;
  }

  mapOf(source: Buffer): OffsetMap {
    const edits = [{ start: 0, end: 0, usual: '' }, ...this.editsIn(source)];
    let lost = 0;
    const decodedStarts = edits.map(({ start, end, usual }) => {
      const at = start - lost;
      lost += end - start - usual.length;
      return at;
    });
    return (offset, roundUp) => {
      // A start lies after the bytes that were left out at its offset, and an end before them.
      const index = lastNotAbove(decodedStarts, Math.max(0, offset - Number(roundUp)));
      const { start, end, usual } = edits[index]!;
      const past = offset - decodedStarts[index]! - usual.length;
      return past >= 0 ? end + past : roundUp && offset > 0 ? end : start;
    };
  }

  private editsIn(source: Uint8Array): Edit[] {
    const { pattern } = this;
    const text = Buffer.from(source.buffer, source.byteOffset, source.length).toString('latin1');
    const edits: Edit[] = [];
    pattern.lastIndex = 0;
    for (let match; (match = pattern.exec(text));) {
      const usual = this.usualOf(match);
      if (usual === undefined) pattern.lastIndex = match.index + 1;
      else edits.push({ start: match.index, end: pattern.lastIndex, usual });
    }
    return edits;
  }
}

/** The port stays after another scheme than its own. Some proxies log none. */
export const DEFAULT_PORTS: LineCodec = new Respelling(
  /:(?:443(?<!(?<!https):\/\/[\w.:@%[\]\x80-\xff-]{1,260})|80(?<!(?<!http):\/\/[\w.:@%[\]\x80-\xff-]{1,260}))(?=[/?])/gi,
  () => '',
);

export const MAPPED_ADDRESSES: LineCodec = new Respelling(
  /(?<!\w)[0:]{1,24}:ffff:([\da-f]{1,4}):([\da-f]{1,4})(?!\w)/gi,
  ({ 0: address, 1: high, 2: low, index, input }) => {
    const before = Math.min(index, AROUND);
    const around = Haystack.ofBytes(Buffer.from(input.slice(index - before, index + AROUND), 'latin1'));
    if (!isIPv6(address) || !standsAlone(around, before, before + address.length)) return undefined;
    return Buffer.from(high!.padStart(4, '0') + low!.padStart(4, '0'), 'hex').join('.');
  },
);

/** The full-width forms of ASCII, the space that goes with them, and the `ー` or `ｰ` that a Japanese keyboard gives for a dash after a digit. */
export const FULL_WIDTH: LineCodec = new Respelling(
  /\xef(?:\xbc[\x81-\xbf]|\xbd[\x80-\x9e])|(\xe3\x80\x80)|(\xe3\x83\xbc|\xef\xbd\xb0)(?<=\xef\xbc[\x90-\x99]...)/g,
  ([char, space, dash]) =>
    space
      ? ' '
      : dash
        ? '-'
        : String.fromCharCode(0x20 + ((char.charCodeAt(1) & 1) << 6) + (char.charCodeAt(2) & 0x3f)),
);
