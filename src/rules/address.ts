/** A rule's `address`: one IP address or a range. A loose regex finds its spellings, and each match is then parsed. */
import { isIP } from 'node:net';
import type Ipaddr from 'ipaddr.js';
import { lazyPackage } from '../base/lazy.js';
import { PatternError } from '../regex/pattern-reader.js';

const ipaddr = lazyPackage<typeof Ipaddr>('ipaddr.js');

const GROUP = '[0-9a-f]{1,4}';
const DOTTED = String.raw`(?:\.\d{1,3}){3}`;

export class AddressRange {
  private readonly first: Buffer;
  private readonly last: Buffer;

  /** Takes `address`, `address/bits` or `first-last`. Throws a `PatternError` for anything else. */
  constructor(text: string) {
    const [, from = '', bits, to = from] = /^([^/-]+)(?:\/(\d{1,3})|-(.+))?$/.exec(text) ?? [];
    const [first, last] = [bytesOf(from), bytesOf(to)];
    if (!first || first.length !== last?.length || first.compare(last) > 0 || Number(bits) > 8 * first.length) {
      throw new PatternError('`address` must be an IP address, `address/bits` or `first-last`', 0);
    }
    for (let bit = Number(bits ?? Infinity); bit < 8 * first.length; bit++) {
      first[bit >> 3]! &= ~(0x80 >> (bit & 7));
      last[bit >> 3]! |= 0x80 >> (bit & 7);
    }
    [this.first, this.last] = [first, last];
  }

  /** Matches every address in the range, whole, and may match others. */
  get regex(): string {
    if (this.first.length === 4) return this.dotted(0);
    // What seems the last group may be the first number of an IPv4 address.
    return `(?i)${this.groupsFrom(0, '', true)}(?:${DOTTED})?`;
  }

  has(text: string): boolean {
    const bytes = bytesOf(text);
    return bytes?.length === this.first.length && bytes.compare(this.first) >= 0 && bytes.compare(this.last) <= 0;
  }

  /** The least and the most that so many bytes at `at` can be. */
  private boundsAt(at: number, length: number): [number, number] {
    const isFree = this.first.compare(this.last, 0, at, 0, at) !== 0;
    return isFree ? [0, 256 ** length - 1] : [this.first.readUIntBE(at, length), this.last.readUIntBE(at, length)];
  }

  private dotted(at: number): string {
    const octets = [0, 1, 2, 3].map((place) => {
      const [low, high] = this.boundsAt(at + place, 1);
      if (high - low === 255) return String.raw`\d{1,3}`;
      return `(?:${Array.from({ length: high - low + 1 }, (_, i) => high - i).join('|')})`;
    });
    return octets.join(String.raw`\.`);
  }

  /** The spellings of the groups from `index` on, after `colon`. `::` may stand for one run of zero groups. */
  private groupsFrom(index: number, colon: string, mayShorten: boolean): string {
    if (index === 8) return '';
    const [low, high] = this.boundsAt(2 * index, 2);
    if (index > 0 && high - low === 0xffff) {
      const groups = `(?::${GROUP}){0,${7 - index}}`;
      const tail = `${colon}${GROUP}${groups}`;
      if (!mayShorten) return `(?:${tail})?`;
      return `(?:(?::${GROUP}){0,${7 - index}}::(?:${GROUP}${groups})?|${tail})`;
    }
    const ways = [colon + groupPattern(low, high) + this.groupsFrom(index + 1, ':', mayShorten)];
    if (index === 6) ways.unshift(colon + this.dotted(12));
    for (let end = index; mayShorten && end < 8 && this.boundsAt(2 * end, 2)[0] === 0; end++) {
      ways.push(`::${this.groupsFrom(end + 1, '', false)}`);
    }
    return `(?:${ways.join('|')})`;
  }
}

function groupPattern(low: number, high: number): string {
  const digits = [12, 8, 4, 0].map((shift) => {
    const isFree = low >> (shift + 4) !== high >> (shift + 4);
    const choices = isFree ? '0-9a-f' : '0123456789abcdef'.slice((low >> shift) & 15, ((high >> shift) & 15) + 1);
    return `[${choices}]${shift > 0 && low >> shift === 0 ? '?' : ''}`;
  });
  return digits.join('');
}

function bytesOf(text: string): Buffer | undefined {
  if (isIP(text) === 0) return undefined;
  // The library would read `::a.b.c.d` as `::ffff:a.b.c.d`.
  return Buffer.from(
    ipaddr()
      .parse(text.replace(/^::(?=\d+\.)/, '0::'))
      .toByteArray(),
  );
}
