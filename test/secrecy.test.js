// Without `reveal`, nothing that the service says or keeps holds a scanned secret.
import { readFileSync, statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { tarEntry, tarOf, zipOf } from './support/archives.js';
import { jobOf, pathsUnder } from './support/jobs.js';
import { bytesOf, FORM, formOf } from './support/requests.js';
import { eventually, startServer, temporaryFolder } from './support/server.js';

const SECRET = 'zq7Kx2Vm9Rt4Lp8Wc3Nb6Hd5';
const LINE = `key=${SECRET} `;
const ACCEPTS = ['application/json', 'application/x-ndjson', 'text/event-stream', 'application/sarif+json'];
const DECODE = ['bom', 'archive', 'base64', 'hex', 'percent'];
const QUERY = `context=2&${DECODE.map((name) => `decode=${name}`).join('&')}`;
const REGEX = 'key=([a-zA-Z0-9]{24})';

const encoded = (encoding) => Buffer.from(LINE).toString(encoding);
const FILES = Object.entries({
  plain: `before\n${LINE}\nafter`,
  utf16: Buffer.from(`\ufeff${LINE}`, 'utf16le'),
  base64: encoded('base64'),
  hex: encoded('hex'),
  percent: LINE.replace('=', '%3D'),
  nested: gzipSync(tarOf(tarEntry('a.zip', zipOf([{ name: 'b', content: LINE }], LINE)))),
  encrypted: zipOf([{ name: 'b', content: LINE, method: 0, flags: 1 }]),
  damaged: bytesOf(tarEntry('a'), LINE.padEnd(512)),
  unsupported: bytesOf('Rar!\x1a\x07', LINE),
}).map(([name, content]) => [name, Buffer.from(content)]);
const inputs = FILES.map(([name, bytes]) => ({ name, base64: bytes.toString('base64') }));

/** A preview may show four characters, so any five after the first give it away. */
const TRACES = [
  ...Array.from({ length: SECRET.length - 4 }, (_, i) => SECRET.slice(i, i + 5)),
  ...['base64', 'hex'].map((encoding) => encoded(encoding).slice(8, 24)),
  Buffer.from(SECRET, 'utf16le').toString('latin1').slice(0, 16),
  [...Buffer.from(SECRET)].slice(0, 6).join(),
];
const tracesIn = (text) => TRACES.filter((trace) => text.includes(trace));

const dataDir = temporaryFolder(t);
const server = await startServer(t, { dataDir, workers: 1, limits: { maxJsonBody: 64 * 1024 } });
await server.put('own', { id: 'r', regex: REGEX, secretGroup: 1 });
await server.call('PUT', '/v1/rulesets/leaks?format=gitleaks', `[[rules]]\nid = 'generic'\nregex = '${REGEX}'`);
const storedText = () =>
  pathsUnder(dataDir)
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
    .map((path) => readFileSync(path, 'latin1'))
    .join();

async function runJob(path, body, headers) {
  const { id } = (await server.call('POST', path, body, headers)).body;
  await eventually(async () => (await jobOf(server, id)).state === 'done');
  return id;
}

await t.test('results of scans and jobs', async (t) => {
  for (const ruleset of ['own', 'leaks']) {
    const request = { ruleset, inputs, options: { decode: DECODE, context: 2 } };
    const jobs = [
      await runJob('/v1/jobs', request),
      await runJob(`/v1/jobs/upload/${ruleset}?${QUERY}`, formOf(FILES), FORM),
    ];
    for (const accept of ACCEPTS) {
      const answers = [
        await server.call('POST', '/v1/scan', request, { accept }),
        await server.upload(`${ruleset}?${QUERY}`, formOf(FILES), { ...FORM, accept }),
        ...(await Promise.all(jobs.map((id) => server.call('GET', `/v1/jobs/${id}/hits`, undefined, { accept })))),
      ];
      t.same(
        answers.flatMap(({ text }) => tracesIn(text)),
        [],
        `${ruleset}, as ${accept}`,
      );
      for (const { summary } of answers.filter(({ summary }) => summary))
        t.same([summary.hits, summary.skipped.length], [FILES.length + 1, 3]);
    }
  }
  t.same(tracesIn((await server.call('GET', '/v1/jobs')).text), []);
  t.same(tracesIn(storedText()), [], 'the data folder');
});

await t.test('errors', async (t) => {
  const json = { 'content-type': 'application/json' };
  const scan = (input) => ({ ruleset: 'own', inputs: [input] });
  const requests = [
    ['', `{"ruleset":"own","inputs":[{"text":${SECRET}}]}`, json],
    ['', `{"ruleset":"own","inputs":[{"text":"${LINE}\n"}]}`, json],
    ['', LINE, json],
    ['', LINE, { 'content-type': 'text/plain' }],
    ['', scan({ base64: `${LINE}!` })],
    ['', scan({ text: [LINE] })],
    ['', scan({ text: LINE, base64: '' })],
    ['', scan({ text: LINE.repeat(3000) })],
    ['', scan(LINE)],
    ['/none', LINE],
    ['/own', LINE, { 'content-encoding': 'gzip' }],
    ['/own', LINE, FORM],
    ['/own', formOf([[{ headers: [LINE] }, LINE]]), FORM],
    ['/own', formOf([['a', LINE]]).subarray(0, -9), FORM],
  ];
  for (const [set, body, headers] of requests) {
    for (const path of [`/v1/scan${set}`, set ? `/v1/jobs/upload${set}` : '/v1/jobs']) {
      const { status, text } = await server.call('POST', path, body, headers);
      t.same([Math.floor(status / 100), tracesIn(text)], [4, []], `${status} from ${path}`);
    }
  }
});

await t.test('logs and metrics', async (t) => {
  t.ok(server.logs.length > 50);
  t.same(tracesIn(server.logs.join()), []);
  t.same(tracesIn((await server.call('GET', '/metrics')).text), []);
  t.same(tracesIn(storedText()), []);
});

await t.test('the same search does find what is revealed', async (t) => {
  await runJob('/v1/jobs', { ruleset: 'own', inputs, options: { reveal: true } });
  t.not(tracesIn(storedText()).length, 0);
});
