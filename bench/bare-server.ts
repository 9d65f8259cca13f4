/** The peers of the rows about HTTP: servers that take a body and scan nothing. It tells its parent the port. */
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import Fastify from 'fastify';

/** Fastify parses a text body into a string. */
async function withFastify(): Promise<Server> {
  const app = Fastify().post('/', () => ({ status: 'complete' }));
  await app.ready();
  return app.server;
}

const server =
  process.argv[2] === 'fastify'
    ? await withFastify()
    : createServer((request, response) => request.on('end', () => response.end()).resume());
server.listen(0, '127.0.0.1', () => process.send!((server.address() as AddressInfo).port));
process.on('disconnect', () => process.exit());
