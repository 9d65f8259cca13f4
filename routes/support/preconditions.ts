/** `If-Match` and `If-None-Match` on the routes that change a rule set or a dataset. */
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Type } from 'typebox';
import { ServiceError } from '../../src/base/errors.js';
import type { Precondition } from '../../src/service/store/precondition.js';
import { answer, text } from '../schemas/common.js';

export const conditionHeaders = Type.Object({
  'if-match': Type.Optional(text('An `etag`: make the change only if nobody has made another since it was read.')),
  'if-none-match': Type.Optional(text('`*`: create it, but leave one that exists as it is.')),
});

/** A JSON response with an `etag`, which `sendTagged` repeats as a header. */
export const taggedAnswer: typeof answer = (description, schema) => ({
  ...answer(description, schema),
  headers: { ETag: { type: 'string', description: 'The same as `etag`.' } },
});

export function sendTagged(reply: FastifyReply, status: number, body: { readonly etag: string }): FastifyReply {
  return reply.code(status).header('etag', body.etag).send(body);
}

/** `kind` is what the errors call the thing that has the route's `name`. */
export function preconditionOf({ raw, params }: FastifyRequest, kind: string): Precondition {
  const wanted = tagsIn('If-Match', raw.headers['if-match']);
  const unwanted = tagsIn('If-None-Match', raw.headers['if-none-match'])?.map((tag) => tag.replace(/^W\//, ''));
  const refusal = (reason: string): Error =>
    new ServiceError('precondition_failed', `The ${kind} "${(params as { name: string }).name}" ${reason}.`);
  return (etag) => {
    const isAmong = (tags: string[]): boolean => etag !== undefined && (tags.includes('*') || tags.includes(etag));
    if (wanted && !isAmong(wanted)) throw refusal(etag ? 'has changed since it was read' : 'does not exist');
    if (unwanted && isAmong(unwanted)) throw refusal('exists already');
  };
}

/** A header that cannot be read is refused: passing over it would replace what it was sent to keep. */
function tagsIn(name: string, header: string | undefined): string[] | undefined {
  if (header === undefined) return undefined;
  if (header === '*') return [header];
  const tag = /(?:W\/)?"[^"]*"/g;
  const tags = header.match(tag);
  if (tags && /^[\s,]*$/.test(header.replace(tag, ''))) return tags;
  throw new ServiceError('invalid_request', `${name} must be \`*\`, or an \`etag\` with its double quotes.`);
}
