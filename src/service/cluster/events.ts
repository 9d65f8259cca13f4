/**
 * Events in the object store. Each run of a part writes a series of its own, numbered from its start, in objects that
 * are named after how many events came before. A job's log is a list of spans of those, so publishing copies nothing,
 * and an event's `seq` is its place in the log.
 */
import { randomUUID } from 'node:crypto';
import { KiB } from '../../base/limits.js';
import { firstSeqOf, lastSeqOf, linesBetween } from '../store/event-lines.js';
import { MissingObject, type Objects } from './nats/objects.js';

const OBJECT_BYTES = 256 * KiB;
const SPANS_PER_PAGE = 64;

export interface Span {
  readonly series: string;
  readonly from: number;
  readonly to: number;
}

export interface Log {
  /** The log as it was before these spans, kept as an object so that the head stays small. */
  readonly earlier?: { readonly object: string; readonly length: number };
  readonly spans: readonly Span[];
}

export class SeriesWriter {
  private readonly series: string;
  /** Of the last event that was added. */
  seq = 0;
  private pending: Buffer[] = [];
  private pendingBytes = 0;
  private written = 0;

  constructor(
    private readonly objects: Objects,
    prefix: string,
  ) {
    this.series = `${prefix}.${randomUUID()}`;
  }

  /** The lines must go on from `seq`. */
  async add(lines: Buffer): Promise<void> {
    if (firstSeqOf(lines) !== this.seq + 1) throw new Error(`Event ${firstSeqOf(lines)} does not follow ${this.seq}`);
    this.seq = lastSeqOf(lines);
    this.pending.push(lines);
    if ((this.pendingBytes += lines.length) >= OBJECT_BYTES) await this.flush();
  }

  /** Stores all that has been added, and gives its span, if it is not empty. */
  async flush(): Promise<Span[]> {
    if (this.pendingBytes > 0) await this.objects.put(`${this.series}.${this.written}`, Buffer.concat(this.pending));
    [this.pending, this.pendingBytes, this.written] = [[], 0, this.seq];
    return this.seq > 0 ? [{ series: this.series, from: 0, to: this.seq }] : [];
  }
}

export function lengthOf({ earlier, spans }: Log): number {
  return spans.reduce((total, { from, to }) => total + to - from, earlier?.length ?? 0);
}

/** Without their first `count` events. */
export function spansAfter(spans: readonly Span[], count: number): Span[] {
  return spans.flatMap((span) => {
    const from = span.from + Math.max(0, count);
    count -= span.to - span.from;
    return from < span.to ? [{ ...span, from }] : [];
  });
}

export async function extendLog(objects: Objects, id: string, log: Log, more: readonly Span[]): Promise<Log> {
  const spans = [...log.spans];
  for (const span of more) {
    const last = spans.at(-1);
    if (last?.series === span.series && last.to === span.from) spans[spans.length - 1] = { ...last, to: span.to };
    else spans.push(span);
  }
  if (spans.length <= SPANS_PER_PAGE) return { ...log, spans };
  const page = { ...log, spans };
  const object = `${id}.log.${randomUUID()}`;
  await objects.putJson(object, page);
  return { earlier: { object, length: lengthOf(page) }, spans: [] };
}

/** The events after the first `after`, as lines that are numbered within their series. */
export async function* readLog(objects: Objects, log: Log, after: number): AsyncGenerator<Buffer> {
  const pages = [log];
  for (let { earlier } = log; earlier && after < earlier.length; { earlier } = pages.at(-1)!) {
    pages.push(await objects.getJson<Log>(earlier.object));
  }
  for (const { earlier, spans } of pages.reverse()) {
    for (const span of spansAfter(spans, after - (earlier?.length ?? 0))) yield* readSpan(objects, span);
  }
}

async function* readSpan(objects: Objects, { series, from, to }: Span): AsyncGenerator<Buffer> {
  for (let next = from; next < to;) {
    let first = next;
    // Only a stream that resumes begins inside an object.
    const data = await objects.get(`${series}.${first}`).catch(async (error: unknown) => {
      if (!(error instanceof MissingObject)) throw error;
      const firsts = (await objects.names(`${series}.*`)).map((name) => Number(name.slice(series.length + 1)));
      first = firsts.reduce((best, other) => (other < next && other > best ? other : best), 0);
      return objects.get(`${series}.${first}`);
    });
    const lines = linesBetween(data, next, to);
    if (lines.length === 0) throw new MissingObject(`${series}.${next}`);
    next = lastSeqOf(lines);
    yield lines;
  }
}
