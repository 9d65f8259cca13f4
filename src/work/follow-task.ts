/** Runs one follow task in a worker, reading its input a stretch at a time. */
import { HitWriter } from '../hits/describe.js';
import { follow } from '../hits/follow.js';
import { HitTableBuilder } from '../hits/hit-table.js';
import { Locator } from '../hits/locator.js';
import type { Matchers } from '../hits/matchers.js';
import { readSource, UnreadableError } from '../inputs/source.js';
import type { SpoolFds } from '../inputs/source.js';
import { KiB } from '../limits.js';
import { Haystack, type Stretch } from '../regex/haystack.js';
import { CONTEXT_BYTES, contextStart } from './batch-layout.js';
import { emptyReport, noMeasures, type Done, type FollowTask } from './tasks.js';

const STRETCH_BYTES = 256 * KiB;
const buffer = Buffer.alloc(STRETCH_BYTES + 2 * CONTEXT_BYTES);

export function runFollow({ piece, request }: FollowTask, matchers: Matchers, spoolFds: SpoolFds): Done<FollowTask> {
  const startedAt = performance.now();
  const measures = noMeasures();

  function load(position: number): Stretch {
    const aligned = position - (position % STRETCH_BYTES);
    const start = Math.max(contextStart(piece.start), aligned - CONTEXT_BYTES);
    const end = Math.min(piece.readableEnd, aligned + STRETCH_BYTES + CONTEXT_BYTES);
    readSource(piece.source, spoolFds, start, buffer.subarray(0, end - start));
    return { bytes: buffer, origin: start, start, end };
  }

  try {
    const haystack = new Haystack(load, piece.readableEnd, piece.isFinal);
    const table = new HitTableBuilder(Infinity);
    const locator = new Locator(haystack, piece.start);
    const writer = new HitWriter(table, matchers.set, piece.inputName, haystack, locator, piece.detail);
    const progress = follow(request, piece.end, haystack, matchers.searcher(request.rule), writer);
    return { outcome: { ...progress, hits: table.finish() }, measures, report: emptyReport() };
  } catch (error) {
    if (error instanceof UnreadableError) return { outcome: { fault: error.message }, measures, report: emptyReport() };
    throw error;
  } finally {
    measures.ms.resolve = performance.now() - startedAt;
  }
}
