/** The `Idempotency-Key` header, on the routes where a repeat would do the work twice. */
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Type } from 'typebox';
import { ownerOf } from '../../src/dispatch/origin.js';
import { Idempotent } from '../../src/service/store/idempotent.js';

export const idempotencyHeader = Type.Object({
  'idempotency-key': Type.Optional(
    Type.String({
      pattern: '^[ -~]{1,255}$',
      description:
        'A text of your own, such as a UUID. A repeat with the same one does nothing, and gives the first answer with `Idempotent-Replayed: true`.',
    }),
  ),
});

/** Nothing without the header. An upload is still to be added, with `watch`. */
export async function idempotentOf(request: FastifyRequest): Promise<Idempotent | undefined> {
  const key = request.raw.headers['idempotency-key'] as string | undefined;
  if (key === undefined) return undefined;
  // The IETF's draft has it in quotes, and most clients send it bare.
  const idempotent = new Idempotent(key.replace(/^"(.+)"$/, '$1'), ownerOf(request.origin!.sender));
  const { routeOptions, params, query, body } = request;
  await idempotent.add({ route: routeOptions.url, params, query, body });
  return idempotent;
}

export function markReplay(reply: FastifyReply, idempotent: Idempotent | undefined): FastifyReply {
  return idempotent?.isReplayed ? reply.header('idempotent-replayed', 'true') : reply;
}
