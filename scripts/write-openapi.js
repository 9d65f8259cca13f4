// `npm run openapi`: writes openapi/openapi.json from the routes' schemas.
import { writeFileSync } from 'node:fs';
import { startServer } from '../test/support/server.js';

const cleanups = [];
const server = await startServer({ teardown: (cleanup) => cleanups.unshift(cleanup) });
const { body } = await server.call('GET', '/openapi.json');
writeFileSync(new URL('../openapi/openapi.json', import.meta.url), `${JSON.stringify(body, null, 2)}\n`);
for (const cleanup of cleanups) await cleanup();
