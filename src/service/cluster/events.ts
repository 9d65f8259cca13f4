/**
 * Events in the object store. Each run of a shard writes a series of its own, numbered from its start, in objects that
 * are named after how many events came before. A job's log is a list of ranges of those, so publishing copies nothing,
 * and an event's `seq` is its place in the log.
 */
import { randomUUID } from 'node:crypto';
import { KiB } from '../../base/limits.js';
import { firstSeqOf, lastSeqOf, linesBetween } from '../store/event-lines.js';
import { MissingObject, type Objects } from './nats/objects.js';

const OBJECT_BYTES = 256 * KiB;
const RANGES_PER_PAGE = 64;

export interface EventRange {
  readonly series: string;
  readonly from: number;
  readonly to: number;
}

export interface Log {
  /** The log as it was before these ranges, kept as an object so that the head stays small. */
  readonly earlier?: { readonly object: string; readonly length: number };
  readonly spans: readonly EventRange[];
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

  /** Stores all that has been added, and gives its range, if it is not empty. */
  async flush(): Promise<EventRange[]> {
    if (this.pendingBytes > 0) await this.objects.put(`${this.series}.${this.written}`, Buffer.concat(this.pending));
    [this.pending, this.pendingBytes, this.written] = [[], 0, this.seq];
    return this.seq > 0 ? [{ series: this.series, from: 0, to: this.seq }] : [];
  }
}

export function lengthOf({ earlier, spans }: Log): number {
  return spans.reduce((total, { from, to }) => total + to - from, earlier?.length ?? 0);
}

/** Without their first `count` events. */
export function rangesAfter(ranges: readonly EventRange[], count: number): EventRange[] {
  return ranges.flatMap((range) => {
    const from = range.from + Math.max(0, count);
    count -= range.to - range.from;
    return from < range.to ? [{ ...range, from }] : [];
  });
}

export async function extendLog(objects: Objects, id: string, log: Log, more: readonly EventRange[]): Promise<Log> {
  const spans = [...log.spans];
  for (const range of more) {
    const last = spans.at(-1);
    if (last?.series === range.series && last.to === range.from) spans[spans.length - 1] = { ...last, to: range.to };
    else spans.push(range);
  }
  if (spans.length <= RANGES_PER_PAGE) return { ...log, spans };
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
    for (const range of rangesAfter(spans, after - (earlier?.length ?? 0))) yield* readRange(objects, range);
  }
}

async function* readRange(objects: Objects, { series, from, to }: EventRange): AsyncGenerator<Buffer> {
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
