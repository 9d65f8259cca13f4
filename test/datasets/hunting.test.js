// Scanning part of a dataset, counting by input, and a dataset that changes for a long time.
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { FORM_TYPE, ROLLING_RULE, RollingWindow } from '../../dist/bench/rolling-window.js';
import { InputCounts } from '../../dist/src/protocol/input-counts.js';
import { zipOf } from '../support/archives.js';
import { addTo, deleteDataset, getDataset, packBytesIn, packsIn, putDataset, removeFrom } from '../support/datasets.js';
import { isProblem } from '../support/requests.js';
import {
  eventually,
  NDJSON,
  onEachBackend,
  startServer,
  temporaryFolder,
  TOKEN,
  TOKEN_RULE,
} from '../support/server.js';
import { withBatches } from '../support/telemetry.js';

/** Long enough for a file's times to be trusted. */
const SETTLE_MS = 40;
const textOf = (i) => `${'.\n'.repeat(37 * (i % 9))}${`${TOKEN} `.repeat(i % 4)}`;
const placesIn = (hits) => hits.map(({ input, start, line, column }) => `${input}@${start}:${line}:${column}`).sort();

function countsIn(hits) {
  const counts = new Map();
  for (const { input } of hits) counts.set(input, 1 + (counts.get(input) ?? 0));
  return Object.fromEntries(counts);
}

await t.test('hits past the most names are added up', async (t) => {
  const [many, few] = [new InputCounts(), new InputCounts()];
  for (let i = 0; i < 100_002; i++) many.add(`${i}`, 2);
  for (const name of ['7', 'new']) few.add(name, 1);
  const { hitsByInput, unlistedHits } = InputCounts.sum(many.counts, few.counts);
  t.strictSame([Object.keys(hitsByInput).length, hitsByInput[7], unlistedHits], [100_000, 3, 5]);
});

