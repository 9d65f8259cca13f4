/** Scans with a rule file that the API key may not store: the inputs go in several requests, each with the rules. */
import { MiB } from '../../base/limits.js';
import { skipItem, type SkipItem } from '../../inputs/input.js';
import type { Totals } from '../../protocol/summary.js';
import type { ScanOptions } from '../../scan/options.js';
import { addTotals, noTotals } from '../../scan/totals.js';
import { LocalFilter } from '../scan/local-filter.js';
import type { ReportEvent } from '../scan/workload.js';
import { isTooLarge } from './connection.js';
import { filesOf, type HeldFile, type UploadItem } from './upload.js';

/** This much goes in one JSON body with a file's rules. */
export const MAX_INLINE_BYTES = 32 * MiB;
/** What an input adds to a body apart from its name and bytes. */
const BYTES_PER_INPUT = 24;
const TOO_LARGE =
  "It is too large for one request with the rule file. Use an admin key, or a --ruleset of the server's.";

/** `first` is how many inputs came before these. */
export type ScanInline = (
  files: HeldFile[],
  first: number,
  options: ScanOptions,
) => AsyncGenerator<ReportEvent, Totals>;

export async function* scanInRequests(
  items: AsyncIterable<UploadItem>,
  options: ScanOptions,
  scanInline: ScanInline,
): AsyncGenerator<ReportEvent, Totals> {
  // The server would start each request's cap from nothing.
  const filter = options.maxHitsPerRule === undefined ? undefined : new LocalFilter({}, options);
  let totals = noTotals('cpu');

  function skip(input: string): SkipItem {
    const item = skipItem(input, 'limit', TOO_LARGE);
    totals = addTotals({ ...noTotals('cpu'), skipped: [item.skip] }, totals);
    return item;
  }

  /** A server with a lower limit gets them in halves. */
  async function* send(files: HeldFile[], first: number): AsyncGenerator<ReportEvent> {
    if (files.length === 0) return;
    try {
      const events = scanInline(files, first, filter?.scanOptions ?? options);
      let next;
      while (!(next = await events.next()).done) yield filter ? await filter.apply(next.value) : next.value;
      totals = addTotals(totals, next.value);
    } catch (error) {
      if (!isTooLarge(error)) throw error;
      if (files.length === 1) {
        // If the rules alone are refused, that is the error to report.
        await drain(scanInline([{ name: 'empty', chunks: [] }], first, { countOnly: true }));
        yield skip(files[0]!.name);
        return;
      }
      const half = files.length >> 1;
      yield* send(files.slice(0, half), first);
      yield* send(files.slice(half), first + half);
    }
  }

  let pending: HeldFile[] = [];
  let pendingBytes = 0;
  let first = 0;
  for await (const { name, content } of filesOf(items)) {
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of content) if ((bytes += chunk.length) <= MAX_INLINE_BYTES) chunks.push(chunk);
    const size = bytes + name.length + BYTES_PER_INPUT;
    if (pendingBytes + size > MAX_INLINE_BYTES) {
      yield* send(pending, first);
      first += pending.length;
      pending = [];
      pendingBytes = 0;
    }
    if (bytes > MAX_INLINE_BYTES) {
      first++;
      yield skip(name);
    } else {
      pending.push({ name, chunks });
      pendingBytes += size;
    }
  }
  yield* send(pending, first);
  return { ...totals, ...filter?.summarize(totals) };
}

async function drain(events: AsyncGenerator<ReportEvent, Totals>): Promise<void> {
  while (!(await events.next()).done);
}
