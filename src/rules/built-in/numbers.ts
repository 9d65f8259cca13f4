/** What the patterns of personal data are made of: numbers as people and word processors write them. */
import type { Allowlist, RuleContext, RuleFilters } from '../rule.js';
import { anyOf, IS, QUOTE, re, type Kind } from './parts.js';

const SPACES = re` \x{a0}\x{2000}-\x{200b}\x{202f}`;
const DASHES = re`\x{ad}\x{2010}-\x{2015}\x{2212}-`;
export const SPACE = `[${SPACES}]`;
export const DASH = `[${DASHES}]`;
export const GAP = `[${SPACES}${DASHES}]`;
/** A word processor turns a dash between spaces into a longer one. */
export const SPACED_DASH = re` [\x{2013}-] `;
export const GAP_OR_DOT = `[.${SPACES}${DASHES}]`;

export const MONTH = '(?:0[1-9]|1[0-2])';
export const DAY = re`(?:0[1-9]|[12]\d|3[01])`;

/** In one piece, or with the same kind of separator between all its parts. */
export const grouped = (...parts: string[]): string =>
  anyOf(...['', SPACE, DASH, re`\.`].map((gap) => parts.join(gap)));

export const digits = (...counts: number[]): string[] => counts.map((count) => re`\d{${count}}`);

/** No area is 000, 666 or above 899, no group 00 and no serial 0000. */
export const SSN_PARTS = [
  re`(?:00[1-9]|0[1-9]\d|[1-578]\d\d|6[0-57-9]\d|66[0-57-9])`,
  re`(?:0[1-9]|[1-9]\d)`,
  re`(?:000[1-9]|00[1-9]\d|0[1-9]\d\d|[1-9]\d{3})`,
];
export const SSN_LABEL = re`(?i:ssn|\bss ?#|social[ _-]?security(?:[ _-]?(?:number|no\.?))?)(?:${IS}|[ #]+)${QUOTE}?`;

export const NORTH_AMERICAN = anyOf(
  re`\b(?:1${DASH})?[2-9]\d\d${DASH}\d{3}${DASH}\d{4}`,
  re`\b(?:1\.)?[2-9]\d\d\.\d{3}\.\d{4}`,
  re`\b[2-9]\d\d${SPACE}\d{3}${GAP}\d{4}`,
);

export const before = (...regexes: string[]): Allowlist => ({ regexTarget: 'before', regexes });
export const after = (...regexes: string[]): Allowlist => ({ regexTarget: 'after', regexes });
/** A list of words, written with commas. */
export const words = (list: string): string[] => list.split(/,\s+/);

export const CARD_WORDS = words('card, credit card, debit card, cc, ccn, ccnum, pan, visa, mastercard, amex, maestro');
export const NHS_WORDS = words('nhs, national health service, chi number');

/** A rule that others are `foundBy`. */
export function start(id: string, what: string, regex: string, filters?: RuleFilters): Kind {
  return [id, `Where ${what} may start. It has no hits of its own`, 'info', regex, { skipReport: true, ...filters }];
}

/** One random number in ten passes a card's check. */
export const NOT_AN_ID: RuleContext = {
  notFieldWords:
    words(`id, uid, uuid, guid, trace id, span id, order id, user id, request id, session id, parent id, event id,
      message id, transaction id, correlation id, customer id, client id, device id, tenant id, object id, job id, task id,
      tx id, txn id, pid, trace, span, traceparent, snowflake, time, timestamp, ts, date, datetime, epoch, created, updated,
      modified, at, mtime, ctime, ns, nano, nanosecond, usec, micro, microsecond, ms, milli, duration, elapsed, latency, seq,
      sequence, offset, cursor, nonce, seed, hash, checksum, crc, inode, imei, iccid, serial, tracking, order number, order no,
      invoice number, size, byte, count`),
  exceptFieldWords: [...CARD_WORDS, 'payment method'],
};