await onEachBackend(t, async (t, backend) => {
  const [root, dataDir] = [temporaryFolder(t), temporaryFolder(t)];
  const server = await startServer(t, {
    backend,
    workers: 1,
    roots: [root],
    dataDir,
    tuning: { blockBytes: 64 * 1024 },
  });
  const scan = async (input, options, rules = [TOKEN_RULE]) =>
    withBatches(await server.call('POST', '/v1/scan', { rules, inputs: [input], options }, NDJSON));

  await t.test('part of a dataset has the hits of those inputs, and is not read again', async (t) => {
    mkdirSync(join(root, 'tree'));
    for (let i = 0; i < 40; i++) writeFileSync(join(root, `tree/${i}`), textOf(i));
    const zip = zipOf(['p', 'q'].map((name) => ({ name, content: TOKEN }))).toString('base64');
    const uploads = ['web/1', 'web/10', '__proto__', 'web/1'].map((name, i) => ({ name, text: textOf(4 * i + 2) }));
    await putDataset(server, 'd', [...uploads, { path: 'tree' }, { name: 'a.zip', base64: zip }]);
    await sleep(SETTLE_MS);
    const time = new Date().toISOString();
    await sleep(SETTLE_MS);
    await addTo(server, 'd', TOKEN.padStart(150_000, '\n'), { query: '?name=web/late' });
    for (const name of ['tree/13', 'tree/2late']) {
      writeFileSync(join(root, name), textOf(7));
      utimesSync(join(root, name), 1e9, 1e9);
    }
    await sleep(SETTLE_MS);
    const all = (await scan({ dataset: 'd' })).hits;
    const cases = [
      [{}, /./],
      [{ name: 'web/1' }, /^web\/1$/],
      [{ prefix: 'web/1' }, /^web\/1/],
      [{ name: 'tree' }, /^tree/],
      [{ name: 'tree/23' }, /^tree\/23$/],
      [{ prefix: 'tree/3' }, /^tree\/3/],
      [{ name: 'a.zip!q' }, /^a.zip/],
      [{ addedSince: time }, /late|13/],
      [{ addedBefore: time, prefix: 'tree/1' }, /^tree\/1(?!3)/],
      [{ addedSince: '1h', prefix: 'none' }, /^$/],
    ];
    for (const [where, names] of cases) {
      const { hits, summary, batches } = await scan({ dataset: 'd', where }, { countByInput: true });
      const wanted = all.filter(({ input }) => names.test(input));
      t.strictSame(placesIn(hits), placesIn(wanted), JSON.stringify(where));
      t.strictSame([summary.status, summary.hitsByInput], ['complete', countsIn(wanted)]);
      if (backend === 'gpu') t.ok(batches.every(({ ms }) => ms.read === 0));
    }
    for (const rule of [TOKEN_RULE, { id: 'literal', literal: TOKEN }]) {
      for (const cap of [{ countOnly: true }, { maxHitsPerRule: 1 }]) {
        const { summary } = await scan({ dataset: 'd' }, { countByInput: true, ...cap }, [rule]);
        t.strictSame(summary.hitsByInput, countsIn(all), 'counts are exact without the hits');
      }
    }
    const { summary } = await scan({ text: TOKEN }, { countByInput: true, ignore: [] });
    t.strictSame(summary.hitsByInput, { 'input-0': 1 });
    const redaction = { rules: [TOKEN_RULE], inputs: [{ dataset: 'd', where: { name: 'web/10' } }] };
    t.has((await server.call('POST', '/v1/redact', redaction)).body.summary, { inputs: 1, hits: 2 });
    isProblem(t, await scan({ text: '', where: {} }), 400, 'invalid_request', /only with `dataset`/);
    isProblem(t, await scan({ dataset: 'd', where: { addedSince: 'May' } }), 400, 'invalid_request', /addedSince/);
    await deleteDataset(server, 'd');
  });

  await t.test('gaining and losing a tenth a hundred times takes no more room', async (t) => {
    const window = new RollingWindow(40, 2000, 100);
    const bytes = window.inputs * window.inputBytes;
    const add = (name, inputs) =>
      addTo(server, name, window.formOf(inputs), { headers: { 'content-type': FORM_TYPE } });
    const [{ ledger }] = server.service.backend.devices;
    const { chores, records } = server.service.datasets.context;
    const [disk, device] = [[], []];
    await add('rolled', window.addedIn(0));
    for (let round = 1; round <= window.rounds; round++) {
      await add('rolled', window.addedIn(round));
      await removeFrom(server, 'rolled', `prefix=${round}/`);
      await chores.finish();
      disk.push(packBytesIn(dataDir));
      device.push(ledger.resident);
    }
    const peaks = (sizes) => [Math.max(...sizes.slice(0, 50)), Math.max(...sizes.slice(50))];
    t.ok(Math.max(...disk) <= (4 / 3) * bytes, `${peaks(disk)} bytes of disk for ${bytes}`);
    t.ok(Math.max(...device) <= 1.1 * bytes, `${peaks(device)} bytes on the device`);
    t.ok(packsIn(dataDir).length <= window.inputs);
    t.equal((await records.list())[0].parts.length, window.inputs, 'nothing is kept of the others');
    const residentBytes = backend === 'gpu' ? bytes : 0;
    t.has((await getDataset(server, 'rolled')).body, { inputs: window.inputs, bytes, residentBytes });

    const rolled = await scan({ dataset: 'rolled' }, {}, [ROLLING_RULE]);
    const rolledOnDevice = ledger.resident;
    await deleteDataset(server, 'rolled');
    await eventually(() => packsIn(dataDir).length + ledger.resident === 0);
    await add('fresh', window.kept);
    const fresh = await scan({ dataset: 'fresh' }, {}, [ROLLING_RULE]);
    t.equal(rolled.hits.length, window.inputs);
    t.strictSame(
      rolled.hits.map(({ fingerprint }) => fingerprint),
      fresh.hits.map(({ fingerprint }) => fingerprint),
    );
    if (backend === 'cpu') return;
    const workOf = ({ batches }) => batches.map(({ bytes, ms }) => [bytes, ms.read]).sort();
    t.strictSame(
      [workOf(rolled), rolledOnDevice],
      [workOf(fresh), ledger.resident],
      'it has the blocks of a fresh one',
    );
  });
});
