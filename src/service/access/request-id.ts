/** The id that a request has in the log and in its answer. */
import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

export const REQUEST_ID = 'x-request-id';
const SOUND_ID = /^[!-~]{1,200}$/;

/** The caller's own, if it sent a sound one. */
export function requestIdOf(request?: IncomingMessage): string {
  const sent = request?.headers[REQUEST_ID] as string | undefined;
  return sent !== undefined && SOUND_ID.test(sent) ? sent : randomUUID();
}
