/** Scans on a server. The files are read here and sent, so it needs no `--root`. */
import { createHmac } from 'node:crypto';
import type { Hit } from '../../hits/hit.js';
import { FINGERPRINT_LENGTH } from '../../hits/hit-table.js';
import type { Summary } from '../../hits/summary.js';
import type { Skip } from '../../inputs/input.js';
import { noTotals } from '../../jobs/totals.js';
import { LIMITS, MiB } from '../../limits.js';
import type { ScanOptions } from '../../queue/options.js';
import type { BatchTelemetry } from '../../work/telemetry.js';
import type { ReportFormat, ScanFlags } from '../scan.js';
import type { ChosenRules } from '../scan/rules.js';
import { lookAhead, type Found, type Runner } from '../scan/source.js';
import { Client, isTooLarge, type ScanEvent } from './client.js';
import { formOf, listedOf, Parts, type Piece } from './parts.js';
import { RemoteRules } from './rules.js';

/** This much goes in one JSON body with a file's rules, which then need not be stored, nor an admin key. */
const MAX_INLINE_BYTES = 32 * MiB;
/** Past as many hits in one input as a server's own JSON answer holds, flat memory comes before order. */
const MAX_SORTED_HITS = LIMITS.maxJsonHits.initial;

export async function startRemote(
  url: string,
  chosen: ChosenRules,
  flags: ScanFlags,
  format: ReportFormat,
): Promise<Runner> {
  const client = new Client(url, process.env.HITSTREAM_API_KEY);
  if (flags.fingerprintKey !== undefined) await checkFingerprintKey(client, flags.fingerprintKey);
  const rules = await RemoteRules.open(client, chosen, flags, format === 'sarif');
  const isOrdered = format === 'json' || format === 'sarif';

  async function send(
    pieces: AsyncGenerator<Piece>,
    options: ScanOptions,
    signal: AbortSignal,
  ): Promise<AsyncIterable<ScanEvent> | undefined> {
    let room = rules.inline ? MAX_INLINE_BYTES : 0;
    const { seen, isAll, items } = await lookAhead(pieces, ({ length }) => (room -= length + 1) < 0);
    if (seen.length === 0) return undefined;
    if (isAll) {
      try {
        return await client.scan({ ...rules.inline, inputs: listedOf(seen), options }, signal);
      } catch (error) {
        if (!isTooLarge(error)) throw error;
      }
    }
    signal.throwIfAborted();
    return client.scanUpload(await rules.storedName(), options, formOf(items), signal);
  }

  return {
    hasGitleaksRules: rules.hasGitleaksRules,
    notesOf: rules.notesOf,
    async *scan(targets, options, signal) {
      const parts = new Parts();
      try {
        const events = await send(parts.piecesOf(targets), options, signal);
        const summary = events ? yield* findingsOf(events, parts.indexes, isOrdered) : noTotals('cpu');
        yield* parts.skipped;
        return { ...summary, skipped: [...summary.skipped, ...parts.skipped] };
      } catch (error) {
        throw parts.failure ?? error;
      }
    },
    close: () => rules.close(),
  };
}

/** A stream promises no order within an input, so hits are sorted here: all of an input's, or those of each batch. */
async function* findingsOf(
  events: AsyncIterable<ScanEvent>,
  indexes: readonly number[],
  isOrdered: boolean,
): AsyncGenerator<Found, Summary> {
  let hits: Hit[] = [];
  let summary: Summary | undefined;
  for await (const { type, ...fields } of events) {
    delete fields.seq;
    if (type === 'telemetry') yield fields as BatchTelemetry;
    if (type === 'telemetry' && isOrdered) continue;
    const hit = type === 'hit' ? (fields as Hit) : undefined;
    if (hit) hit.inputIndex = indexes[hit.inputIndex]!;
    if (
      hits[0] &&
      (hits[0].input !== hit?.input || hits[0].inputIndex !== hit.inputIndex || hits.length >= MAX_SORTED_HITS)
    ) {
      yield hits.sort((a, b) => a.start - b.start || Number(a.ruleId > b.ruleId) - Number(a.ruleId < b.ruleId));
      hits = [];
    }
    if (hit) hits.push(hit);
    if (type === 'skip') yield fields as Skip;
    if (type === 'summary') summary = fields as Summary;
  }
  if (!summary) throw new Error("The server's answer ended without a summary, so the scan is not complete");
  if (summary.status === 'complete' || summary.status === 'partial') return summary;
  throw new Error(`The scan failed on the server: ${summary.error?.detail ?? summary.status}`);
}

/** The server makes fingerprints with its own key. With another one, no baseline would match, and none would be safe. */
async function checkFingerprintKey(client: Client, key: string): Promise<void> {
  const word = 'probe';
  const request = { rules: [{ id: word, literal: word }], inputs: [{ name: word, text: word }] };
  const expected = createHmac('sha256', key)
    .update([word, word, word].join('\0'))
    .digest('hex')
    .slice(0, FINGERPRINT_LENGTH);
  let isSame = false;
  for await (const event of await client.scan(request)) isSame ||= (event as Partial<Hit>).fingerprint === expected;
  if (!isSame)
    throw new Error('The server was not started with this --fingerprint-key, and a scan cannot change its key');
}
