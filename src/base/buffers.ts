/** Large buffers pass through the HTTP thread by the hundred, and would make it collect garbage all the time. */
import { MessageChannel } from 'node:worker_threads';

/** Smaller ones may lie in Node's pool, and are not worth a message. */
const LARGE_BYTES = 32 * 1024;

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
