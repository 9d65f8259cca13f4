/** What a redaction needs of each hit: the span to replace, and the hash that a token shows. */
import { createHmac } from 'node:crypto';
import { REPLACED_ENCODING, REPLACED_START, TOKEN } from '../protocol/hit-table.js';
import type { Span } from '../protocol/hit.js';
import { MAX_LEAD_BYTES } from '../protocol/redaction.js';
import { ENCODINGS, type Encoding } from '../protocol/signatures.js';
import { LINE_FEED, type Haystack } from '../regex/haystack.js';
import { notesAt, scopeOf, type RuleSet } from '../rules/rule-set.js';
import type { HitTableBuilder } from './table-builder.js';

/**
 * Where a span starts at the earliest, for a match from `start`. A rule whose secret is a group often takes a separator
 * before it. If that is a line feed it always stays, or every line of a live stream would wait for the next.
 */
export function firstReplaced(set: RuleSet, rule: number, text: Haystack, start: number): number {
  if (start >= text.readableEnd || text.byteAt(start) !== LINE_FEED) return start;
  return scopeOf(set, rule).dialect === 'gitleaks' || notesAt(set, rule).secretGroup ? start + 1 : start;
}

/** For the table's last row. */
export function setReplaced(table: HitTableBuilder, { start, end }: Span, wide: Encoding | undefined): void {
  table.setPair(REPLACED_START, start, end);
  table.setPair(REPLACED_ENCODING, wide ? ENCODINGS.indexOf(wide) : 0, 0);
}

/** It is of the decoded secret alone, so a value has one token under any rule, in any input and in any encoding. */
export function setToken(table: HitTableBuilder, key: string, haystack: Haystack, { start, end }: Span): void {
  const hmac = createHmac('sha256', key);
  for (const chunk of haystack.chunks(start, end)) hmac.update(chunk);
  const digest = hmac.digest();
  table.setPair(TOKEN, digest.readUInt32BE(0), digest.readUInt32BE(4));
}

/** A decoded secret can begin in the text before its run, but no earlier than the output waits for. */
export function withinReach(span: Span, hitStart: number, text: Haystack): Span {
  const floor = Math.max(span.start, hitStart - MAX_LEAD_BYTES);
  let start = Math.max(span.start, hitStart);
  while (start > floor && text.byteAt(start - 1) !== LINE_FEED) start--;
  return { start, end: span.end };
}
