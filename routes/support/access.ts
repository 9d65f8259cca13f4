/** Checks each request against its route's `config.access` and `config.admit`, before its body is read. */
import type { FastifyContextConfig, FastifyInstance, FastifyRequest } from 'fastify';
import { ServiceError } from '../../src/base/errors.js';
import { ownerOf, type Origin } from '../../src/dispatch/origin.js';
import type { Admission, Ticket } from '../../src/scan/admission.js';
import type { Access, Clearance } from '../../src/service/access/access.js';
import type { Caller } from '../../src/service/access/keys.js';
import { onAnswered, whileConnected } from './connection.js';
import { hookRoutesWith, OPEN } from './route.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Missing on open routes. */
    caller: Caller | undefined;
    /** Its place under `--max-queued`, on routes with `admit`. */
    ticket: Ticket | undefined;
    /** On the same routes. */
    origin: Origin | undefined;
  }
}

/** What a scan key may send. Any other source, present or future, is read on the server's side. */
const INLINE_FIELDS = ['name', 'text', 'base64'];

export const accessOf = (config: FastifyContextConfig | undefined): Clearance | 'open' => config?.access ?? 'admin';

/** Must be the first hook, so that a stranger learns nothing from the others and takes no place. */
export function guardRoutes(app: FastifyInstance, access: Access): void {
  app.decorateRequest('caller');
  app.addHook('onRequest', (request, reply, done) => {
    const { headers, socket } = request.raw;
    const needed = request.is404 ? 'scan' : accessOf(request.routeOptions.config);
    if (needed === 'open') {
      access.checkOpen(headers);
      done();
      return;
    }
    const caller = access.identify(headers, socket.remoteAddress ?? '', () => whileConnected(reply));
    goOnWith(caller, (known) => access.permit((request.caller = known), needed), done);
  });
}

/** An async hook would cost every request a promise. */
function goOnWith<T>(value: T | Promise<T>, use: (value: T) => void, done: (error?: Error) => void): void {
  if (value instanceof Promise) {
    value.then(use).then(() => done(), done);
  } else {
    use(value);
    done();
  }
}

/** Admits scans and jobs before their bodies are read. */
export function admitRequests(app: FastifyInstance, admission: Admission, access: Access): void {
  app.decorateRequest('ticket');
  app.decorateRequest('origin');
  hookRoutesWith(app, 'admit', (request, reply, done) => {
    const admit = (sender: Origin['sender']): void => {
      request.origin = { sender, requestId: request.id };
      const ticket = (request.ticket = admission.admit(sender?.key, access.keyCount));
      onAnswered(reply, () => ticket.close());
    };
    goOnWith(request.caller!.sender(), admit, done);
  });
}

/** Opens every route that is added to `scope` from now on, for plugins that add their own. */
export function openRoutes(scope: FastifyInstance): void {
  scope.addHook('onRoute', (route) => {
    route.config = { ...route.config, ...OPEN };
  });
}

/** Comes before any look at the inputs, so that the refusal does not tell what exists. */
export function permitInputs({ caller }: FastifyRequest, inputs: readonly object[]): void {
  if (caller!.role === 'admin') return;
  const allowed = caller!.scope ? [...INLINE_FIELDS, 'dataset', 'where'] : INLINE_FIELDS;
  for (const [index, input] of inputs.entries()) {
    const source = Object.keys(input).find((field) => !allowed.includes(field));
    if (source === undefined) continue;
    const advice = 'send the content itself, or use an `admin` key';
    throw new ServiceError(
      'forbidden',
      `body/inputs/${index} has \`${source}\`, which ${caller!.scope ? 'a key with a scope' : 'a `scan` key'} cannot read: ${advice}.`,
    );
  }
}

/** The owner whose jobs alone the caller sees, unless it sees them all. */
export async function visibleOwner({ caller }: FastifyRequest): Promise<string | undefined> {
  return caller!.role === 'admin' ? undefined : ownerOf(await caller!.sender());
}
