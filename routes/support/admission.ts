/** Admits scans and jobs before their bodies are read. */
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Admission, Ticket } from '../../src/scan/admission.js';
import { onAnswered } from './connection.js';

const TICKET = Symbol('ticket');
type Admitted = FastifyRequest & { [TICKET]?: Ticket };

/** Each request to the routes of `scope` takes a place until its answer is sent or its caller leaves. */
export function admitRequests(scope: FastifyInstance, admission: Admission): void {
  scope.addHook('onRequest', async (request: Admitted, reply) => {
    const ticket = admission.admit();
    request[TICKET] = ticket;
    onAnswered(reply, () => ticket.close());
  });
}

export function ticketOf(request: Admitted): Ticket {
  return request[TICKET]!;
}
