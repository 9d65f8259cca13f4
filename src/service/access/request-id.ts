/** The id that a request has in the log and in its answer. */
import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

export const REQUEST_ID = 'x-request-id';
const SOUND_ID = /^[!-~]{1,200}$/;
const [ID_LENGTH, IDS_AT_ONCE] = [36, 256];
const [DASH, VERSION, VARIANTS] = [0x2d, 0x34, Buffer.from('89ab')];

let [ids, at]: [Buffer, number] = [Buffer.alloc(0), 0];

/** The caller's own, if it sent a sound one. */
export function requestIdOf(request?: IncomingMessage): string {
  const sent = request?.headers[REQUEST_ID] as string | undefined;
  return sent !== undefined && SOUND_ID.test(sent) ? sent : newId();
}

/** A random UUID. That of `randomUUID` is a string in twenty pieces, and joining them costs more than all of this. */
function newId(): string {
  if (at === ids.length) [ids, at] = [makeIds(), 0];
  return ids.toString('latin1', at, (at += ID_LENGTH));
}

function makeIds(): Buffer {
  const random = randomBytes((IDS_AT_ONCE * ID_LENGTH) / 2);
  const text = Buffer.from(random.toString('hex'));
  for (let start = 0; start < text.length; start += ID_LENGTH) {
    text[start + 8] = text[start + 13] = text[start + 18] = text[start + 23] = DASH;
    text[start + 14] = VERSION;
    // The byte whose digits were at 18 and 19.
    text[start + 19] = VARIANTS[random[start / 2 + 9]! % VARIANTS.length]!;
  }
  return text;
}
