/**
 * The rendering of one answer. It stays on one renderer wherever a hit depends on those before it, through a cap or a
 * filter. Elsewhere, many hits are spread over several, since their `seq` can be told in advance.
 */
import { unreadable } from '../inputs/rewritable.js';
import { cellOf, FLAGS, REPORTED, SUPPRESSED, type HitTable } from '../protocol/hit-table.js';
import {
  comparesHits,
  isDocument,
  type Chunk,
  type InputItem,
  type RenderItem,
  type RenderPlan,
  type RenderStatus,
} from '../protocol/render.js';
import { isUtf16 } from '../protocol/signatures.js';
import type { RemoteRenderer, RenderPool } from './render-pool.js';
import { addCounts } from './totals.js';

const MAX_RENDERERS = 3;
/** Fewer are rendered before another thread has woken. */
const MIN_SPREAD_EVENTS = 4096;
const EVENTS_PER_CHUNK = 4096;
const CHUNKS_AHEAD = { least: 2, most: 6 };

/** Some items that a renderer is working on. */
interface Task {
  readonly renderer: RemoteRenderer;
  readonly chunks: Promise<Chunk>[];
}

export class Rendering {
  /** `maxHits` has left a hit out. */
  isFull = false;
  /** As in `Chunk`. */
  writtenTo = 0;
  private readonly renderers: RemoteRenderer[];
  private last: RemoteRenderer;
  private readonly tasks: Task[] = [];
  /** As in `OutputState`, once all tasks are done. */
  private seq: number;
  /** The same for the chunks that the caller has had. Those rendered ahead are lost if it fails. */
  private givenSeq: number;
  private input: InputItem | undefined;

  constructor(
    private readonly pool: RenderPool,
    private readonly plan: RenderPlan,
  ) {
    this.renderers = [(this.last = pool.open(plan))];
    this.seq = this.givenSeq = plan.seq ?? 0;
  }

  /**
   * Each chunk is the caller's to `free`. With `isNextReady`, the caller calls again at once, so some chunks may be left
   * for then. The memory in `moved` goes to the render thread.
   */
  async *render(items: readonly RenderItem[], moved?: ArrayBuffer[], isNextReady = false): AsyncGenerator<Buffer> {
    const { tasks, renderers, input } = this;
    const most = Math.min(MAX_RENDERERS, this.pool.size);
    const events = most > 1 ? independentEventsIn(items, input, this.plan) : undefined;
    const isSpread = events !== undefined && events >= MIN_SPREAD_EVENTS;
    while (tasks.length >= (isSpread ? most : 1)) yield* this.finish(tasks.shift()!);
    if (items.length === 0) return;
    let renderer = renderers.find((one) => tasks.every((task) => task.renderer !== one));
    if (!renderer) renderers.push((renderer = this.pool.open(this.plan)));
    // The items may begin within an input that this renderer has not been told of.
    const sent = input && renderer !== this.last ? [input, ...items] : items;
    const chunks = [renderer.chunk({ type: 'render', items: sent, seq: this.seq }, moved)];
    while (isSpread && chunks.length < Math.min(CHUNKS_AHEAD.most, events / EVENTS_PER_CHUNK)) {
      chunks.push(renderer.chunk({ type: 'more' }));
    }
    tasks.push({ renderer, chunks });
    this.last = renderer;
    this.input = items.findLast((item) => item.type === 'input') ?? input;
    this.seq += events ?? 0;
    while (tasks.length > 0 && !(isSpread && isNextReady)) yield* this.finish(tasks.shift()!);
  }

  async status(): Promise<RenderStatus> {
    const all = await Promise.all(this.renderers.map((renderer) => renderer.status()));
    const last = all[this.renderers.indexOf(this.last)]!;
    const output = { ...last.output, seq: this.givenSeq };
    const ms = Math.max(...all.map((status) => status.ms!));
    return { ...last, output, ms, counts: all.map(({ counts }) => counts).reduce(addCounts) };
  }

  close(): void {
    for (const renderer of this.renderers) renderer.close();
  }

  /** The next chunks are rendered while one is being sent. */
  private async *finish({ renderer, chunks }: Task): AsyncGenerator<Buffer> {
    for (let hasMore = true; hasMore;) {
      const { bytes, ...chunk } = await chunks.shift()!;
      ({ hasMore, isFull: this.isFull, writtenTo: this.writtenTo = 0 } = chunk);
      if (chunk.unreadable) throw unreadable(chunk.unreadable.input, chunk.unreadable.message);
      this.seq = Math.max(this.seq, (this.givenSeq = chunk.seq));
      while (hasMore && chunks.length < CHUNKS_AHEAD.least) chunks.push(renderer.chunk({ type: 'more' }));
      if (bytes.length > 0) yield Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    }
  }
}

/** How far the items move `seq`. Nothing if that takes a renderer to tell. `current` is the input that they begin in. */
function independentEventsIn(
  items: readonly RenderItem[],
  current: InputItem | undefined,
  plan: RenderPlan,
): number | undefined {
  const { set, mediaType, countOnly, maxHits, maxHitsPerRule, ignore, knownHits } = plan;
  const dropsHits = countOnly === true || (maxHits ?? maxHitsPerRule ?? ignore ?? knownHits) !== undefined;
  if (!set || dropsHits || isDocument(mediaType) || comparesHits(set)) return undefined;
  let events = 0;
  const count = (table: HitTable, firstRow: number, endRow: number): void => {
    for (let row = firstRow; row < endRow; row++)
      events += Number((cellOf(table, row, FLAGS) & (REPORTED | SUPPRESSED)) === REPORTED);
  };
  for (const item of current ? [current, ...items] : items) {
    if (item.type === 'input') {
      if (item.view ?? isUtf16(item)) return undefined;
    } else if (item.type === 'rows') {
      for (const { table, firstRow, endRow } of item.ranges) count(table, firstRow, endRow);
    } else if (item.type === 'files') {
      for (let i = 0; i < item.rows.length; i += 3) count(item.table, item.rows[i + 1]!, item.rows[i + 2]!);
    } else {
      events++;
    }
  }
  return events;
}
