// Keys, more applications on one service, and raw connections.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pino } from 'pino';
import { Access } from '../../dist/src/service/access/access.js';
import { buildApp } from '../../dist/routes/app.js';
import { clientFor, temporaryFolder } from './server.js';

export const newKey = () => randomBytes(18).toString('hex');

/** Writes a key file with a new key for each name, whose role is `scan` unless its fields say otherwise. */
export function keysFor(t, entries) {
  const keys = Object.fromEntries(Object.keys(entries).map((name) => [name, newKey()]));
  const apiKeysFile = join(temporaryFolder(t), 'keys.json');
  const listed = Object.entries(entries).map(([name, fields]) => ({ key: keys[name], role: 'scan', name, ...fields }));
  writeFileSync(apiKeysFile, JSON.stringify(listed));
  const clientsOf = ({ url }) => Object.fromEntries(listed.map(({ name, key }) => [name, clientFor(url, key)]));
  return { keys, access: { apiKeysFile }, clientsOf };
}

/** Other access settings, or other limits on connections and bodies, without the cost of starting workers. */
export async function anotherApp(t, { service }, { access, limits, addRoutes }) {
  const limited = Object.create(service, { limits: { value: { ...service.limits, ...limits } } });
  const app = await buildApp(limited, pino({ level: 'silent' }), new Access(access));
  addRoutes?.(app);
  const url = await app.listen({ port: 0, host: '127.0.0.1' });
  t.teardown(() => (app.server.closeAllConnections(), app.close()));
  return { ...clientFor(url), app };
}

export function requestHead(method, path, headers = {}) {
  const lines = Object.entries({ host: 'localhost', ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${method} ${path} HTTP/1.1\r\n${lines.join('')}\r\n`;
}

/** `closed` gives all that the server sent, once it has closed the connection. */
export async function rawConnection({ url }, text = '') {
  const socket = connect(new URL(url).port, '127.0.0.1').on('error', () => {});
  let received = '';
  socket.on('data', (chunk) => (received += chunk));
  const closed = new Promise((resolve) => socket.on('close', () => resolve(received)));
  await once(socket, 'connect');
  socket.write(text);
  return { socket, closed, received: () => received };
}
