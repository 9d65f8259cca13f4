import { once } from 'node:events';
import { Ajv } from 'ajv';
import t from 'tap';
import { NAMED_SCHEMAS } from '../../dist/routes/schemas/index.js';
import { onEachBackend, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const ajv = new Ajv({ strict: false, validateFormats: false, schemas: [...NAMED_SCHEMAS] });

await onEachBackend(t, async (t, backend) => {
  const server = await startServer(t, { isFresh: true, backend });
  const { request, response } = server.open('GET', '/v1/telemetry');
  request.end();
  const stream = await response;
  await server.scan([{ ...TOKEN_RULE, id: 'private-name' }], [`x ${TOKEN}`]);

  const frame = String((await once(stream, 'data'))[0]);
  stream.destroy();
  t.match(frame, /^id: 1\nevent: telemetry\ndata: /);
  const batch = JSON.parse(frame.split('data: ')[1]);
  t.has(batch, { backend, jobs: 1, bytes: 14, frontier: 1, survivors: 1, requeues: 0, request: { queueLen: 1 } });
  t.ok(ajv.validate('TelemetryEvent', batch), ajv.errorsText());

  const [device] = (await server.call('GET', '/v1/devices')).body.devices;
  const { roofline, memory } = device;
  const ceilings = { bandwidth: roofline.bwCeiling, compute: roofline.computeCeiling, upload: roofline.uploadCeiling };
  t.equal(device.backend, backend);
  t.ok(roofline.throughputCeiling > 0);
  t.equal(ceilings[roofline.bottleneck], Math.min(...Object.values(ceilings)));
  t.equal(memory.used > 0 && memory.used <= memory.peak, backend === 'gpu');

  const { text, headers } = await server.call('GET', '/metrics');
  t.match(headers['content-type'], /^text\/plain/);
  for (const line of [
    'scans_total{status="complete"} 1',
    'scanned_bytes_total 14',
    'hits_total 1',
    'queue_depth 0',
    'admitted 0',
  ]) {
    t.ok(text.includes(`\nhitstream_${line}\n`), line);
  }
  t.match(text, '# TYPE hitstream_kernel_cache_lookups_total counter\n');
  t.notMatch(text + frame, /private-name|ab12cd34/);
});
