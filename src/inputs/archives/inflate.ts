/**
 * Inflates raw deflate data on the calling thread, through a zlib stream's native handle, which is private to Node.js.
 * No public way will do. Node's streams share libuv's four threads, and on damage they drop the bytes just before it.
 * Its one-shot calls need all the data at once, and pako has a third of the speed. If the handle changes, the tests of
 * archives fail.
 */
import { constants, crc32, createInflateRaw } from 'node:zlib';
import { KiB } from '../../base/limits.js';
import type { Budget } from './budget.js';
import type { Chunks, Reader } from './reader.js';

export interface Inflated {
  /** `cut` also stands for a spent budget. */
  readonly outcome: 'ended' | 'cut' | 'corrupt';
  readonly size: number;
  readonly crc: number;
}

interface NativeStream {
  readonly _handle: {
    onerror: () => void;
    reset(): void;
    writeSync(flush: number, input: Buffer, at: number, length: number, output: Buffer, to: number, room: number): void;
  };
  /** The room and the input that the last write left. */
  readonly _writeState: Uint32Array;
}

const OUTPUT_BYTES = 256 * KiB;
/** A write that fails does not say how much it made, so unwritten room holds this byte, which UTF-8 never has. */
const UNWRITTEN = 0xfe;
/** zlib copies in wide strides, and may scribble this far past what it made. */
const OVERSHOOT = 512;
/** Stopping after each deflate block shows exactly where one is bad, but is too slow for a flood of tiny ones. */
const TINY_BYTES = 256;
const MAX_TINY_WRITES = 4096;
const MAX_IDLE_INFLATERS = 8;

class Inflater {
  hasFailed = false;
  /** Of the output. */
  filled = 0;
  private readonly output = Buffer.alloc(OUTPUT_BYTES, UNWRITTEN);
  private readonly stream = createInflateRaw() as unknown as NativeStream;
  private tinyWrites = 0;

  constructor() {
    this.stream._handle.onerror = () => void (this.hasFailed = true);
  }

  /** Returns how much of `input` it took. */
  write(input: Buffer, length: number): number {
    const { output, filled, stream } = this;
    const flush = this.tinyWrites < MAX_TINY_WRITES ? constants.Z_BLOCK : constants.Z_SYNC_FLUSH;
    stream._handle.writeSync(flush, input, 0, length, output, filled, OUTPUT_BYTES - filled);
    if (this.hasFailed) {
      for (this.filled = OUTPUT_BYTES; this.filled > filled && output[this.filled - 1] === UNWRITTEN;) this.filled--;
      return 0;
    }
    this.filled = OUTPUT_BYTES - stream._writeState[0]!;
    output.fill(UNWRITTEN, this.filled, Math.min(OUTPUT_BYTES, this.filled + OVERSHOOT));
    if (this.filled - filled < TINY_BYTES) this.tinyWrites++;
    return length - stream._writeState[1]!;
  }

  get made(): Buffer {
    return this.output.subarray(0, this.filled);
  }

  clear(): void {
    this.output.fill(UNWRITTEN, 0, this.filled);
    this.filled = 0;
  }

  reset(): this {
    this.clear();
    this.stream._handle.reset();
    this.hasFailed = false;
    this.tinyWrites = 0;
    return this;
  }
}

const idle: Inflater[] = [];

/** Takes from `reader` exactly the deflate stream's bytes, and at most `maxLength`. */
export async function* inflate(reader: Reader, budget: Budget, maxLength = Infinity): Chunks<Inflated> {
  const inflater = idle.pop() ?? new Inflater();
  const end = reader.position + maxLength;
  let outcome: Inflated['outcome'] | undefined;
  let [size, crc] = [0, 0];
  while (!outcome) {
    let input = await reader.peek();
    const isLast = input.length === 0 || reader.position === end;
    // Node does not tell when the stream has ended, but then writes do nothing. One alone may only finish a block.
    let idleWrites = 0;
    while (idleWrites < 2 && inflater.filled < OUTPUT_BYTES && !inflater.hasFailed) {
      const { filled } = inflater;
      const taken = inflater.write(input, Math.min(input.length, end - reader.position));
      input = input.subarray(reader.take(taken).length);
      idleWrites = taken === 0 && inflater.filled === filled ? idleWrites + 1 : 0;
    }
    if (inflater.hasFailed) outcome = 'corrupt';
    else if (idleWrites > 0 && reader.position === end) outcome = 'ended';
    else if (idleWrites > 0 && (isLast || input.length > 0)) outcome = isLast ? 'cut' : 'ended';

    const made = inflater.made.subarray(0, await budget.spend(inflater.filled));
    if (budget.isSpent) outcome = 'cut';
    if (made.length > 0) {
      size += made.length;
      crc = crc32(made, crc);
      yield made;
    }
    inflater.clear();
  }
  if (idle.length < MAX_IDLE_INFLATERS) idle.push(inflater.reset());
  return { outcome, size, crc };
}
