import t from 'tap';
import { Client } from '../../dist/src/client/node.js';
import { isProblem, placesOf } from '../support/requests.js';
import { startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';
import { onEachStore } from '../support/stores.js';

const ONLY_NEW = { 'if-none-match': '*' };

/** `servers` share what is stored, and `bodyOf(n)` differs for each `n`. */
async function checkConditions(t, servers, path, bodyOf) {
  let turn = 0;
  const call = (method, body, headers) => servers[turn++ % servers.length].call(method, path, body, headers);
  const put = (n, headers) => call('PUT', bodyOf(n), headers);
  const race = async (first, headers) => {
    const answers = await Promise.all([0, 1, 2, 3].map((i) => put(first + i, headers)));
    const [won, ...lost] = answers.toSorted((a, b) => a.status - b.status);
    for (const answer of lost) isProblem(t, answer, 412, 'precondition_failed', /exists already|has changed/);
    t.has(await call('GET'), { headers: { etag: won.headers.etag }, body: { etag: won.headers.etag } });
    return won;
  };
  isProblem(t, await put(0, { 'if-match': '*' }), 412, 'precondition_failed', /does not exist/);
  const created = await race(0, ONLY_NEW);
  t.equal(created.status, 201, 'one of several creates it');
  const replaced = await race(4, { 'if-match': `"other", ${created.body.etag}` });
  t.equal(replaced.status, 200, 'one of several replaces it');
  const { etag } = replaced.body;
  const listed = (await servers.at(-1).call('GET', path.replace(/\/\w+$/, ''))).body;
  t.ok(Object.values(listed)[0].some((item) => item.etag === etag));

  isProblem(t, await put(9, { 'if-match': `W/${etag}` }), 412, 'precondition_failed');
  isProblem(t, await put(9, { 'if-none-match': `W/${etag}` }), 412, 'precondition_failed');
  isProblem(t, await put(9, { 'if-none-match': etag.slice(1, -1) }), 400, 'invalid_request', /double quotes/);
  isProblem(t, await call('DELETE', undefined, { 'if-match': created.body.etag }), 412, 'precondition_failed');
  t.equal((await call('DELETE', undefined, { 'if-match': etag })).status, 204);
  isProblem(t, await put(9, { 'if-match': etag }), 412, 'precondition_failed', /does not exist/);
}

await onEachStore(t, async (t, store) => {
  const settings = { ...store.create(t), workers: 1, roots: [temporaryFolder(t)] };
  const server = await startServer(t, settings);
  const others = store.isCluster ? [await startServer(t, { ...settings, dataDir: temporaryFolder(t) })] : [];
  await t.test('rule sets', (t) =>
    checkConditions(t, [server, ...others], '/v1/rulesets/set', (n) => ({ rules: [{ id: 'r', literal: `${n}` }] })),
  );
  if (store.isCluster) return;

  await t.test('datasets', (t) =>
    checkConditions(t, [server], '/v1/datasets/set', (n) => ({ inputs: [{ text: `${n}` }] })),
  );

  await t.test('through the client, with files', async (t) => {
    const client = new Client({ baseUrl: server.url });
    const refused = { code: 'precondition_failed' };
    const file = await client.putRuleFile('file', 'a', { format: 'literals', ifNoneMatch: '*' });
    await t.rejects(client.putRuleFile('file', 'b', { format: 'literals', ifNoneMatch: '*' }), refused);
    await client.putRuleSet('file', await client.getRuleSet('file'), { ifMatch: file.etag });
    await t.rejects(client.deleteRuleSet('file', { ifMatch: file.etag }), refused);

    const first = await client.addDatasetInputs('files', TOKEN, { ifNoneMatch: '*' });
    await t.rejects(client.addDatasetInputs('files', TOKEN, { ifNoneMatch: '*' }), refused);
    await client.addDatasetInputs('files', TOKEN, { ifMatch: first.etag });
    await t.rejects(client.putDataset('files', { inputs: [] }, { ifMatch: first.etag }), refused, 'it has grown');
    await t.rejects(client.deleteDataset('files', { ifMatch: first.etag }), refused);
  });

  await t.test('a path that does not exist is refused, and replaces nothing', async (t) => {
    const answer = await server.call('PUT', '/v1/datasets/files', { inputs: [{ path: '.' }, { path: 'typo' }] });
    isProblem(t, answer, 400, 'invalid_request', /"typo" .*does not exist/);
    t.same(placesOf(await server.scan([TOKEN_RULE], [{ dataset: 'files' }])), ['input-0@0', 'input-1@0']);
  });
});
