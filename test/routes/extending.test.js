import t from 'tap';
import { GITHUB_TOKEN, workspace } from '../support/cli.js';
import { isProblem } from '../support/requests.js';
import { eventually, startServer, temporaryFolder } from '../support/server.js';

const server = await startServer(t, { dataDir: temporaryFolder(t) });
const put = (name, body, query = '') => server.call('PUT', `/v1/rulesets/${name}${query}`, body);
const ruleOf = (id, more) => ({ id, regex: `${id}\\d`, ...more });
const inputs = [{ text: 'a1 a2 b1 c1 d1 d2 d3 e1 e2' }];
const shown = ({ hits }) => hits.map(({ start, end }) => inputs[0].text.slice(start, end)).join(' ');
const found = async (rules) => shown((await server.call('POST', '/v1/scan', { ...rules, inputs })).body);

const FIRST = { rules: [ruleOf('a'), ruleOf('b'), ruleOf('c', { tags: ['noisy'] })], allow: [{ regexes: ['2'] }] };
const MINE = {
  extends: ['first', 'second'],
  omit: { ids: ['b'], tags: ['noisy'] },
  rules: [ruleOf('e')],
  allow: [{ regexes: ['3'] }],
};
await put('first', FIRST);
await put('second', { rules: [ruleOf('d')] });

await t.test('a set leaves out and adds rules, and each base keeps its allowlists', async (t) => {
  t.match(await put('mine', MINE), { status: 201, body: { ruleCount: 3, extends: MINE.extends } });
  t.equal(await found({ ruleset: 'mine' }), 'a1 d1 d2 e1 e2');
  t.equal(await found(MINE), 'a1 d1 d2 e1 e2', 'inline too');
  t.equal(await found({ extends: ['mine'], rules: [{ id: 'd', literal: 'd2' }] }), 'a1 d2 e1 e2', 'an id replaces');
  await put('twin', { extends: ['first'] });
  t.equal(await found({ extends: ['first', 'twin'] }), 'a1 b1 c1', 'a base that is reached twice counts once');
  const { hits } = (await server.scan('mine,second', ['d1'])).body;
  t.same(
    hits.map(({ ruleset }) => ruleset),
    ['mine', 'second'],
  );
  const got = (await server.call('GET', '/v1/rulesets/mine')).body;
  t.has(got, MINE);
  t.equal((await put('mine', got)).body.digest, got.digest);
});

await t.test('it follows its bases, but an accepted job does not', async (t) => {
  const jobs = await Promise.all(
    [{ ruleset: 'mine' }, MINE].map((rules) => server.call('POST', '/v1/jobs', { ...rules, inputs })),
  );
  await put('second', { rules: [{ id: 'd', literal: 'd1' }, ruleOf('f')] });
  t.equal(await found({ ruleset: 'mine' }), 'a1 d1 e1 e2');
  t.equal((await server.call('GET', '/v1/rulesets')).body.rulesets.find(({ name }) => name === 'mine').ruleCount, 4);
  for (const { body } of jobs) {
    const read = async () => (await server.call('GET', `/v1/jobs/${body.id}`)).body;
    await eventually(async () => (await read()).summary);
    t.equal((await read()).summary.hits, 5);
  }
});

await t.test('a rule that is left out still serves those that require it', async (t) => {
  await put('pair', { rules: [ruleOf('b', { required: [{ id: 'c' }] }), ruleOf('c')] });
  t.equal(await found({ extends: ['pair'], omit: { ids: ['c'] } }), 'b1');
});

await t.test('faults', async (t) => {
  isProblem(t, await put('first', { extends: ['mine'] }), 422, 'invalid_rules', /first > mine > first/);
  isProblem(t, await put('x', { extends: ['none'] }), 404, 'ruleset_not_found', /"none"/);
  isProblem(t, await put('x', { extends: ['second'], omit: { ids: ['d', 'f'] } }), 422, 'invalid_rules', /leaves no/);
  isProblem(t, await put('x', { rules: [ruleOf('a')], omit: {} }), 422, 'invalid_rules', /needs `extends`/);
  isProblem(t, await server.call('DELETE', '/v1/rulesets/second'), 409, 'ruleset_in_use', /"mine"/);
  const partly = { extends: ['second'], omit: { ids: ['typo'] }, rules: [{ id: 'bad', regex: '(' }] };
  t.equal((await put('x', partly)).status, 422);
  t.match((await put('x', partly, '?skipInvalid')).body, {
    rejected: [{ ruleId: 'bad' }],
    warnings: [{ ruleId: 'typo' }],
  });
  t.equal(await found({ ruleset: 'x' }), 'd1');
});

await t.test("the command line extends the built-in sets, and a server's", async (t) => {
  const { scan, run } = workspace(t, {
    'own.json': JSON.stringify({ extends: ['secrets'], rules: [ruleOf('z')], allow: [{ paths: ['^test/'] }] }),
    'served.json': JSON.stringify({ extends: ['mine'] }),
    'src/a': `${GITHUB_TOKEN} z1 e1`,
    'test/a': GITHUB_TOKEN,
  });
  t.match((await scan(['.', '--rules', 'own.json'])).hits, { length: 2, 0: { input: 'src/a' }, 1: { ruleId: 'z' } });
  t.match(await run(['scan', 'src', '--rules', 'served.json']), { status: 2, stderr: /need --server/ });
  t.same((await scan(['src', '--rules', 'served.json', '--server', server.url])).summary.hitsByRule, { e: 1, f: 1 });
});
