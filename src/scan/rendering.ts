/**
 * The rendering of one answer. Most of it is done on a render thread, where one renderer sees all the hits that can
 * depend on each other. What costs less than a message to that thread, and needs nothing from it, is rendered here.
 */
import { KiB } from '../base/limits.js';
import { unreadable } from '../inputs/rewritable.js';
import { cellOf, COUNTED_WIDTH, TEXT_END, textStartOf, type HitTable } from '../protocol/hit-table.js';
import {
  CHUNK_BYTES,
  comparesHits,
  type InputItem,
  type RenderItem,
  type RenderPlan,
  type RenderStatus,
} from '../protocol/render.js';
import { isUtf16 } from '../protocol/signatures.js';
import { renderHere, type OpenRenderer, type RenderPool } from './render-pool.js';
import { addCounts } from './totals.js';

/** About what a row, and an item, add to the output or cost in time. */
const [ROW_BYTES, ITEM_BYTES] = [200, KiB];
const MAX_BYTES_HERE = 128 * KiB;
/** Items are gathered up to this, while more are ready. */
const GATHERED_BYTES = 2 * CHUNK_BYTES;
const CHUNKS_AHEAD = { least: 2, most: 4 };

/** Items that are rendered together. */
class Gathered {
  readonly items: RenderItem[] = [];
  readonly moved: ArrayBuffer[] = [];
  bytes = 0;
  hasRows = false;
  /** Some item belongs to an input. */
  hasInputs = false;
  hasUtf16 = false;

  add(item: RenderItem): void {
    this.items.push(item);
    this.bytes += ITEM_BYTES;
    this.hasInputs ||= item.type !== 'telemetry' && item.type !== 'skip';
    if (item.type === 'input') {
      this.hasUtf16 ||= isUtf16(item);
    } else if (item.type === 'rows') {
      for (const { table, firstRow, endRow } of item.ranges) this.addRows(table, firstRow, endRow);
      if (item.bytes) this.bytes += Math.max(0, item.bytes.end - item.pieceStart);
    } else if (item.type === 'files') {
      for (let i = 0; i < item.rows.length; i += 3) this.addRows(item.table, item.rows[i + 1]!, item.rows[i + 2]!);
      this.bytes += (item.rows.length / 3) * ITEM_BYTES;
    } else if (item.type === 'events') {
      this.hasRows = true;
      this.bytes += item.bytes.length;
    }
  }

  private addRows(table: HitTable, firstRow: number, endRow: number): void {
    if (firstRow === endRow) return;
    this.hasRows = true;
    if (table.width === COUNTED_WIDTH) return;
    this.bytes += ROW_BYTES * (endRow - firstRow) + cellOf(table, endRow - 1, TEXT_END) - textStartOf(table, firstRow);
  }
}

export class Rendering {
  /** `maxHits` has left a hit out. */
  isFull = false;
  /** As in `Chunk`. */
  writtenTo = 0;
  private here: OpenRenderer | undefined;
  private onThread: OpenRenderer | undefined;
  /** The one that has been told of `input`. */
  private last: OpenRenderer | undefined;
  private input: InputItem | undefined;
  private gathered = new Gathered();
  /** As in `OutputState`, for the chunks that the caller has had. Those rendered ahead are lost if it fails. */
  private seq: number;

  constructor(
    private readonly pool: RenderPool,
    private readonly plan: RenderPlan,
  ) {
    this.seq = plan.seq ?? 0;
  }

  /**
   * Each chunk is the caller's to `free`. With `isNextReady`, the caller calls again at once, so the items may be left
   * for then. The memory in `moved` may go to the render thread.
   */
  async *render(items: readonly RenderItem[], moved: ArrayBuffer[] = [], isNextReady = false): AsyncGenerator<Buffer> {
    const { gathered, input } = this;
    for (const item of items) gathered.add(item);
    gathered.moved.push(...moved);
    // A redaction reads the items' bytes, which the caller is about to give up.
    if (isNextReady && gathered.bytes < GATHERED_BYTES && !this.plan.redaction) return;
    this.gathered = new Gathered();
    if (gathered.items.length === 0) return;
    const renderer = this.rendererFor(gathered);
    if (gathered.hasInputs) {
      this.input = gathered.items.findLast((item) => item.type === 'input') ?? input;
      // The items may begin within an input that this renderer has not been told of.
      if (input && renderer !== this.last) gathered.items.unshift(input);
      this.last = renderer;
    }

    // The next chunks are rendered while one is being sent.
    const request = { type: 'render', items: gathered.items, seq: this.seq, likelyBytes: gathered.bytes } as const;
    const chunks = [renderer.chunk(request, gathered.moved)];
    const ahead = renderer === this.onThread ? Math.min(CHUNKS_AHEAD.most, gathered.bytes / CHUNK_BYTES) : 0;
    while (chunks.length < ahead) chunks.push(renderer.chunk({ type: 'more' }));
    for (let hasMore = true; hasMore;) {
      const { bytes, ...chunk } = await chunks.shift()!;
      ({ hasMore, seq: this.seq, writtenTo: this.writtenTo = 0 } = chunk);
      this.isFull ||= chunk.isFull;
      if (chunk.unreadable) throw unreadable(chunk.unreadable.input, chunk.unreadable.message);
      while (hasMore && chunks.length < Math.max(CHUNKS_AHEAD.least, ahead - 1))
        chunks.push(renderer.chunk({ type: 'more' }));
      if (bytes.length > 0) yield Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    }
  }

  async status(): Promise<RenderStatus> {
    const last = this.last ?? this.onThread ?? (this.here ??= renderHere(this.plan));
    const [status, other] = await Promise.all([
      last.status(),
      (last === this.here ? this.onThread : this.here)?.status(),
    ]);
    const hasCounted = other && other.counts.hits + other.counts.suppressed > 0;
    const counts = hasCounted ? addCounts(status.counts, other.counts) : status.counts;
    return { ...status, output: { ...status.output, seq: this.seq }, ms: status.ms! + (other?.ms ?? 0), counts };
  }

  close(): void {
    this.onThread?.close();
  }

  private rendererFor(gathered: Gathered): OpenRenderer {
    return this.pool.size === 0 || this.staysHere(gathered)
      ? (this.here ??= renderHere(this.plan))
      : (this.onThread ??= this.pool.open(this.plan));
  }

  private staysHere({ bytes, hasRows, hasInputs, hasUtf16 }: Gathered): boolean {
    const { set, redaction } = this.plan;
    if (!set || redaction || bytes > MAX_BYTES_HERE) return false;
    // Until the first row, no renderer has anything to remember.
    if (!hasInputs || !(hasRows || this.onThread)) return true;
    return !hasUtf16 && !(this.input && isUtf16(this.input)) && hitsStandAlone(this.plan);
  }
}

/** Whether any renderer can take any hit outside UTF-16 text, and their counts are cheap to add up. */
function hitsStandAlone(plan: RenderPlan): boolean {
  const { set, mediaType, countOnly, countByInput, maxHits, maxHitsPerRule, ignore, knownHits } = plan;
  const isCapped = (maxHits ?? maxHitsPerRule) !== undefined || mediaType === 'application/sarif+json';
  return !isCapped && !countOnly && !countByInput && !ignore?.length && !knownHits && !comparesHits(set!);
}
