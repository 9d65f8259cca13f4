/**
 * Reads the owner's messages from its standard input, each a length and then the value. Node's own channel takes a new
 * buffer for every read. While staging memory is mapped, V8 answers each new buffer with a garbage collection, and
 * those took half of the owner's thread.
 */
import { Socket } from 'node:net';
import { deserialize } from 'node:v8';
import { KiB } from '../base/limits.js';
import { LENGTH_BYTES, type ToOwner } from '../protocol/owner.js';

const READ_BYTES = 64 * KiB;

export function readInbox(onMessage: (message: ToOwner) => void): void {
  let held = Buffer.alloc(2 * READ_BYTES);
  let used = 0;

  function callback(count: number, chunk: Uint8Array): boolean {
    if (used + count > held.length) held = Buffer.concat([held], 2 * held.length);
    held.set(chunk.subarray(0, count), used);
    used += count;
    let start = 0;
    while (start + LENGTH_BYTES <= used) {
      const end = start + LENGTH_BYTES + held.readUInt32LE(start);
      if (end > used) break;
      onMessage(deserialize(held.subarray(start + LENGTH_BYTES, end)) as ToOwner);
      start = end;
    }
    held.copyWithin(0, start, used);
    used -= start;
    return true;
  }

  const options = { fd: 0, writable: false, onread: { buffer: Buffer.alloc(READ_BYTES), callback } };
  new Socket(options).resume();
}
