// Redacts over real sockets, and works out from a scan's hits what the output must be.
import { buffer } from 'node:stream/consumers';
import { writeAll } from './server.js';

export const CARD = '4111111111111111';
export const EMAIL = 'ann@corp.test';

/** `body` is bytes, text or an iterator of chunks. Throws unless the answer is a whole 200. */
export async function redact(client, path, body, headers) {
  const { request, response } = client.open('POST', `/v1/redact/${path}`, headers);
  const answer = response.then(async (message) => {
    const bytes = await buffer(message);
    if (message.statusCode !== 200) throw new Error(`${message.statusCode}: ${bytes}`);
    return bytes;
  });
  answer.catch(() => {});
  if (body?.next) await writeAll(request, body);
  request.end(body?.next ? undefined : body);
  return answer;
}

/** A request that stays open. `output` is what has come back, and `outcome` is `whole`, `cut` or a problem's code. */
export function openStream(client, path, headers) {
  const { request, response } = client.open('POST', `/v1/redact/${path}`, headers);
  request.on('error', () => {}).flushHeaders();
  const stream = { request, output: '' };
  stream.outcome = response
    .then(async (message) => {
      if (message.statusCode !== 200) return JSON.parse(await buffer(message)).code;
      for await (const chunk of message) stream.output += chunk.toString('latin1');
      return 'whole';
    })
    .catch(() => 'cut');
  return stream;
}

/** The hits' secrets, merged where they overlap. Each is named by the rule that starts first and then reaches furthest. */
export function mergedSpans(hits) {
  const isRun = ({ decoded }) => decoded?.layers.some((layer) => layer === 'base64' || layer === 'hex');
  const spans = hits.map((hit) => ({ ...hit, ...(!isRun(hit) && hit.secret) })).filter(({ start, end }) => start < end);
  const merged = [];
  for (const { start, end, ruleId } of spans.sort(
    (a, b) => a.start - b.start || b.end - a.end || (a.ruleId < b.ruleId ? -1 : 1),
  )) {
    if (start < merged.at(-1)?.end) merged.at(-1).end = Math.max(merged.at(-1).end, end);
    else merged.push({ start, end, ruleId });
  }
  return merged;
}

export function replaced(bytes, spans, replacementOf = ({ ruleId }) => `[${ruleId}]`) {
  const parts = spans.flatMap((span, i) => [
    bytes.subarray(spans[i - 1]?.end ?? 0, span.start),
    Buffer.from(replacementOf(span)),
  ]);
  return Buffer.concat([...parts, bytes.subarray(spans.at(-1)?.end ?? 0)]);
}
