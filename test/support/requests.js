// Bodies and checks that several test files share.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { eventually } from './server.js';

export const KiB = 1024;
export const MiB = 1024 * KiB;

const BOUNDARY = 'boundary-7d1';
export const FORM = { 'content-type': `multipart/form-data; boundary=${BOUNDARY}` };

/** A part is `[fileName, content]`, or `[{ headers }, content]` with its header lines written out. */
export function formOf(parts) {
  const chunks = parts.flatMap(([name, content]) => {
    const headers = name.headers ?? [`Content-Disposition: form-data; name="file"; filename="${name}"`];
    return [`--${BOUNDARY}\r\n${headers.map((line) => `${line}\r\n`).join('')}\r\n`, content, '\r\n'];
  });
  return bytesOf(...chunks, `--${BOUNDARY}--\r\n`);
}

export const bytesOf = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

export const placesOf = ({ hits }) => hits.map(({ input, start }) => `${input}@${start}`);

/** The events of an NDJSON answer as they arrive, for streams that are too long to keep or have yet to end. */
export async function* eventsOf(response) {
  for await (const line of createInterface({ input: response })) yield JSON.parse(line);
}

/** Reads on to the next event of a type, and leaves the stream open. */
export async function nextEvent(events, type) {
  for (let next = await events.next(); !next.done; next = await events.next()) {
    if (next.value.type === type) return next.value;
  }
  return undefined;
}

/** Resolves once the whole body has left for the socket. */
export async function finishSending(request, body) {
  request.end(body);
  await once(request, 'finish');
}

export function isProblem(t, { status, headers, body }, expectedStatus, code, detail = /\S/) {
  const type = headers['content-type'].split(';')[0];
  const wanted = [expectedStatus, 'application/problem+json', expectedStatus, code];
  t.same([status, type, body?.status, body?.code], wanted, `${expectedStatus} ${code}`);
  t.match(body?.detail, detail, `it says ${detail}`);
}

export async function spoolEmpties(t, { service: { spool } }) {
  await eventually(() => spool.allocatedBytes === 0);
  t.equal(spool.charged, 0, 'nothing stays in the spool');
}
