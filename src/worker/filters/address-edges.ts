/** Whether an address stands by itself, or is part of a longer address, a version or a name. */
import { isIPv6 } from 'node:net';
import type { Haystack } from '../../regex/haystack.js';
import { BYTES_AFTER_ADDRESS } from '../../rules/rule.js';

const BYTES_BEFORE = 6;
/** After a dot, tcpdump writes a port, or the name of a service. */
const PORT = /^\.(?:\d{1,5}(?!\w|\.[a-z\d])|[a-z][a-z\d-]{0,14}(?:: | > ))/i;

export function standsAlone(haystack: Haystack, start: number, end: number): boolean {
  const text = (from: number, to: number): string => haystack.slice(from, to).toString('latin1');
  const [before, address] = [text(Math.max(0, start - BYTES_BEFORE), start), text(start, end)];
  // Most addresses are decided by one byte, and need not wait for more of a stream.
  const after = /[.:]/.test(String.fromCharCode(haystack.peek(end)))
    ? text(end, haystack.inLineUpTo(end, end + BYTES_AFTER_ADDRESS))
    : '';
  if (/^\.[a-z\d]/i.test(after) && !PORT.test(after)) return false;
  if (!address.includes(':')) return !/\d\.$/.test(before);
  const [groupBefore] = /\b[a-f\d]{1,4}:$/i.exec(before) ?? [];
  const [groupAfter] = /^:[a-f\d]{1,4}\b/i.exec(after) ?? [];
  if (before.endsWith('::') || after.startsWith('::')) return false;
  return !(groupBefore && isIPv6(groupBefore + address)) && !(groupAfter && isIPv6(address + groupAfter));
}
