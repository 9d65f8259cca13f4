/** Large buffers pass through the HTTP thread by the hundred, and would make it collect garbage all the time. */
import { MessageChannel } from 'node:worker_threads';
import { breather } from './breathe.js';

/** Smaller ones may lie in Node's pool, and are not worth a message. */
const LARGE_BYTES = 32 * 1024;

/** Copying this much takes about a millisecond, most of it for the system to map the pages. */
const SLICE_BYTES = 2 ** 20;

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/** The memory of those views that may be moved to another thread: large ones that start their own buffer. */
export function movable(views: readonly ArrayBufferView[]): ArrayBuffer[] {
  const own = views.filter(({ byteOffset, byteLength }) => byteOffset === 0 && byteLength >= LARGE_BYTES);
  return own.map(({ buffer }) => buffer as ArrayBuffer);
}

/** Frees buffers now. Nothing may read any part of their memory afterwards. */
export function free(...buffers: Uint8Array[]): void {
  const memory = movable(buffers);
  if (memory.length > 0) nowhere.postMessage(undefined, memory);
}

/** Copies as much as fits, and returns how much. With shared memory, `set` and `copy` go a word or a byte at a time. */
export function copyShared(source: Uint8Array, target: Uint8Array): number {
  const length = Math.min(source.length, target.length);
  if (length > 0) Buffer.from(target.buffer, target.byteOffset, length).fill(source);
  return length;
}

export function totalLength(chunks: readonly Uint8Array[]): number {
  return chunks.reduce((total, { length }) => total + length, 0);
}

/** `Buffer.concat`, in turns with others. */
export async function concatInTurns(chunks: readonly Uint8Array[]): Promise<Buffer> {
  const whole = Buffer.allocUnsafeSlow(totalLength(chunks));
  const breathe = breather();
  let at = 0;
  for (const chunk of chunks) {
    for (let start = 0; start < chunk.length; start += SLICE_BYTES, await breathe())
      whole.set(chunk.subarray(start, start + SLICE_BYTES), at + start);
    at += chunk.length;
  }
  return whole;
}

/** Sending bytes to a thread copies them in one go. This gives `fields` with copies of long ones, which it adds to `moved`. */
export async function withMovableCopies<T extends object>(fields: T, moved: ArrayBuffer[]): Promise<T> {
  const copy = (Array.isArray(fields) ? [...(fields as unknown[])] : { ...fields }) as Record<string, unknown>;
  for (const [name, value] of Object.entries(copy)) {
    if (value instanceof Uint8Array && value.length > SLICE_BYTES)
      moved.push(...movable([(copy[name] = await concatInTurns([value]))]));
  }
  return copy as T;
}
