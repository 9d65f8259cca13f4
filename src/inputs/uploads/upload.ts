/** Content that arrives as a stream. A small one stays in memory; a larger one passes through the spool. */
import { finished, Writable, type Readable } from 'node:stream';
import { asError, ServiceError } from '../../base/errors.js';
import { KiB, limitError, type Limits } from '../../base/limits.js';
import type { Source } from '../../protocol/source.js';
import { HEAD_BYTES } from '../formats/signature.js';
import { Tail } from '../formats/zip-tail.js';
import type { Content } from '../input.js';
import { SpoolLog } from '../spool/log.js';
import type { Spool } from '../spool/spool.js';
import { SpoolWriter } from '../spool/writer.js';

export const MAX_INLINE_BYTES = 64 * KiB;
/** How long bytes wait for more before they are scanned anyway. */
const PATIENCE_MS = 25;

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
  error: Error | undefined;
  /** The first bytes, which are kept after they are released. */
  head: Buffer = Buffer.alloc(0);
  readonly tail = new Tail();
  onChange = (): void => undefined;
  /** Resolves when no more will be read from the stream, for whatever reason. */
  readonly settled: Promise<void>;

  private inline: Buffer | undefined = Buffer.alloc(0);
  private readonly log: SpoolLog;
  private readonly sink: Writable;
  private writer: SpoolWriter | undefined;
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
    this.log = new SpoolLog(context.spool);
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
        this.writer?.flush();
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

  private get isClosed(): boolean {
    return this.sink.destroyed;
  }

  source(start: number, end: number): Source {
    if (!this.inline) return { kind: 'spool', extents: this.log.extents(start, end) };
    return { kind: 'inline', start, bytes: this.inline.subarray(start, end) };
  }

  release(position: number): void {
    this.log.release(position);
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
    this.stream.unpipe(this.sink);
    this.sink.destroy();
    this.log.close();
    this.hold(0, 0);
  }

  private accept(chunk: Buffer): void {
    this.received += chunk.length;
    this.tail.add(chunk);
    if (this.head.length < HEAD_BYTES)
      this.head = Buffer.concat([this.head, chunk], Math.min(this.received, HEAD_BYTES));
    if (this.received <= MAX_INLINE_BYTES) {
      this.inline = Buffer.concat([this.inline!, chunk]);
      this.grow(this.received);
    } else if (this.writer) {
      this.writer.write(chunk);
    } else {
      this.writer = new SpoolWriter(this.log, (error) => (error ? this.fail(error) : this.noteWritten()));
      this.writer.write(Buffer.concat([this.inline!, chunk]));
    }
  }

  private noteWritten(): void {
    if (this.isClosed) return;
    this.inline = undefined;
    this.grow(this.log.length);
    this.resume?.();
  }

  private grow(length: number): void {
    this.length = length;
    // No more will come until some of it is scanned, so there is nothing to wait for.
    if (length - this.scannedTo > this.context.readAhead) this.overdue = length;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.overdue = this.length;
      this.onChange();
    }, PATIENCE_MS);
    this.onChange();
  }

  private hasRoom(): boolean {
    return (this.writer?.hasRoom ?? true) && this.received - this.scannedTo <= this.context.readAhead;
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
