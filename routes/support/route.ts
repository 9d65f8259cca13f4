/** What a file of routes exports, and what a route can ask for in its `config`. */
import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import type { FastifyInstance, onRequestHookHandler } from 'fastify';
import type { Clearance } from '../../src/service/access/access.js';
import type { Service } from '../../src/service/service.js';

export type Routes<Options = object> = FastifyPluginAsyncTypebox<{ service: Service } & Options>;

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Who may call it. By default it needs an admin key. */
    access?: Clearance | 'open';
    /** A request counts against `--max-queued` until its answer is sent or its caller leaves. */
    admit?: boolean;
    /** The body is left unread, as `request.raw`, whatever its content type. */
    rawBody?: boolean;
  }
}

/** Needs no key. */
export const OPEN = { access: 'open' } as const;
/** A key of either role will do. */
export const ANY_KEY = { access: 'scan' } as const;
/** An admin key, or one with a scope. The route must keep that one to its scope. */
export const SCOPED = { access: 'scope' } as const;
/** Many clients declare a content type even when they send no body. */
export const IGNORES_BODY = { rawBody: true };

/** Adds a hook to the routes that ask for it. It runs after those for all routes, and before those added earlier. */
export function hookRoutesWith(app: FastifyInstance, flag: 'admit' | 'rawBody', hook: onRequestHookHandler): void {
  app.addHook('onRoute', (route) => {
    if (route.config?.[flag]) route.onRequest = [hook, route.onRequest ?? []].flat();
  });
}
