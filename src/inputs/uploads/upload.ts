/** Content that arrives as a stream. A small one stays in memory; a larger one passes through the spool. */
import { IncomingMessage } from 'node:http';
import { finished, Writable, type Readable } from 'node:stream';
import { free, movable } from '../../base/buffers.js';
import { asError, ServiceError } from '../../base/errors.js';
import { KiB, limitError, MiB, type Limits } from '../../base/limits.js';
import { FORMATS, isOneOf } from '../../protocol/signatures.js';
import { BLOCK_BYTES, type Source } from '../../protocol/source.js';
import { HEAD_BYTES, signatureOf } from '../../formats/signature.js';
import { Tail, TAIL_BYTES } from '../../formats/tail.js';
import type { Content } from '../input.js';
import { SpoolLog } from '../spool/log.js';
import type { Spool } from '../spool/spool.js';
import { Copier } from './copier.js';
import { EmbeddedCopy } from './embedded-copy.js';

export const MAX_INLINE_BYTES = 64 * KiB;
/** How long bytes wait for more before they are scanned anyway. */
const PATIENCE_MS = 25;
/**
 * While more is on its way, these last bytes wait for it. A piece cut closer to the end would lack its margin, and most
 * regexes would be followed across the cut, one after another.
 */
const TRAILING_BYTES = 64 * KiB;
/** With this much read-ahead, scanning all the other bytes is sure to make room for more. */
const AMPLE_READ_AHEAD = MiB;
/** Chunks go to the spool together, once they fill a step or the read-ahead, are this many, or have waited this long. */
const MAX_GATHERED = 256;
const GATHER_MS = 4;
/** Several at once, since one thread cannot write to a file as fast as a socket brings bytes. */
const MAX_WRITES = 8;
/** From here on, an upload is worth the `Copier`'s thread. */
const LONG_BYTES = 16 * MiB;
/** Each step wakes the scan and the queue, on the one thread that limits a long upload. */
const LONG_STEP_BYTES = 4 * BLOCK_BYTES;

export interface UploadContext {
  readonly spool: Spool;
  readonly limits: Limits;
  /** How far an upload may run ahead of its scan before the socket is made to wait. */
  readonly readAhead: number;
}

/** Sees the bytes as they pass, and may refuse them at their end. */
export interface UploadCheck {
  add(chunk: Buffer): void;
  end(): Error | undefined;
}

export function uploadCut(): ServiceError {
  return new ServiceError('upload_cut', 'The body ended before all of it had arrived.');
}

export class Upload implements Content {
  readonly isHeld = true;
  length = 0;
  ended = false;
  overdue = 0;
  overdueLines = 0;
  error: Error | undefined;
  /** The first bytes, which are kept after they are released. */
  head: Buffer = Buffer.alloc(0);
  onChange = (): void => undefined;
  /** Resolves when no more will be read from the stream, for whatever reason. */
  readonly settled: Promise<void>;

