/** The entry point of the `Copier`'s thread. Its first message says that it is ready. */
import { parentPort } from 'node:worker_threads';
import { copyShared, free } from '../../base/buffers.js';
import type { CopyRequest } from './copier.js';

parentPort!.on('message', ({ target, buffers, offsets }: CopyRequest) => {
  const chunks = buffers.map((buffer) => new Uint8Array(buffer));
  chunks.forEach((chunk, i) => copyShared(chunk, target.subarray(offsets[i])));
  parentPort!.postMessage(undefined);
  free(...chunks);
});
parentPort!.postMessage(undefined);
