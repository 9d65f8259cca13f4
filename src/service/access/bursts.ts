/**
 * Handles the requests that arrive together one after another, once all are read. Taken singly, each would find the
 * processor's caches filled by the system call and the parser that ran before it, and cost a fifth more.
 */
import type { RequestListener } from 'node:http';

/** So many do not wait for the turn to end, so that workers can scan them while the rest are read. */
export const BURST_REQUESTS = 32;

export function inBursts(handle: RequestListener): RequestListener {
  let waiting: Parameters<RequestListener>[] = [];
  function handleWaiting(): void {
    const burst = waiting;
    waiting = [];
    for (const [request, response] of burst) handle(request, response);
  }
  return (request, response) => {
    // Others may be answered at once, ahead of whatever ends their connection. They overtake none.
    if (request.method !== 'POST') {
      handleWaiting();
      handle(request, response);
      return;
    }
    // First, since the parser has not yet given this one its body.
    if (waiting.length === BURST_REQUESTS) handleWaiting();
    if (waiting.push([request, response]) === 1) setImmediate(handleWaiting);
  };
}
