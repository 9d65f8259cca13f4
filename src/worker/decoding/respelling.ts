/** The codecs that turn other spellings into the usual ones. Unlike an escape, a spelling depends on the text around it. */
import { isIPv6 } from 'node:net';
import { Haystack } from '../../regex/haystack.js';
import { standsAlone } from '../filters/address-edges.js';
import type { LineCodec } from './codecs.js';

/** How far a pattern reads before its start, and after it. */
const [BEHIND, AHEAD] = [272, 64];

/** The bytes from `start` to `end` stand for `usual`, which is ASCII and shorter. */
interface Edit {
  readonly start: number;
  readonly end: number;
  readonly usual: string;
}

class Respelling implements LineCodec {
  /** A cell is short, and as one block it has all that its spellings depend on. */
  readonly blockBytes = Infinity;

  /** `pattern` is over bytes, read as Latin-1. `usualOf` may still refuse a match. */
  constructor(
    private readonly pattern: RegExp,
    private readonly usualOf: (match: RegExpExecArray) => string | undefined,
  ) {}

  wholeLength(source: Buffer): number {
    return source.length;
  }

  decode(source: Buffer): Uint8Array {
    const target = Buffer.allocUnsafe(source.length);
    return target.subarray(0, this.decodeInto(source, 0, source.length, target, 0));
  }

  decodeInto(source: Uint8Array, from: number, to: number, target: Uint8Array, start: number): number {
    const run = source.subarray(from, to);
    let [at, end] = [0, start];
    for (const edit of this.editsIn(run, 0, run.length)) {
      while (at < edit.start) target[end++] = run[at++]!;
      for (let i = 0; i < edit.usual.length; i++) target[end++] = edit.usual.charCodeAt(i);
      at = edit.end;
    }
    target.set(run.subarray(at), end);
    return end + run.length - at;
  }

  trace(source: Uint8Array, origins: Int32Array): void {
    let [at, end] = [0, 0];
    for (const edit of this.editsIn(source, 0, source.length)) {
      while (at < edit.start) origins[end++] = at++;
      origins.fill(at, end, (end += edit.usual.length));
      at = edit.end;
    }
    while (at <= source.length) origins[end++] = at++;
  }

  unitAt(source: Buffer, at: number): readonly [encoded: number, decoded: number] {
    const [edit] = this.editsIn(source, at, at + 1);
    return edit ? [edit.end - at, edit.usual.length] : [1, 1];
  }

  plainLength(source: Buffer, at: number, end: number): number {
    // In steps, or a line full of spellings would be read to `end` for each.
    const to = Math.min(end, at + BEHIND);
    const [edit] = this.editsIn(source, at, to);
    return (edit?.start ?? to) - at;
  }

  /** Those that start from `from` up to `to`. */
  private *editsIn(source: Uint8Array, from: number, to: number): Generator<Edit> {
    const { pattern } = this;
    const origin = Math.max(0, from - BEHIND);
    const length = Math.min(source.length, to + AHEAD) - origin;
    const text = Buffer.from(source.buffer, source.byteOffset + origin, length).toString('latin1');
    for (let at = from; at < to;) {
      pattern.lastIndex = at - origin;
      const match = pattern.exec(text);
      if (!match || origin + match.index >= to) return;
      const [start, usual] = [origin + match.index, this.usualOf(match)];
      at = start + (usual === undefined ? 1 : match[0].length);
      if (usual !== undefined) yield { start, end: at, usual };
    }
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
    const before = Math.min(index, AHEAD);
    const around = Haystack.ofBytes(Buffer.from(input.slice(index - before, index + AHEAD), 'latin1'));
    if (!isIPv6(address) || !standsAlone(around, before, before + address.length)) return undefined;
    return Buffer.from(high!.padStart(4, '0') + low!.padStart(4, '0'), 'hex').join('.');
  },
);

/** The full-width forms of ASCII, the space that goes with them, and the `ー` that a Japanese keyboard gives for a dash after a digit. */
export const FULL_WIDTH: LineCodec = new Respelling(
  /\xef(?:\xbc[\x81-\xbf]|\xbd[\x80-\x9e])|(\xe3\x80\x80)|(\xe3\x83\xbc)(?<=\xef\xbc[\x90-\x99]...)/g,
  ([char, space, dash]) =>
    space
      ? ' '
      : dash
        ? '-'
        : String.fromCharCode(0x20 + ((char.charCodeAt(1) & 1) << 6) + (char.charCodeAt(2) & 0x3f)),
);
