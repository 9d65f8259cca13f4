// The client against the real service, with Node's transport and with plain `fetch`.
import { createReadStream, openAsBlob, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { inspect } from 'node:util';
import t from 'tap';
import { Client as PortableClient } from '../../dist/src/client/index.js';
import { ApiError, Client } from '../../dist/src/client/node.js';
import { clientTypesOf } from '../../scripts/client-types.js';
import { collect } from '../support/client.js';
import { holdJobs, startStoppable } from '../support/jobs.js';
import { runOf } from '../support/sarif.js';
import { eventually, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const read = (name) => readFileSync(new URL(`../../openapi/${name}`, import.meta.url), 'utf8');
const document = JSON.parse(read('openapi.json'));
const REQUEST = { ruleset: 'tokens', inputs: [{ name: 'a', text: ` ${TOKEN}` }] };
const ODD_NAME = 'd/a "b"\\%41+&#\r\né😀.txt';
const placesOf = (hits) => hits.filter(({ ruleId }) => ruleId).map(({ input, start }) => `${input}:${start}`);

await t.test('the types and the methods follow the OpenAPI document', async (t) => {
  t.ok(read('types.ts') === (await clientTypesOf(document)), 'if not, `npm run openapi` writes the types again');
  const operations = Object.entries(document.paths)
    .filter(([path]) => path !== '/')
    .flatMap(([, item]) => Object.values(item));
  t.same(
    operations.map(({ operationId }) => operationId).filter((id) => !(id in Client.prototype)),
    [],
  );
});

await t.test('with a service', async (t) => {
  const apiKey = crypto.randomUUID();
  const settings = { access: { apiKey }, dataDir: temporaryFolder(t), workers: 1 };
  const server = await startStoppable(t, settings);
  const file = join(temporaryFolder(t), 'input');
  writeFileSync(file, ` ${TOKEN}`);

  for (const [transport, Kind] of Object.entries({ node: Client, fetch: PortableClient })) {
    const client = new Kind({ baseUrl: `${server.url}/`, apiKey });

    await t.test(`${transport}: rule sets and errors`, async (t) => {
      t.match(await client.putRuleSet('tokens', { rules: [TOKEN_RULE] }), { name: 'tokens', ruleCount: 1 });
      await client.putRuleFile('words', new Blob(['one\ntwo\n']), { format: 'literals', wholeWord: true });
      t.match((await client.getRuleSet('words', { offset: 1, limit: undefined })).rules, [
        { id: 'two', wholeWord: true },
      ]);
      t.equal((await client.scanUpload('tokens,words', `two ${TOKEN}`)).hits.length, 2);
      await client.deleteRuleSet('words');
      t.same((await client.listRuleSets()).rulesets.map(({ name }) => name).sort(), ['pii', 'secrets', 'tokens']);
      const error = await client.putRuleSet('bad', { rules: [{ id: 'r', regex: 'a(' }] }).catch((error) => error);
      t.type(error, ApiError);
      t.match(error, { status: 422, code: 'invalid_rules', errors: [{ ruleId: 'r' }], message: /422: .* r: / });
      await t.rejects(new Kind({ baseUrl: server.url }).listJobs(), { status: 401, code: 'unauthorized' });
      await t.rejects(client.getRuleSet('tokens?limit=0'), { status: 400 });
      await t.rejects(collect(client.getJobEvents('nope')), { code: 'job_not_found' });
      t.notMatch(inspect(client, { showHidden: true, depth: 9 }), apiKey);
    });

    await t.test(`${transport}: scans of each kind of content`, async (t) => {
      t.same(placesOf((await client.scan(REQUEST)).hits), ['a:1']);
      t.same(placesOf(await collect(client.scanEvents(REQUEST))), ['a:1']);
      t.equal(runOf(t, await client.scanSarif(REQUEST)).results.length, 1);
      t.equal((await client.scanUploadSarif('tokens', TOKEN)).runs[0].results.length, 1);
      const bytes = new TextEncoder().encode(`xx ${TOKEN}`);
      const contents = async () => [
        ` ${TOKEN}`,
        bytes.subarray(2),
        bytes.slice(2).buffer,
        await openAsBlob(file),
        new Blob([' ', TOKEN]).stream(),
        createReadStream(file),
        Readable.from([' tok_', '', TOKEN.slice(4)]),
      ];
      for (const content of await contents())
        t.same(placesOf((await client.scanUpload('tokens', content, { name: ODD_NAME })).hits), [`${ODD_NAME}:1`]);
      const files = (await contents()).map((content, i) => ({ name: ODD_NAME + i, content }));
      const events = await collect(client.scanUploadEvents('tokens', { files: [new File([], 'empty'), ...files] }));
      t.same(
        placesOf(events).sort(),
        files.map(({ name }) => `${name}:1`),
      );
      t.match(events.at(-1), { type: 'summary', status: 'complete', inputs: 8, bytes: 7 * 13 });
      const form = new FormData();
      form.append('file', new Blob([TOKEN]), 'f');
      form.append('field', TOKEN);
      t.same(placesOf((await client.scanUpload('tokens', form)).hits), ['f:0', 'field:0']);
      t.same(placesOf((await client.scanUpload('tokens', new File([TOKEN], 'g'))).hits), ['g:0']);
      const utf16 = Buffer.from(`\ufeff${TOKEN}`, 'utf16le');
      const countWith = async (decode) => (await client.scanUpload('tokens', utf16, { decode })).summary.hits;
      t.same([await countWith(undefined), await countWith([]), await countWith(['hex', 'bom'])], [1, 0, 1]);
    });

    await t.test(`${transport}: content that cannot be sent is never a clean scan`, async (t) => {
      for (const content of [
        [TOKEN],
        { text: TOKEN },
        undefined,
        null,
        { files: [{ name: 'a' }] },
        Readable.from([{}]),
      ])
        await t.rejects(client.scanUpload('tokens', content), { name: 'TypeError', message: /^Content must/ });
      await t.rejects(client.scanUpload('tokens', createReadStream(`${file}.gone`)), { code: 'ENOENT' });
      const files = [file, `${file}.gone`].map((name) => ({ name, content: createReadStream(name) }));
      await t.rejects(client.scanUpload('tokens', { files }), { code: 'ENOENT' }, 'also before its turn');
    });

    await t.test(`${transport}: hits arrive during an upload, whose own failure is the error`, async (t) => {
      const control = new AbortController();
      async function* content() {
        for (yield TOKEN; !control.signal.aborted; await new Promise(setImmediate)) yield Buffer.alloc(2 ** 16, ' ');
        throw new Error('the disk broke');
      }
      const reading = async () => {
        for await (const { type } of client.scanUploadEvents('tokens', content())) if (type === 'hit') control.abort();
      };
      await t.rejects(reading(), { message: 'the disk broke' });
    });

    await t.test(`${transport}: jobs`, async (t) => {
      const { id } = await client.createUploadJob('tokens', { files: [new File([TOKEN], 'f')] });
      const events = await collect(client.getJobEvents(id));
      t.match(events, [
        { type: 'hit', input: 'f' },
        { type: 'summary', hits: 1 },
      ]);
      t.same(await collect(client.getJobEvents(id, { after: events[0].seq })), events.slice(1));
      await t.rejects(collect(client.getJobEvents(id, { after: events[1].seq })), /no event after/);
      t.same(placesOf((await client.getJobHits(id)).hits), ['f:0']);
      t.equal((await client.getJobSarif(id)).runs[0].results.length, 1);
      t.match([await client.getJob(id), await client.cancelJob(id)], [{ state: 'done' }, { state: 'done' }]);
      t.match((await client.listJobs({ limit: 1 })).jobs, [{ id }]);
      await client.deleteJob(id);
      await t.rejects(client.getJob(id), { status: 404 });
    });

    await t.test(`${transport}: datasets, planning and watching`, async (t) => {
      await client.putDataset('d', { inputs: REQUEST.inputs });
      await client.addDatasetInputs('d', TOKEN, { name: 'b' });
      t.match(
        [await client.getDataset('d'), await client.listDatasets()],
        [{ inputs: 2 }, { datasets: [{ name: 'd' }] }],
      );
      t.match(await client.updateDataset('d', { maxAge: '30d' }), { maxAge: '30d' });
      t.match(await client.listDatasetInputs('d', { offset: 1 }), { inputs: [{ name: 'b' }], total: 2 });
      t.match(await client.removeDatasetInputs('d', { name: 'b' }), { inputs: 1, removed: 1 });
      await client.deleteDataset('d');
      t.same(await client.listDatasets(), { datasets: [] });
      t.match(await client.plan({ queueLen: 0 }), { recommendation: { topology: 'empty' } });
      t.match(await client.listDevices(), { devices: [{ backend: 'cpu' }] });
      t.match([await client.getKernels(), await client.clearKernels()], [{ stats: Object }, { kernels: Array }]);
      t.match([await client.getHealth(), await client.getReadiness()], [{ status: 'ok' }, { backend: 'cpu' }]);
      t.match([await client.getMetrics(), await client.getOpenApi()], [/^# HELP/, { openapi: '3.1.0' }]);
      const watchers = () => server.service.queue.listenerCount('batch');
      const before = watchers();
      let scanned;
      for await (const batch of client.watchTelemetry({ onOpen: () => (scanned = client.scan(REQUEST)) })) {
        t.match([batch, watchers()], [{ type: 'telemetry', backend: 'cpu' }, before + 1]);
        break;
      }
      await Promise.all([scanned, eventually(() => watchers() === before)]);
    });
  }

  await t.test("a job's events go on after a restart, and after cuts anywhere", async (t) => {
    let { url } = server;
    const hold = holdJobs(server);
    let restarted;
    async function unreliable(address, init) {
      const response = await fetch(address.replace(server.url, url), init);
      if (!response.ok || !address.includes('/hits')) return response;
      restarted ??= server.stop().then(async () => ({ url } = await startStoppable(t, settings)));
      hold.release();
      return new Response((await response.text()).slice(0, 5000), response);
    }
    const client = new Client({ baseUrl: url, apiKey, fetch: unreliable });
    const { id } = await client.createJob({
      ruleset: 'tokens',
      inputs: [{ name: 'a', text: `${TOKEN} `.repeat(100) }],
    });
    let retries = 0;
    const events = await collect(client.getJobEvents(id, { retry: { maxDelayMs: 50 }, onRetry: () => retries++ }));
    t.ok(retries > 4);
    t.same(
      placesOf(events),
      Array.from({ length: 100 }, (_, i) => `a:${13 * i}`),
    );
    t.match(events.at(-1), { status: 'complete', hits: 100 });
  });
});
