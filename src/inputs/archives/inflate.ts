/**
 * Inflates raw deflate data on the calling thread, with zlib built to WebAssembly. Node's own streams share libuv's
 * four threads and drop the bytes just before any damage, and its one-shot calls need all the data at once.
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { constants, crc32 } from 'node:zlib';
import { KiB } from '../../base/limits.js';
import { instantiate } from '../../base/wasm.js';
import type { Chunks, Reader } from '../reader.js';
import type { Budget } from './budget.js';

export interface Inflated {
  /** `cut` also stands for a spent budget. */
  readonly outcome: 'ended' | 'cut' | 'corrupt';
  readonly size: number;
  readonly crc: number;
}

/**
 * What `zlib-streams.wasm` exports, whose version is pinned. The package's web streams do not tell where the data
 * ends. Streams and buffers are addresses in `memory`, which does not grow.
 */
interface Zlib {
  readonly memory: { readonly buffer: ArrayBuffer };
  malloc(length: number): number;
  inflate_new(): number;
  inflate_init_raw(stream: number): number;
  /** The top byte of the result is zlib's status, and the rest is how many bytes it made. */
  inflate_process(stream: number, input: number, length: number, output: number, room: number, flush: number): number;
  inflate_last_consumed(stream: number): number;
  inflate_end(stream: number): number;
}

/** Each has its own memory, so that of a stream which is dropped halfway is simply collected. */
interface Inflater {
  readonly zlib: Zlib;
  readonly input: Buffer;
  readonly output: Buffer;
}

const INPUT_BYTES = 64 * KiB;
const OUTPUT_BYTES = 256 * KiB;
const MAX_IDLE_INFLATERS = 8;
const { Z_NO_FLUSH, Z_OK, Z_STREAM_END, Z_BUF_ERROR } = constants;

const code = readFileSync(createRequire(import.meta.url).resolve('zlib-streams/zlib-streams.wasm'));
const idle: Inflater[] = [];

function newInflater(): Inflater {
  const zlib = instantiate(code) as Zlib;
  const allocate = (length: number): Buffer => Buffer.from(zlib.memory.buffer, zlib.malloc(length), length);
  return { zlib, input: allocate(INPUT_BYTES), output: allocate(OUTPUT_BYTES) };
}

/** Takes from `reader` exactly the deflate stream's bytes, and at most `maxLength`. */
export async function* inflate(reader: Reader, budget: Budget, maxLength = Infinity): Chunks<Inflated> {
  const inflater = idle.pop() ?? newInflater();
  const { zlib, input, output } = inflater;
  const stream = zlib.inflate_new();
  zlib.inflate_init_raw(stream);
  const end = reader.position + maxLength;
  let outcome: Inflated['outcome'] | undefined;
  let [size, crc] = [0, 0];
  while (!outcome) {
    const length = (await reader.peek()).subarray(0, end - reader.position).copy(input);
    const result = zlib.inflate_process(stream, input.byteOffset, length, output.byteOffset, OUTPUT_BYTES, Z_NO_FLUSH);
    reader.take(zlib.inflate_last_consumed(stream));
    const status = result >> 24;
    if (status === Z_STREAM_END) outcome = 'ended';
    else if (status !== Z_OK) outcome = status === Z_BUF_ERROR ? 'cut' : 'corrupt';

    const made = output.subarray(0, await budget.spend(result & 0xffffff));
    if (budget.isSpent) outcome = 'cut';
    if (made.length > 0) {
      size += made.length;
      crc = crc32(made, crc);
      yield made;
    }
  }
  zlib.inflate_end(stream);
  if (idle.length < MAX_IDLE_INFLATERS) idle.push(inflater);
  return { outcome, size, crc };
}
