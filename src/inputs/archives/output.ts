/** Writes what is unpacked to the spool, a block at a time. Small members share a block and a message. */
import { copyShared } from '../../base/buffers.js';
import { KiB } from '../../base/limits.js';
import type { Skip } from '../../protocol/skip.js';
import { BLOCK_BYTES } from '../../protocol/source.js';
import type { FromExtractor, MemberBytes, MemberStart } from '../../protocol/unpacking.js';

/** What a member or skip takes of a block beyond its bytes, so that blocks also bound what the HTTP thread holds. */
const ENTRY_WEIGHT = 2 * KiB;
const MAX_SPARE_BUFFERS = 4;

/** The way to the spool, and to the HTTP thread. */
export interface UnpackChannel {
  /** Writes the bytes to a spool block, once there is one, and gives its position. */
  store(...chunks: Buffer[]): Promise<number>;
  send(message: FromExtractor): void;
}

const spareBuffers: Buffer[] = [];

export class Output {
  private readonly buffer = spareBuffers.pop() ?? Buffer.allocUnsafeSlow(BLOCK_BYTES);
  private length = 0;
  private weight = 0;
  private ranges: MemberBytes[] = [];
  private skips: Skip[] = [];
  private viewCount = 0;

  constructor(private readonly channel: UnpackChannel) {}

  /** Writes one input: the `head` that is at hand, and then `rest`. */
  async emit(begins: MemberStart, head: Buffer | undefined, rest?: AsyncIterable<Buffer>): Promise<void> {
    this.ranges.push({ begins, length: 0, isLast: false });
    this.weight += ENTRY_WEIGHT + begins.name.length;
    if (head) await this.write(head);
    if (rest) for await (const bytes of rest) await this.write(bytes);
    this.lastRange().isLast = true;
    await this.flushIfFull();
  }

  private async write(bytes: Buffer): Promise<void> {
    for (let at = 0; at < bytes.length;) {
      const part = bytes.subarray(at, at + BLOCK_BYTES - this.length);
      this.lastRange().length += part.length;
      at += part.length;
      if (this.length + part.length === BLOCK_BYTES) await this.flush(part);
      else this.length += copyShared(part, this.buffer.subarray(this.length));
    }
  }

  skip(skip: Skip): void {
    const last = this.skips.at(-1);
    if (last?.input === skip.input && last.message === skip.message) return;
    this.skips.push(skip);
    this.weight += ENTRY_WEIGHT + skip.input.length;
  }

  async flushIfFull(): Promise<void> {
    if (this.weight >= BLOCK_BYTES) await this.flush();
  }

  /** `last` follows the bytes in the buffer, and is spared a copy. */
  async flush(...last: Buffer[]): Promise<void> {
    const { ranges, skips } = this;
    if (ranges.length + skips.length === 0) return;
    const position = await this.channel.store(this.buffer.subarray(0, this.length), ...last);
    this.channel.send({ type: 'filled', position, ranges, skips });
    [this.ranges, this.skips, this.length, this.weight] = [[], [], 0, 0];
  }

  async finish(): Promise<void> {
    await this.flush();
    if (spareBuffers.length < MAX_SPARE_BUFFERS) spareBuffers.push(this.buffer);
  }

  beginView(): ViewWriter {
    return new ViewWriter(this.viewCount++, this.channel);
  }

  private lastRange(): MemberBytes {
    if (this.ranges.length === 0) this.ranges.push({ begins: undefined, length: 0, isLast: false });
    return this.ranges.at(-1)!;
  }
}

/** A view that grows while its archive's members are written. It has blocks of its own, so that it pins none of theirs. */
export class ViewWriter {
  private buffer = Buffer.alloc(0);
  private length = 0;

  constructor(
    readonly id: number,
    private readonly channel: UnpackChannel,
  ) {}

  /** What has not filled a block. */
  get rest(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  async write(bytes: Buffer): Promise<void> {
    const needed = Math.min(BLOCK_BYTES, this.length + bytes.length);
    if (needed > this.buffer.length) this.buffer = Buffer.concat([this.rest], Math.min(BLOCK_BYTES, 2 * needed));
    for (let at = 0; at < bytes.length;) {
      const count = bytes.copy(this.buffer, this.length, at);
      this.length += count;
      at += count;
      if (this.length < BLOCK_BYTES) continue;
      this.channel.send({ type: 'viewBlock', position: await this.channel.store(this.buffer), view: this.id });
      this.length = 0;
    }
  }
}
