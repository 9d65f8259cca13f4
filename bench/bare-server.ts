/** The peers of the rows about HTTP: servers that take a body and scan nothing. It tells its parent the port. */
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import Fastify from 'fastify';

/** Fastify parses a text body into a string. */
async function withFastify(): Promise<Server> {
  const app = Fastify().post('/', () => ({ status: 'complete' }));
  await app.ready();
  return app.server;
}

const MIB = Buffer.alloc(2 ** 20, 'x');

/** At `/echo`, it sends a MiB back for each that it gets, which is the least that a redaction must do. */
const takeBody: RequestListener = (request, response) => {
  let owed = 0;
  request.on('end', () => response.end()).resume();
  if (request.url !== '/echo') return;
  request.on('data', ({ length }: Buffer) => {
    if ((owed += length) < MIB.length) return;
    owed -= MIB.length;
    response.write(MIB);
  });
};

const server = process.argv[2] === 'fastify' ? await withFastify() : createServer(takeBody);
server.listen(0, '127.0.0.1', () => process.send!((server.address() as AddressInfo).port));
process.on('disconnect', () => process.exit());
