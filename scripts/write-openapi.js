// `npm run openapi`: writes openapi/openapi.json from the routes' schemas, and the client's types from that.
import { writeFileSync } from 'node:fs';
import { startServer } from '../test/support/server.js';
import { clientTypesOf } from './client-types.js';

const cleanups = [];
const server = await startServer({ teardown: (cleanup) => cleanups.unshift(cleanup) });
const { body } = await server.call('GET', '/openapi.json');
writeFileSync(new URL('../openapi/openapi.json', import.meta.url), `${JSON.stringify(body, null, 2)}\n`);
writeFileSync(new URL('../openapi/types.ts', import.meta.url), await clientTypesOf(body));
for (const cleanup of cleanups) await cleanup();
