// Requests that wait on one connection behind another. Node tells their answers nothing when the connection ends.
import { readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import t from 'tap';
import { eventually, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

await t.test('requests that never had their turn let go of everything', async (t) => {
  const dataDir = temporaryFolder(t);
  const server = await startServer(t, { dataDir, workers: 1 });
  const { service } = server;
  await server.put('tokens', TOKEN_RULE);
  await server.call('PUT', '/v1/datasets/kept', { inputs: [{ text: `${TOKEN}\n`.repeat(2000) }] });
  const warnings = [];
  process.on('warning', ({ name }) => warnings.push(name));
  const listeners = service.queue.listenerCount('batch');

  const wire = (line, body = '') =>
    `${line} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
  const watch = wire('GET /v1/telemetry');
  const scan = wire('POST /v1/scan', JSON.stringify({ ruleset: 'tokens', inputs: [{ dataset: 'kept' }] }));
  const socket = connect(new URL(server.url).port, '127.0.0.1').resume();
  socket.write(watch + watch + scan.repeat(12));
  await eventually(() => service.scans.size === 12);
  t.equal(service.queue.listenerCount('batch'), listeners + 2);

  socket.destroy();
  await eventually(() => service.admission.places === 0);
  t.equal(service.scans.size, 0, 'no scan is left');
  t.equal(service.queue.listenerCount('batch'), listeners, 'nor a watcher');
  t.same(warnings, []);
  await server.call('DELETE', '/v1/datasets/kept');
  await service.datasets.close();
  t.same(readdirSync(join(dataDir, 'datasets')), [], "nor the dataset's content");
});
