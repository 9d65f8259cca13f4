import { Readable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import t from 'tap';
import { bodyInputs } from '../../dist/src/inputs/uploads/body.js';
import { Copier } from '../../dist/src/inputs/uploads/copier.js';
import { bytesOf, FORM, formOf, isProblem, KiB, MiB, placesOf, spoolEmpties } from '../support/requests.js';
import { eventually, inChunks, NDJSON, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';

const server = await startServer(t);
await server.put('token', TOKEN_RULE);
const send = (body, headers) => server.upload('token', body, { ...FORM, ...headers });
const part = (...headers) => ({ headers });
const FIELD = [part('Content-Disposition: form-data; name="note"'), 'a note'];

async function* slowly(chunks) {
  for (const chunk of chunks) yield await nextTurn(chunk);
}

await t.test('each part is an input', async (t) => {
  const large = bytesOf(Buffer.alloc(5 * MiB), TOKEN);
  const answer = await send(formOf([['dir/é.txt', `a ${TOKEN}`], FIELD, ['empty', ''], ['large', large], ['', TOKEN]]));
  t.same(placesOf(answer), ['dir/é.txt@2', `large@${5 * MiB}`, 'input-4@0']);
  t.same(
    answer.hits.map((hit) => hit.inputIndex),
    [0, 3, 4],
  );
  t.has(answer.summary, { status: 'complete', inputs: 5, bytes: 14 + 6 + large.length + 12 });
  const fromFetch = new FormData();
  fromFetch.append('file', new Blob([TOKEN]), 'a.txt');
  const response = await fetch(`${server.url}/v1/scan/token`, { method: 'POST', body: fromFetch });
  t.same(placesOf(await response.json()), ['a.txt@0']);
});

await t.test('the copier takes only spare chunks, and a long upload passes through it whole', async (t) => {
  const copier = Copier.get();
  await copier.started;
  const chunks = ['ab', 'cde', 'f', 'gh'].map((text) => Buffer.alloc(text.length, text));
  const target = Buffer.from(new SharedArrayBuffer(10)).fill('.');
  await copier.copy(chunks, target.subarray(1), new Set([chunks[1], chunks[3]]));
  t.equal(target.toString(), '.abcdefgh.');
  t.same(
    chunks.map(({ length }) => length),
    [2, 0, 1, 0],
  );

  const body = Buffer.alloc(22 * MiB, ' ');
  const places = Array.from({ length: 500 }, (_, i) => body.length - TOKEN.length - 20_011 * i).reverse();
  for (const at of places) body.write(TOKEN, at);
  t.same(
    placesOf(await server.upload('token?name=a', body)),
    places.map((at) => `a@${at}`),
  );
});

await t.test('many files', async (t) => {
  const files = Array.from({ length: 10_000 }, (_, i) => [`f${i}`, i % 2 ? '' : TOKEN]);
  const answer = await send(formOf(files));
  t.has(answer.summary, { status: 'complete', inputs: 10_000 });
  t.same(
    placesOf(answer),
    files.filter(([, text]) => text).map(([name]) => `${name}@0`),
  );
});

await t.test('the answer is the same wherever the body is cut', async (t) => {
  const form = formOf([['a', `\r\n--${TOKEN}\r`], FIELD, ['empty', ''], ['b', `${TOKEN}\r\n--boundary`]]);
  const cuts = Array.from({ length: form.length - 1 }, (_, i) => [form.subarray(0, i + 1), form.subarray(i + 1)]);
  const answers = new Set();
  for (const chunks of [...cuts, inChunks(form, 1), inChunks(form, 2), inChunks(form, 3)]) {
    const answer = await send(slowly(chunks));
    answers.add(answer.hits ? `${placesOf(answer)} ${answer.summary.inputs} ${answer.summary.bytes}` : answer.text);
  }
  t.same([...answers], ['a@4,b@0 4 47']);
});

await t.test('a form without its end is never complete', async (t) => {
  const form = formOf([['a', TOKEN], FIELD, ['b', TOKEN]]);
  const accepted = [];
  for (let length = 0; length < form.length - '\r\n'.length; length++) {
    const { status } = await send(form.subarray(0, length));
    if (status !== 400) accepted.push({ length, status });
  }
  t.same(accepted, []);
  const large = formOf([['a', Buffer.alloc(300 * KiB)]]).subarray(0, 200 * KiB);
  t.match((await send(large, NDJSON)).summary, { status: 'failed', error: { detail: /multipart/ } });
  await spoolEmpties(t, server);
});

await t.test('what follows the end of a form is read away', async (t) => {
  t.same(placesOf(await send(bytesOf('preamble\r\n', formOf([['a', TOKEN]]), Buffer.alloc(MiB)))), ['a@0']);
});

await t.test('parts as other clients write them', async (t) => {
  const cases = [
    [[], 'input-0'],
    [['Content-Type: text/plain'], 'input-0'],
    [['Content-Disposition: form-data; name="note"'], 'note'],
    [['Content-Disposition: attachment; filename="b"'], 'b'],
    [['Content-Disposition: form-data; name="f"; filename="a%22b%0D%0A%20.txt"'], 'a"b\r\n%20.txt'],
    [['content-disposition: form-data; name=file;', '\tFILENAME=b.txt'], 'b.txt'],
    [['Content-Disposition: form-data; name="x; filename=y"; filename="C:\\dir\\a \\"b\\";c"'], 'C:\\dir\\a "b";c'],
    [["Content-Disposition: form-data; filename*=utf-8''caf%C3%A9; filename=cafe"], 'café'],
    [['Content-Disposition: form-data; name="blob"', 'Content-Type: application/octet-stream'], 'input-0'],
  ];
  for (const [headers, name] of cases) t.same(placesOf(await send(formOf([[{ headers }, TOKEN]]))), [`${name}@0`]);
  const terse = formOf([
    [FIELD[0], ''],
    ['a', TOKEN],
  ])
    .toString()
    .replace('\r\n\r\n\r\n', '\r\n\r\n');
  t.same(placesOf(await send(terse)), ['a@0'], 'an empty part without a line end of its own');
});

await t.test('a boundary inside a file is refused, since it would hide what follows', async (t) => {
  const inner = formOf([['inner', 'clean']]);
  for (const content of [bytesOf('\r\n', inner, TOKEN), `\r\n--boundary-7d1x ${TOKEN}`]) {
    isProblem(t, await send(formOf([['a', content]])), 400, 'invalid_request', /boundary occurs inside/);
  }
  const bareLines = inner.toString().replaceAll('\r\n', '\n');
  isProblem(t, await send(bareLines), 400, 'invalid_request', /CR LF/);
  isProblem(t, await send(formOf([['a'.repeat(20 * KiB), TOKEN]])), 400, 'invalid_request', /16 KiB/);
});

await t.test('a form is read no faster than its files are taken', async (t) => {
  const file = formOf([['a', Buffer.alloc(4 * KiB)]]).subarray(0, -formOf([]).length);
  let readCount = 0;
  function* repeated() {
    while (readCount++ < 10_000) yield file;
  }
  const inputs = bodyInputs(Readable.from(repeated()), FORM['content-type'], undefined, server.service.uploads);
  const { content } = (await inputs.next()).value;
  await content.settled;
  for (let turn = 0; turn < 1000; turn++) await nextTurn();
  t.ok(readCount < 100, `${readCount} files were read`);
  content.close();
});

await t.test('a connection that closes inside a form leaves nothing behind', async (t) => {
  const { request } = server.open('POST', '/v1/scan/token', FORM);
  request.on('error', () => {}).write(formOf([['a', Buffer.alloc(MiB)]]).subarray(0, MiB / 2));
  await eventually(() => server.service.spool.allocatedBytes > 0);
  request.destroy();
  await spoolEmpties(t, server);
});

await t.test('an encoded part never passes for clean', async (t) => {
  const named = 'Content-Disposition: form-data; name="file"; filename="b"';
  const parts = {
    base64: [part(named, 'Content-Transfer-Encoding: base64'), btoa(TOKEN)],
    'quoted-printable': [part(named, 'Content-Transfer-Encoding: Quoted-Printable'), 'tok_ab12=\r\ncd34'],
  };
  for (const [title, odd] of Object.entries(parts)) {
    const { summary } = await send(formOf([['a', 'clean'], odd]));
    t.match(summary, { status: 'partial', skipped: [{ code: 'unsupported' }] }, title);
  }
  t.same(placesOf(await send(formOf([[part(named, 'Content-Transfer-Encoding: binary'), TOKEN]]))), ['b@0']);
});

await t.test('forms that hold nothing to scan', async (t) => {
  isProblem(t, await send(formOf([])), 400, 'invalid_request', /no part/);
  isProblem(t, await send(TOKEN, { 'content-type': 'multipart/form-data' }), 400, 'invalid_request', /boundary/i);
});

await t.test('a JSON request that is sent to an upload route is refused', async (t) => {
  const listed = [{ path: 'logs' }, { name: '[{', dataset: 'd', where: { names: ['a', 'b'] } }];
  const small = JSON.stringify({ ruleset: 'token', inputs: listed, options: { reveal: true } }, null, 2);
  const large = JSON.stringify({ inputs: [{ text: '"\\é\n'.repeat(9) }, { base64: 'AAAA'.repeat(2 * MiB) }] });
  const routes = {
    '/v1/scan/token': 'POST /v1/scan as',
    '/v1/redact/token': 'POST /v1/redact as',
    '/v1/jobs/upload/token': 'POST /v1/jobs as',
    '/v1/datasets/d/inputs': 'PUT /v1/datasets/',
  };
  for (const [path, right] of Object.entries(routes)) {
    for (const body of [small, `\ufeff${small}`, large, slowly(inChunks(Buffer.from(small), 7))])
      isProblem(t, await server.call('POST', path, body), 400, 'invalid_request', right);
  }
  t.equal((await server.call('GET', '/v1/datasets/d')).status, 404);
  t.same((await server.call('GET', '/v1/jobs')).body.jobs, []);
  await spoolEmpties(t, server);

  const inputs = [{ text: TOKEN }];
  const others = [
    { inputs, more: 1 },
    { inputs: [{ text: TOKEN, type: 'a' }] },
    { inputs: [TOKEN] },
    { inputs: [{ text: TOKEN, path: 'a' }] },
    { inputs: [{ text: [TOKEN] }] },
    { inputs: [{ name: TOKEN }] },
    { inputs: inputs[0] },
    { rules: inputs },
    { rules: inputs, inputs: [] },
  ];
  for (const body of [...others.map((other) => JSON.stringify(other)), `${JSON.stringify({ inputs })}\n{}`])
    t.equal((await server.upload('token', body)).hits.length, 1, body);
  t.equal((await send(formOf([['request.json', JSON.stringify({ inputs })]]))).hits.length, 1, 'in a form');

  const redacted = async (query, body) => (await server.call('POST', `/v1/redact/token${query}`, body)).text;
  for (const query of ['?name=request.json', '?format=json'])
    t.match(await redacted(query, JSON.stringify({ inputs })), /^{"inputs":\[{"text":"\[.+\]"}\]}$/, query);
  const cut = large.slice(0, -1);
  t.ok((await redacted('', cut)) === cut, 'output that was held back is sent in the end');
});
