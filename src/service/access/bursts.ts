/**
 * Handles the requests that arrive together one after another, once all are read. Taken singly, each would find the
 * processor's caches filled by the system call and the parser that ran before it, and cost a fifth more.
 */
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { BURST_SCANS } from '../../dispatch/queue.js';

/** So many do not wait for the turn to end, so that a worker can scan them while the rest are read. They fill a batch. */
export const BURST_REQUESTS = BURST_SCANS;

export class Bursts {
  private waiting: Parameters<RequestListener>[] = [];

  constructor(private readonly handle: RequestListener) {}

  add(request: IncomingMessage, response: ServerResponse): void {
    // Others may be answered at once, ahead of the end of their connection. They overtake none.
    if (request.method !== 'POST') {
      this.flush();
      this.handle(request, response);
      return;
    }
    const count = this.waiting.push([request, response]);
    if (count === 1) setImmediate(this.flush);
    // By then the parser has given this one its body.
    else if (count === BURST_REQUESTS) process.nextTick(this.flush);
  }

  readonly flush = (): void => {
    const burst = this.waiting;
    this.waiting = [];
    for (const [request, response] of burst) this.handle(request, response);
  };
}
