/** A job's events as they are stored and passed on: whole lines of NDJSON, each of which begins with its `seq`. */
import type { Skip } from '../../protocol/skip.js';
import { listSkips, MAX_LISTED_SKIPS, skipCountOf, type Totals } from '../../protocol/summary.js';

const LINE_FEED = 0x0a;
const SEQ_AT = '{"seq":'.length;
/** Within a string, a quote would be escaped. */
const SKIP_TYPE = ',"type":"skip",';

const seqAt = (lines: Buffer, start: number): number =>
  Number(lines.toString('latin1', start + SEQ_AT, lines.indexOf(',', start)));

export const firstSeqOf = (lines: Buffer): number => seqAt(lines, 0);
export const lastSeqOf = (lines: Buffer): number => seqAt(lines, lines.lastIndexOf(LINE_FEED, -2) + 1);
export const eventCountOf = (lines: Buffer): number => lastSeqOf(lines) - firstSeqOf(lines) + 1;

/** Those whose `seq` is above `after` and at most `last`. */
export function linesBetween(lines: Buffer, after: number, last = Infinity): Buffer {
  const endOf = (seq: number): number => {
    if (seq < firstSeqOf(lines)) return 0;
    return seq >= lastSeqOf(lines) ? lines.length : lines.indexOf(`\n{"seq":${seq + 1},`) + 1;
  };
  return lines.subarray(endOf(after), endOf(last));
}

export async function* skipsAmong(events: AsyncIterable<Buffer>): AsyncGenerator<Skip> {
  for await (const lines of events) {
    for (let at = lines.indexOf(SKIP_TYPE); at >= 0; at = lines.indexOf(SKIP_TYPE, at + 1)) {
      yield JSON.parse(`{${lines.toString('utf8', at + SKIP_TYPE.length, lines.indexOf(LINE_FEED, at))}`) as Skip;
    }
  }
}

/** For a checkpoint, which only counts skips: they are among the events already. */
export function withoutSkips(totals: Totals): Totals {
  return { ...totals, ...listSkips([], skipCountOf(totals)) };
}

/** Lists the first skips again, from the `events` that the totals cover. */
export async function withSkips(totals: Totals, events: () => AsyncIterable<Buffer>): Promise<Totals> {
  const { unlistedSkips, ...rest } = totals;
  if (!unlistedSkips || totals.skipped.length >= MAX_LISTED_SKIPS) return totals;
  const first: Skip[] = [];
  const count = skipCountOf(totals);
  for await (const skip of skipsAmong(events())) if (first.push(skip) === Math.min(count, MAX_LISTED_SKIPS)) break;
  return { ...rest, ...listSkips(first, count) };
}
