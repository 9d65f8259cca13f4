/** The entry point of a render thread. It keeps a renderer for each answer that is open on it. */
import { parentPort } from 'node:worker_threads';
import { movable } from '../base/buffers.js';
import { asError } from '../base/errors.js';
import { restWhenIdle } from '../base/rest.js';
import type { FromRenderThread, ToRenderThread } from '../protocol/render.js';
import { Renderer } from './renderer.js';

const renderers = new Map<number, Renderer>();

function answer(message: ToRenderThread): FromRenderThread | undefined {
  const renderer = renderers.get(message.id)!;
  if (message.type === 'render') return { type: 'chunk', chunk: renderer.render(message.items, message.seq) };
  if (message.type === 'more') return { type: 'chunk', chunk: renderer.more() };
  if (message.type === 'status') return { type: 'status', status: renderer.status };
  if (message.type === 'open') renderers.set(message.id, new Renderer(message.plan));
  else renderers.delete(message.id);
  return undefined;
}

parentPort!.on('message', (message: ToRenderThread) => {
  let reply: FromRenderThread | undefined;
  try {
    reply = answer(message);
  } catch (error) {
    // After a failed `open`, the next request fails and says so.
    if (message.type !== 'open') reply = { type: 'failed', reason: asError(error).stack ?? String(error) };
  }
  if (reply) parentPort!.postMessage(reply, reply.type === 'chunk' ? movable([reply.chunk.bytes]) : []);
});
restWhenIdle(parentPort!);
