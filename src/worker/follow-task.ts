/** Runs one follow task in a worker, reading its input a stretch at a time. */
import { MiB } from '../base/limits.js';
import { isCounted } from '../protocol/piece.js';
import { isUtf16 } from '../protocol/signatures.js';
import type { SourceReader } from '../protocol/source.js';
import {
  emptyReport,
  noMeasures,
  type Done,
  type FollowRequest,
  type FollowResult,
  type FollowTask,
} from '../protocol/worker.js';
import { Haystack, Starved } from '../regex/haystack.js';
import { follow } from './follow.js';
import type { Matchers } from './matchers.js';
import type { Reading } from './reading.js';
import { attempt, byteReading, readerOf, utf16Readings, withUtf16Text, writerFor } from './readings.js';
import { isCountedBlindly } from './sweep.js';
import { HitTableBuilder } from './table-builder.js';

/** With a table this large it stops, and is asked to go on. */
const MAX_TABLE_BYTES = 8 * MiB;

export function runFollow({ piece, request }: FollowTask, matchers: Matchers, reader: SourceReader): Done<FollowTask> {
  const startedAt = performance.now();
  const { set } = matchers;
  const read = readerOf(piece, reader);
  const open = (): Haystack => Haystack.over(read, piece.readable);
  const bytes = open();

  /** The search has a haystack of its own, whose text may begin elsewhere than the filters'. */
  function run(reading: Reading, haystack: Haystack, asked: FollowRequest): FollowResult {
    const table = new HitTableBuilder(piece.options.describes, Infinity, piece.options.redacts !== undefined);
    if (isCounted(piece)) table.mergeRowsFrom(0);
    haystack.begin = reading.beginFor(asked.rule);
    const counts = isCountedBlindly(set, asked.rule, piece.options) ? table : undefined;
    const writer = writerFor(piece, reading, matchers, table);
    // A full table would take no more rounds of the match in hand.
    const sink = {
      get isFull(): boolean {
        return table.byteLength > MAX_TABLE_BYTES;
      },
      add: (rule: number, start: number, end: number): number => writer.add(rule, start, end),
    };
    const progress = follow(asked, reading.end, haystack, matchers, sink, counts);
    return { type: 'followed', ...progress, hits: table.finish() };
  }

  function runInUtf16(): FollowResult {
    return withUtf16Text(piece, bytes, (text) => {
      const { raw, decoded } = utf16Readings(piece, set, bytes, read, text);
      if (request.rule < decoded.keyOffset) return run(raw, open(), request);
      // Offsets in the text mean nothing to another task, so this search cannot pause: it starts again instead.
      const [cursor, until] = [decoded.fromInput(request.cursor), decoded.fromInput(request.until)];
      const rule = request.rule - decoded.keyOffset;
      const result = run(decoded, text.newHaystack(), { rule, cursor, until, paused: undefined });
      if (result.paused) throw new Starved(2 * text.length - result.cursor);
      const reached =
        result.cursor < until
          ? decoded.toInput(result.cursor, false)
          : Math.max(request.until, decoded.toInput(result.cursor, false));
      return {
        type: 'followed',
        hits: result.hits,
        cursor: reached,
        reach: decoded.toInput(result.reach, false),
        paused: undefined,
      };
    });
  }

  const outcome = attempt(() =>
    reader.checkOnce(() =>
      isUtf16(piece) ? runInUtf16() : run(byteReading(piece, set, bytes, read), open(), request),
    ),
  );
  const measures = noMeasures();
  measures.ms.resolve = performance.now() - startedAt;
  return { outcome, measures, report: emptyReport() };
}
