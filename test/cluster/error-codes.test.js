// A replicated JetStream's refusals, put between a node and a real server. The codes are from the server's errors.json.
import { jetstream, JetStreamApiError } from '@nats-io/jetstream';
import { pino } from 'pino';
import t from 'tap';
import { asFault, isConflict } from '../../dist/src/service/cluster/nats/faults.js';
import { Link } from '../../dist/src/service/cluster/nats/link.js';
import { Stream } from '../../dist/src/service/cluster/nats/stream.js';
import { needsNats, startNats } from '../support/nats.js';
import { startServer, TOKEN_RULE } from '../support/server.js';

const errorOf = (code, err_code, description = '') => new JetStreamApiError({ code, err_code, description });

await t.test('what each code means', async (t) => {
  const meanings = {
    unavailable: [
      [503, 10008],
      [503, 10163],
      [500, 10007],
      [500, 10009],
      [500, 10118],
      [500, 10119],
      [500, 10194],
      [429, 10167],
      [400, 10164],
    ],
    disk_error: [
      [400, 10002],
      [503, 10023],
      [500, 10028],
      [500, 10047],
      [503, 10077, 'maximum bytes exceeded'],
    ],
  };
  for (const [meaning, codes] of Object.entries(meanings))
    for (const code of codes) t.equal(asFault(errorOf(...code)).code, meaning, String(code));
  t.same(
    [10071, 10164].map((code) => isConflict(errorOf(400, code))),
    [true, false],
  );
  t.equal(asFault(errorOf(400, 10054)).code, 10054, 'any other stays as it is');
});

await t.test('a write that is put off is made again', { ...needsNats }, async (t) => {
  const link = await Link.open((await startNats(t)).cluster(), pino({ level: 'silent' }));
  t.teardown(() => link.close());
  const publish = link.js.publish.bind(link.js);
  const refusals = [];
  link.js.publish = (...args) => (refusals.length > 0 ? Promise.reject(refusals.shift()) : publish(...args));
  const stream = new Stream(link, link.quick, `KV_${link.layout.rules}`);
  const add = (key) => stream.add(`$KV.${link.layout.rules}.${key}`, Buffer.from('same'), 0);
  for (const [status, code] of [
    [400, 10164],
    [429, 10167],
    [500, 10118],
  ]) {
    refusals.push(errorOf(status, code), errorOf(status, code));
    t.type(await add(code), 'number', `after ${code}`);
    refusals.push(errorOf(status, code));
    t.equal(await add(code), undefined, "and another's write of the same value is not taken for its own");
  }
});

await t.test('a rule set can be deleted from a NATS that is full to the last byte', { ...needsNats }, async (t) => {
  const nats = await startNats(t, { jetStream: 'max_file_store: 1MB' });
  const cluster = nats.cluster();
  const node = await startServer(t, { ...cluster, workers: 1 });
  await node.put('set', TOKEN_RULE);
  await nats.use(async (connection) => {
    const fill = (size) => jetstream(connection).publish(`${cluster.natsName}.work.filler`, new Uint8Array(size));
    for (const size of [65_536, 4096, 256, 0]) while (await fill(size).catch(() => false));
  });
  t.equal((await node.put('other', TOKEN_RULE)).status, 507);
  t.equal((await node.call('DELETE', '/v1/rulesets/set')).status, 204);
  t.equal((await node.call('GET', '/v1/rulesets/set')).status, 404);
});
