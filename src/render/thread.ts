/** The entry point of a render thread. It keeps a renderer for each answer that is open on it. */
import { parentPort } from 'node:worker_threads';
import { movable } from '../base/buffers.js';
import { asError } from '../base/errors.js';
import { restWhenIdle } from '../base/rest.js';
import type { FromRenderThread, ToRenderThread } from '../protocol/render.js';
import { rendererFor, type AnyRenderer } from './redact/answers.js';

const renderers = new Map<number, { readonly renderer: AnyRenderer; ms: number }>();

function answer(message: ToRenderThread): FromRenderThread | undefined {
  if (message.type === 'open') renderers.set(message.id, { renderer: rendererFor(message.plan), ms: 0 });
  if (message.type === 'close') renderers.delete(message.id);
  if (message.type === 'open' || message.type === 'close') return undefined;
  const [open, startedAt] = [renderers.get(message.id)!, performance.now()];
  const { renderer, ms } = open;
  if (message.type === 'status') return { type: 'status', status: { ...renderer.status, ms } };
  const chunk =
    message.type === 'render' ? renderer.render(message.items, message.seq, message.likelyBytes) : renderer.more();
  open.ms += performance.now() - startedAt;
  return { type: 'chunk', chunk };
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
