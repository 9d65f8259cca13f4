/** Scans on a server. The files are read here and sent, so it needs no `--root`. */
import { createHmac } from 'node:crypto';
import { LIMITS } from '../../base/limits.js';
import type { Client, ScanEvent, ScanOptions as SentOptions } from '../../client/index.js';
import { FINGERPRINT_LENGTH } from '../../protocol/fingerprint.js';
import type { Hit } from '../../protocol/hit.js';
import type { Skip } from '../../protocol/skip.js';
import { countLinks, type Summary, type Totals } from '../../protocol/summary.js';
import type { BatchTelemetry } from '../../protocol/telemetry.js';
import type { ScanOptions } from '../../scan/options.js';
import { addTotals, noTotals } from '../../scan/totals.js';
import { reportFormatOf } from '../report/report.js';
import { datasetInputOf } from '../scan/dataset.js';
import type { ScanFlags } from '../scan/flags.js';
import type { ChosenRules } from '../scan/rules.js';
import { lookAhead, type ReportEvent, type Runner } from '../scan/workload.js';
import { connect, isTooLarge, withAdvice } from './connection.js';
import { MAX_INLINE_BYTES, scanInRequests, type ScanInline } from './inline-requests.js';
import { RemoteRules } from './rules.js';
import { filesOf, heldFilesOf, inlineInputsOf, UploadReader, type UploadItem } from './upload.js';

/** An input with more hits is sorted so many at a time, to bound memory. */
const MAX_SORTED_HITS = LIMITS.maxJsonHits.initial;

const lengthOf = (item: UploadItem): number => (item.type === 'name' ? item.name : item.chunk).length;

export async function startRunner(chosen: ChosenRules, flags: ScanFlags): Promise<Runner> {
  const client = connect(flags.server!);
  const format = reportFormatOf(flags);
  const isOrdered = format === 'json' || format === 'sarif';
  let rules: RemoteRules;
  try {
    if (flags.fingerprintKey !== undefined) await checkFingerprintKey(client, flags.fingerprintKey);
    rules = await RemoteRules.open(client, chosen, flags, format === 'sarif' || flags.updateBaseline === true);
  } catch (error) {
    throw withAdvice(error);
  }

  async function* send(
    upload: AsyncGenerator<UploadItem>,
    indexes: readonly number[],
    options: ScanOptions,
    signal: AbortSignal,
  ): AsyncGenerator<ReportEvent, Totals> {
    const scanInline: ScanInline = (files, first, options) => {
      const request = { ...rules.inline, inputs: inlineInputsOf(files), options: options as SentOptions };
      return sortedEvents(client.scanEvents(request, { signal }), (index) => indexes[first + index]!, isOrdered);
    };
    let room = rules.inline ? MAX_INLINE_BYTES : 0;
    const { seen, isAll, items } = await lookAhead(upload, (item) => (room -= lengthOf(item) + 1) < 0);
    if (seen.length === 0) return noTotals('cpu');
    if (isAll) {
      try {
        return yield* scanInline(heldFilesOf(seen), 0, options);
      } catch (error) {
        if (!isTooLarge(error)) throw error;
      }
    }
    signal.throwIfAborted();
    const name = await rules.storedName();
    if (name === undefined) return yield* scanInRequests(items, options, scanInline);
    const events = client.scanUploadEvents(name, { files: filesOf(items) }, { ...(options as SentOptions), signal });
    return yield* sortedEvents(events, (index) => indexes[index]!, isOrdered);
  }

  async function* scanDataset(options: ScanOptions, signal: AbortSignal): AsyncGenerator<ReportEvent, Totals> {
    const request = { inputs: [datasetInputOf(flags)], options: options as SentOptions };
    const scanWith = (rules: object): AsyncGenerator<ReportEvent, Totals> =>
      sortedEvents(client.scanEvents({ ...rules, ...request }, { signal }), (index) => index, isOrdered);
    try {
      return yield* scanWith(rules.inline ?? { ruleset: chosen.name });
    } catch (error) {
      const ruleset = rules.inline && isTooLarge(error) ? await rules.storedName() : undefined;
      if (ruleset === undefined) throw error;
      return yield* scanWith({ ruleset });
    }
  }

  return {
    notesOf: rules.notesOf,
    async *scan(targets, options, signal) {
      const reader = new UploadReader();
      try {
        if (flags.dataset !== undefined) return yield* scanDataset(options, signal);
        const totals = yield* send(reader.itemsOf(targets), reader.indexes, options, signal);
        for (const skip of reader.skipped) yield { type: 'skip', skip };
        return addTotals({ ...noTotals('cpu'), skipped: reader.skipped, ...countLinks(reader.linkCount) }, totals);
      } catch (error) {
        throw reader.failure ?? withAdvice(error);
      }
    },
    close: () => rules.close(),
  };
}

/** A stream promises no order within an input, so hits are sorted here: all of an input's, or those of each batch. */
async function* sortedEvents(
  events: AsyncIterable<ScanEvent>,
  ownIndexOf: (inputIndex: number) => number,
  isOrdered: boolean,
): AsyncGenerator<ReportEvent, Summary> {
  const hits: Hit[] = [];
  const takeHits = (): ReportEvent => ({
    type: 'hits',
    hits: hits.splice(0).sort((a, b) => a.start - b.start || Number(a.ruleId > b.ruleId) - Number(a.ruleId < b.ruleId)),
  });
  // The client throws if none comes.
  let summary!: Summary;
  try {
    for await (const { type, ...fields } of events as AsyncIterable<Partial<Pick<ScanEvent, 'seq' | 'type'>>>) {
      delete fields.seq;
      if (type === 'telemetry') yield { type, batch: fields as BatchTelemetry };
      if (type === 'telemetry' && isOrdered) continue;
      const hit = type === 'hit' ? (fields as Hit) : undefined;
      if (hit) hit.inputIndex = ownIndexOf(hit.inputIndex);
      const [first] = hits;
      if (
        first &&
        (first.input !== hit?.input || first.inputIndex !== hit.inputIndex || hits.length >= MAX_SORTED_HITS)
      )
        yield takeHits();
      if (hit) hits.push(hit);
      if (type === 'skip') yield { type, skip: fields as Skip };
      if (type === 'summary') summary = fields as Summary;
    }
  } catch (error) {
    if (hits.length > 0) yield takeHits();
    throw error;
  }
  if (summary.status === 'complete' || summary.status === 'partial') return summary;
  throw new Error(`The scan failed on the server: ${summary.error?.detail ?? summary.status}`);
}

/** The server makes fingerprints with its own key. With another one, no baseline would match, and none would be safe. */
async function checkFingerprintKey(client: Client, key: string): Promise<void> {
  const word = 'probe';
  const request = { rules: [{ id: word, literal: word }], inputs: [{ name: word, text: word }] };
  const expected = createHmac('sha256', key).update([word, word, word].join('\0')).digest('hex');
  let isSame = false;
  for await (const event of client.scanEvents(request))
    isSame ||= event.type === 'hit' && event.fingerprint === expected.slice(0, FINGERPRINT_LENGTH);
  if (!isSame)
    throw new Error('The server was not started with this --fingerprint-key, and a scan cannot change its key');
}
