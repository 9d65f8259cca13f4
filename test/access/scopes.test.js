// What a scope can do, and that nothing gives its names, patterns or hits to a key outside it.
import t from 'tap';
import { keysFor } from '../support/access.js';
import { resultOf, submit } from '../support/jobs.js';
import { DOCUMENT, OPERATIONS } from '../support/openapi.js';
import { isProblem } from '../support/requests.js';
import { eventually, NDJSON, needsAdapter, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';
import { onEachStore } from '../support/stores.js';

/** All that is the team's own begins with `zqx`. With `zqy` in its place, it is something that never existed. */
const SCOPE = 'zqx-team';
const RULE = { id: 'zqx-rule', literal: 'zqx-literal' };
const INPUT = { name: 'zqx-input', text: `a ${RULE.literal} b` };
const NAMES = ['zqx-set', 'zqx-wider', 'zqx-data'];
const ABSENT_JOB = '0b0e7a52-6f0c-4f3e-9d55-3c1f4a8e2b17';
const { access, clientsOf } = keysFor(t, {
  admin: { role: 'admin' },
  team: { scope: SCOPE },
  mate: { scope: SCOPE },
  rival: { scope: 'rival' },
  rivalAdmin: { scope: 'rival', role: 'admin' },
  plain: {},
});

const rules = [TOKEN_RULE];
const scansNaming = (name) => [
  { ruleset: name, inputs: [INPUT] },
  { ruleset: `pii,${name}`, inputs: [INPUT] },
  { extends: [name], inputs: [INPUT] },
  { rules, inputs: [{ dataset: name }] },
];
/** By schema, the bodies that reach for a name. An operation with any other body fails the test until it is here. */
const BODIES = {
  ScanRequest: scansNaming,
  JobRequest: scansNaming,
  RedactRequest: scansNaming,
  RuleSetDefinition: (name) => [{ extends: [name] }, { rules }],
  DatasetDefinition: (name) => [{ inputs: [{ dataset: name }] }, { inputs: [] }],
  DatasetChange: () => [{ maxAge: '1s' }],
  PlanRequest: () => DOCUMENT.components.schemas.PlanRequest.examples,
};

function requestsOf({ path, requestBody, parameters = [] }, name) {
  const json = requestBody?.content['application/json']?.schema.$ref.split('/').at(-1);
  const bodies = json ? BODIES[json](name) : [requestBody && INPUT.text];
  const known = { 'idempotency-key': 'zqx-retry', 'if-none-match': '*' };
  const headers = Object.fromEntries(
    Object.entries(known).filter(([header]) => parameters.some((one) => one.name === header)),
  );
  const query = parameters.some((one) => one.name === 'prefix') ? '?prefix=z' : '';
  return bodies.map((body) => [path.replace(/\{\w+\}/g, name) + query, body, headers]);
}

async function watch(t, client) {
  const { request, response } = client.open('GET', '/v1/telemetry');
  request.end();
  const seen = { text: '' };
  (await response).on('data', (chunk) => (seen.text += chunk)).on('error', () => {});
  t.teardown(() => request.destroy());
  return seen;
}

await onEachStore(t, async (t, store) => {
  const server = await startServer(t, { ...store.create(t), access, workers: 1, redactKey: 'k'.repeat(32) });
  const { admin, team, mate, ...outsiders } = clientsOf(server);
  const { rival, rivalAdmin, plain } = outsiders;
  const watchers = await Promise.all([admin, mate, ...Object.values(outsiders)].map((client) => watch(t, client)));
  const get = async (client, path) => (await client.call('GET', `/v1/${path}`)).body;
  const found = async (client, name, text) => (await client.upload(name, text)).hits?.map(({ ruleId }) => ruleId);

  const own = { 'x-request-id': 'zqx-request', 'idempotency-key': 'zqx-retry' };
  const set = (await team.put('zqx-set', RULE)).body;
  await team.call('PUT', '/v1/rulesets/zqx-wider', { extends: ['zqx-set'] });
  const dataset = (await team.call('POST', `/v1/datasets/zqx-data/inputs?name=${INPUT.name}`, INPUT.text, own)).body;
  const request = {
    ruleset: 'zqx-wider',
    inputs: [{ dataset: 'zqx-data', where: { prefix: 'z' } }],
    labels: { 'zqx-label': 'zqx-value' },
  };
  const job = (await team.call('POST', '/v1/jobs', request, own)).body;
  const { hits } = await resultOf(mate, job.id);
  await team.scan([{ ...RULE, id: 'zqx-inline' }], [INPUT]);
  const secretsIn = (text) =>
    text.match(new RegExp(`zqx-\\w+|${job.id}|${set.digest}|${hits[0].fingerprint}`, 'g')) ?? [];

  await t.test('the keys of a scope share its things, and an admin sees them under the scope', async (t) => {
    t.match(
      [set, dataset, job, hits],
      [
        { name: 'zqx-set', scope: SCOPE },
        { name: 'zqx-data', scope: SCOPE },
        { scope: SCOPE },
        [{ ruleId: RULE.id, input: INPUT.name }],
      ],
    );
    t.match(await get(mate, 'datasets'), { datasets: [{ name: 'zqx-data' }] });
    t.match(await get(admin, 'datasets'), { datasets: [{ name: `${SCOPE}:zqx-data`, scope: SCOPE }] });
    t.same(
      (await get(admin, 'rulesets')).rulesets.map(({ name }) => name),
      ['pii', 'secrets', `${SCOPE}:zqx-set`, `${SCOPE}:zqx-wider`],
    );
    t.same(await found(admin, `${SCOPE}:zqx-wider`, INPUT.text), [RULE.id]);
    t.equal((await mate.call('PUT', '/v1/rulesets/zqx-set', await get(mate, 'rulesets/zqx-set'))).status, 200);
    t.equal((await mate.call('POST', '/v1/jobs', request, own)).body.id, job.id);
  });

  await t.test("to every operation, another scope's things are like those that never were", async (t) => {
    const state = () => Promise.all(['rulesets', 'datasets', 'jobs'].map((path) => get(team, path)));
    const before = await state();
    const names = [...NAMES.flatMap((name) => [name, `${SCOPE}:${name}`]), job.id];
    const faults = [];
    async function send(client, method, asked) {
      const [path, body, headers] = asked;
      const answer = await client.call(method, path, body, headers);
      const told = secretsIn(JSON.stringify(asked));
      const leaked = secretsIn(answer.text + JSON.stringify(answer.headers)).filter((secret) => !told.includes(secret));
      if (leaked.length > 0) faults.push(`${method} ${path} gives ${leaked}`);
      // What it made under its own scope would show in its later answers.
      if ([201, 202].includes(answer.status))
        await client.call('DELETE', answer.headers.location ?? path.replace('/inputs', ''));
      return [answer.status, answer.body?.detail, answer.headers['idempotent-replayed']];
    }
    const absent = (value) =>
      JSON.parse(
        JSON.stringify(value).replaceAll('zqx', 'zqy').replaceAll(job.id, ABSENT_JOB),
        (_, item) => item ?? undefined,
      );
    // Its stream has no end, and is read below.
    for (const operation of OPERATIONS.filter(({ operationId }) => operationId !== 'watchTelemetry')) {
      const { method } = operation;
      const requests = new Map(
        names.flatMap((name) => requestsOf(operation, name)).map((one) => [JSON.stringify(one), one]),
      );
      for (const [who, client] of Object.entries(outsiders)) {
        for (const asked of requests.values()) {
          const answers = [await send(client, method, asked), await send(client, method, absent(asked))];
          const [real, never] = answers.map((answer) => JSON.stringify(absent(answer)));
          if (real !== never) faults.push(`${who}: ${method} ${asked[0]} gives ${real}, and otherwise ${never}`);
        }
      }
    }
    t.same(faults, []);
    t.strictSame(await state(), before, 'and nothing of it has changed');
    t.ok(secretsIn(JSON.stringify(before)).length > 5, 'a leak would be seen');
  });

  await t.test("telemetry shows no other scope's batches, and scopes share none", async (t) => {
    const sizes = new Map([
      [team, 1009],
      [rival, 1000],
      [plain, 1013],
    ]);
    const scans = [...sizes].flatMap(([client, size]) =>
      Array.from({ length: 10 }, async () => {
        const { events } = await client.scan(
          rules,
          ['.'.repeat(size)],
          {},
          { ...NDJSON, 'x-request-id': `size-${size}` },
        );
        return { size, ...events.find(({ type }) => type === 'telemetry') };
      }),
    );
    const batches = await Promise.all(scans);
    t.same(
      batches.filter(({ bytes, jobs, size }) => bytes !== jobs * size),
      [],
    );
    t.ok(batches.some(({ jobs }) => jobs > 1));
    const [ofAdmin, ofMate, ...ofOthers] = watchers;
    await eventually(() => watchers.every(({ text }) => text.includes('size-')));
    for (const { text } of [ofAdmin, ofMate]) t.ok(text.includes(job.id) && text.includes('zqx-request'));
    for (const { text } of ofOthers) t.same([secretsIn(text), /size-1009|"bytes":1009,/.test(text)], [[], false]);
  });

  await t.test('a scope uses the shared sets, and its own of the same name hide them from it alone', async (t) => {
    await admin.put('words', { id: 'shared', literal: 'word' });
    await admin.call('PUT', '/v1/rulesets/above', { extends: ['words'] });
    isProblem(t, await rival.call('DELETE', '/v1/rulesets/words'), 403, 'forbidden');
    isProblem(t, await rival.put('secrets', TOKEN_RULE), 409, 'ruleset_reserved');
    for (const [client, id] of [
      [rival, 'of-rival'],
      [team, 'of-team'],
    ]) {
      t.equal((await client.put('words', { id, literal: 'word' })).status, 201);
      await client.call('PUT', '/v1/rulesets/mine', { extends: ['words'] });
    }
    for (const [client, id] of [
      [rival, 'of-rival'],
      [team, 'of-team'],
      [plain, 'shared'],
      [admin, 'shared'],
    ]) {
      t.same([await found(client, 'words', 'word'), await found(client, 'above', 'word')], [[id], ['shared']]);
      t.same(await found(client, 'mine', 'word'), id === 'shared' ? undefined : [id]);
      t.equal(
        (await client.call('POST', '/v1/scan', { extends: ['words'], inputs: [{ text: 'word' }] })).hits[0].ruleId,
        id,
      );
      t.equal(
        (await resultOf(client, await submit(client, { ruleset: 'words', inputs: [{ text: 'word' }] }))).hits[0].ruleId,
        id,
      );
    }
    isProblem(t, await rival.call('DELETE', '/v1/rulesets/words'), 409, 'ruleset_in_use', /"rival:mine"/);
    isProblem(
      t,
      await admin.call('PUT', '/v1/rulesets/open', { extends: [`${SCOPE}:zqx-set`] }),
      404,
      'ruleset_not_found',
    );
  });

  await t.test('a key with a scope is no admin, and has its own tokens', async (t) => {
    for (const input of [{ path: 'a' }, { s3: 's3://bucket/key' }]) {
      isProblem(t, await rivalAdmin.scan(rules, [input]), 403, 'forbidden');
      isProblem(t, await rivalAdmin.call('PUT', '/v1/datasets/d', { inputs: [input] }), 403, 'forbidden');
    }
    isProblem(t, await rivalAdmin.call('DELETE', '/v1/kernels'), 403, 'forbidden');
    const redact = async (client) =>
      (await client.call('POST', '/v1/redact', { rules, inputs: [{ text: TOKEN }], options: { replace: 'token' } }))
        .body.inputs[0].text;
    const tokens = await Promise.all([team, mate, rival, plain].map(redact));
    t.same([tokens[0] === tokens[1], new Set(tokens).size], [true, 3]);
  });
});

await t.test('only an admin sees the hashes of the rules on a GPU', { ...needsAdapter }, async (t) => {
  const { admin, team, rival, plain } = clientsOf(await startServer(t, { access, backend: 'gpu', workers: 1 }));
  const { digest } = (await team.put('zqx-set', RULE)).body;
  const kernels = (client) => client.call('GET', '/v1/kernels');
  await eventually(
    async () => (await team.upload('zqx-set', INPUT.text)) && (await kernels(admin)).text.includes(digest),
  );
  for (const client of [rival, plain]) t.notMatch((await kernels(client)).text, new RegExp(`${digest}|/jit`));
});
