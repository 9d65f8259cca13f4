/** Reads a stream of chunks in order. Producers reuse their buffers, so a view is good only until the next wait. */
export type Chunks<Result = unknown> = AsyncGenerator<Buffer, Result>;

const NOTHING: Buffer = Buffer.alloc(0);

export class Reader {
  /** How many bytes have been taken. */
  position = 0;
  /** Is given a view of whatever is taken. */
  onTake: ((bytes: Buffer) => void) | undefined;
  private unread = NOTHING;

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  /** The bytes that can be taken without waiting. */
  get available(): number {
    return this.unread.length;
  }

  /** A view of at least `length` bytes, unless the stream ends first. */
  async peek(length = 1): Promise<Buffer> {
    while (this.unread.length < length) {
      if (this.unread.length > 0) this.unread = Buffer.from(this.unread);
      const next = await this.chunks.next();
      if (next.done) break;
      this.unread = this.unread.length === 0 ? next.value : Buffer.concat([this.unread, next.value]);
    }
    return this.unread;
  }

  /** A view of bytes that have been peeked at. */
  take(length: number): Buffer {
    const taken = this.unread.subarray(0, length);
    this.unread = this.unread.subarray(length);
    this.position += taken.length;
    this.onTake?.(taken);
    return taken;
  }

  /** A copy of the next `length` bytes, or of fewer if the stream ends. */
  async read(length: number): Promise<Buffer> {
    await this.peek(length);
    return Buffer.from(this.take(length));
  }

  /** Takes the next `length` bytes as they come; by default, all that are left. */
  async *stream(length = Infinity): Chunks<void> {
    const end = this.position + length;
    while (this.position < end && (await this.peek()).length > 0) yield this.take(end - this.position);
  }

  /** Takes the bytes before the place that `find` gives, or all. The last `overlap` bytes wait for the next search. */
  async *upTo(find: (bytes: Buffer) => number, overlap = 0): Chunks<void> {
    for (let isLast = false; !isLast;) {
      const bytes = await this.peek(overlap + 1);
      const at = find(bytes);
      isLast = at >= 0 || bytes.length <= overlap;
      yield this.take(at >= 0 ? at : isLast ? bytes.length : bytes.length - overlap);
    }
  }

  putBack(bytes: Buffer): void {
    this.unread = Buffer.concat([bytes, this.unread]);
    this.position -= bytes.length;
  }

  /** Passes over NULs. Returns whether anything follows them. */
  async skipZeros(): Promise<boolean> {
    for (let bytes = await this.peek(); bytes.length > 0; bytes = await this.peek()) {
      if (this.take(leadingZeros(bytes)).length < bytes.length) return true;
    }
    return false;
  }
}

const ZEROS = Buffer.alloc(512);

export function leadingZeros(bytes: Buffer): number {
  let count = 0;
  while (count + ZEROS.length <= bytes.length && ZEROS.compare(bytes, count, count + ZEROS.length) === 0) {
    count += ZEROS.length;
  }
  while (count < bytes.length && bytes[count] === 0) count++;
  return count;
}

/** Chunks that are at hand, and then those of a stream. */
export async function* inOrder(chunks: readonly Buffer[], rest?: AsyncIterable<Buffer>): Chunks<void> {
  yield* chunks;
  if (rest) yield* rest;
}