  readonly embedded = new EmbeddedCopy((stream) => {
    const copy = new Upload(stream, this.context);
    copy.embedded.close();
    return copy;
  });
  private inline: Buffer | undefined = Buffer.alloc(0);
  private readonly log: SpoolLog;
  private readonly sink: Writable;
  private readonly written = new Tail();
  private gathered: Buffer[] = [];
  private gatherTimer: NodeJS.Timeout | undefined;
  private writes = 0;
  /** Only the first `length` of these bytes can be read yet. */
  private received = 0;
  private scannedTo = 0;
  private charged = 0;
  private resume: (() => void) | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly stream: Readable,
    private readonly context: UploadContext,
    check?: UploadCheck,
  ) {
    this.log = new SpoolLog(context.spool, () => context.spool.allocateBriefly());
    this.sink = new Writable({
      highWaterMark: MAX_INLINE_BYTES * 4,
      write: (chunk: Buffer, _, done) => {
        const { limits } = context;
        if (this.received + chunk.length > limits.maxInput) {
          done(limitError(limits, 'maxInput'));
          return;
        }
        check?.add(chunk);
        this.accept(chunk);
        this.when(() => this.hasRoom(), done);
      },
      final: (done) => {
        this.embedded.add();
        this.flush();
        this.when(
          () => this.length === this.received,
          () => done(check?.end()),
        );
      },
    });
    this.sink.on('error', (error) => this.fail(error));
    this.sink.on('finish', () => {
      this.ended = true;
      this.onChange();
    });
    this.settled = new Promise((resolve) => this.sink.on('close', resolve));
    // Not `pipeline`: it would destroy the socket before an error could be sent on it.
    finished(stream, (error) => error && this.fail(error instanceof ServiceError ? error : uploadCut()));
    stream.pipe(this.sink);
  }

  /** The last of the bytes that can be read. */
  get tail(): Buffer {
    return this.inline ?? this.written.bytes;
  }

  private get isClosed(): boolean {
    return this.sink.destroyed;
  }

  private get isTooFarAhead(): boolean {
    return this.received - this.scannedTo > this.context.readAhead;
  }

  source(start: number, end: number): Source {
    if (this.inline) return { kind: 'inline', start, bytes: this.inline.subarray(start, end) };
    const extents = this.log.extents(start, end);
    return { kind: extents.some(({ bytes }) => bytes) ? 'memory' : 'spool', extents };
  }

  release(position: number, keptBytes = 0): void {
    this.log.release(position, keptBytes);
    this.hold(position, position);
  }

  hold(start: number, end: number): void {
    this.context.spool.charge(end - start - this.charged);
    this.charged = end - start;
    this.scannedTo = Math.max(this.scannedTo, end);
    this.resume?.();
  }

  close(): void {
    clearTimeout(this.timer);
    clearTimeout(this.gatherTimer);
    this.stream.unpipe(this.sink);
    this.sink.destroy();
    this.log.close();
    if (!this.embedded.isClaimed) this.embedded.close();
    this.hold(0, 0);
  }

  private accept(chunk: Buffer): void {
    const before = this.received;
    this.received += chunk.length;
    if (this.head.length < HEAD_BYTES)
      this.head = Buffer.concat([this.head, chunk], Math.min(this.received, HEAD_BYTES));
    if (before < HEAD_BYTES && isOneOf(FORMATS, signatureOf(this.head))) this.embedded.close();
    this.embedded.add(chunk);
    if (this.received <= MAX_INLINE_BYTES) {
      this.inline = Buffer.concat([this.inline!, chunk]);
      this.grow(this.received);
      return;
    }
    this.gathered.push(before <= MAX_INLINE_BYTES ? Buffer.concat([this.inline!, chunk]) : chunk);
    const step = before > LONG_BYTES ? LONG_STEP_BYTES : BLOCK_BYTES;
    const endsStep = (before % step) + chunk.length >= step;
    if (endsStep || this.gathered.length === MAX_GATHERED || this.isTooFarAhead) this.flush();
    else this.gatherTimer ??= setTimeout(() => this.flush(), GATHER_MS);
  }

  private flush(): void {
    const chunks = this.gathered;
    clearTimeout(this.gatherTimer);
    [this.gathered, this.gatherTimer] = [[], undefined];
    if (chunks.length === 0) return;
    this.writes++;
    let beforeTail = chunks.length;
    for (let bytes = 0; beforeTail > 0 && bytes < TAIL_BYTES;) bytes += chunks[--beforeTail]!.length;
    const spare = new Set(this.received > LONG_BYTES ? this.ownAmong(chunks.slice(0, beforeTail)) : []);
    this.log
      .append(chunks, spare.size > 0 ? (parts, target) => Copier.get().copy(parts, target, spare) : undefined)
      .then(() => this.noteWritten(chunks))
      .catch((error: unknown) => this.fail(error));
  }

  /** Nothing else has a socket's chunks. */
  private ownAmong(chunks: Buffer[]): Buffer[] {
    const isSocket = this.stream instanceof IncomingMessage;
    return chunks.filter((chunk) => isSocket && chunk.length === movable([chunk])[0]?.byteLength);
  }

  /** Chunks that the `Copier` took are empty, and none of them would be part of the tail. */
  private noteWritten(chunks: Buffer[]): void {
    this.writes--;
    if (this.isClosed) return;
    // Left to the collector, each would be in pages that the system must map anew.
    free(...this.ownAmong(this.written.add(...chunks)));
    this.inline = undefined;
    this.grow(this.log.length);
    this.resume?.();
  }

  private grow(length: number): void {
    this.length = length;
    const { readAhead } = this.context;
    // No more will come until some of it is scanned, so there is nothing to wait for.
    if (length - this.scannedTo > readAhead)
      this.overdue = Math.max(this.overdue, readAhead < AMPLE_READ_AHEAD ? length : length - TRAILING_BYTES);
    this.timer ??= this.awaitMore();
    this.onChange();
  }

  private awaitMore(): NodeJS.Timeout {
    const before = this.length;
    return setTimeout(() => {
      const { length } = this;
      const isHeldBack = !this.isClosed && !this.hasRoom() && this.context.readAhead >= AMPLE_READ_AHEAD;
      const isFlowing = isHeldBack || length - before > TRAILING_BYTES;
      this.timer = isFlowing ? this.awaitMore() : undefined;
      this.overdue = isFlowing ? Math.max(this.overdue, length - TRAILING_BYTES) : length;
      if (!isFlowing) this.noteLastLine();
      this.onChange();
    }, PATIENCE_MS);
  }

  private noteLastLine(): void {
    const { tail } = this;
    const feed = tail.lastIndexOf('\n');
    // In UTF-16LE, a NUL is the second half of a line feed.
    if (feed >= 0) this.overdueLines = this.length - tail.length + feed + (tail[feed + 1] === 0 ? 2 : 1);
  }

  private hasRoom(): boolean {
    return this.writes < MAX_WRITES && !this.isTooFarAhead;
  }

  private when(isMet: () => boolean, done: () => void): void {
    this.resume = () => {
      if (!isMet()) return;
      this.resume = undefined;
      done();
    };
    this.resume();
  }

  private fail(error: unknown): void {
    this.error ??= asError(error);
    this.sink.destroy();
    this.onChange();
  }
}
