/** Admits scans and jobs before their bodies are read. */
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Admission, Ticket } from '../../src/scan/admission.js';
import { onAnswered } from './connection.js';

const TICKET = Symbol('ticket');
type Admitted = FastifyRequest & { [TICKET]?: Ticket };

export function admitRequests(app: FastifyInstance, admission: Admission): void {
  app.addHook('onRequest', (request: Admitted, reply, done) => {
    if (request.routeOptions.config.admit) {
      const ticket = (request[TICKET] = admission.admit());
      onAnswered(reply, () => ticket.close());
    }
    done();
  });
}

export function ticketOf(request: Admitted): Ticket {
  return request[TICKET]!;
}
