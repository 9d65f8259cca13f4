/** The tags of fallbacks. They count on no other rule, since a user may well tag a phone number `cell`. */
import type { Rule } from './rule.js';

type Tagged = Pick<Rule, 'id' | 'tags'>;

/**
 * The secret goes on past the match, as far as its unquoted value does. A `cell` knows its row's separator, so it wins over other
 * fallbacks of its severity. A `tail` loses to them, and only adds to a redaction what they leave.
 */
const OPEN_ENDS = ['cell', 'tail'] as const;
export type OpenEnd = (typeof OPEN_ENDS)[number];

export function isGenericId(id: string): boolean {
  return /generic/i.test(id);
}

export function isFallback({ id, tags }: Tagged): boolean {
  return isGenericId(id) && tags?.includes('fallback') === true;
}

export function openEndOf(rule: Tagged): OpenEnd | undefined {
  return isFallback(rule) ? OPEN_ENDS.find((tag) => rule.tags!.includes(tag)) : undefined;
}
