// A folder's plain files travel in runs, and files that are named one by one do not. Both must give the same answer.
import { mkdirSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import { unpackPieces } from '../../dist/src/protocol/piece-list.js';
import { zipOf } from '../support/archives.js';
import { runs } from '../support/generators.js';
import { bytesOf } from '../support/requests.js';
import { NDJSON, needsAdapter, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';
import { workersOf } from '../support/telemetry.js';

const CONTENTS = [
  ...Array.from({ length: 20 }, (_, i) => 'quiet\n'.repeat(i * i)),
  // The ends of two files make no match, nor do sizes at the edge of a segment matter.
  ...[251, 252, 256].map((length) => `cd34${' '.repeat(length - 12)}tok_ab12`),
  TOKEN,
  `a\n${`${TOKEN} `.repeat(12)}`,
  `${'x'.repeat(3000)}\n${TOKEN}`,
  `\ufeff${TOKEN}`,
  Buffer.from(`\ufeff ${TOKEN}`, 'utf16le'),
  Buffer.from(`key: ${TOKEN} and more`).toString('base64'),
  gzipSync(TOKEN),
  zipOf([{ name: 'member.pem', content: TOKEN }]),
  bytesOf([0x28, 0xb5, 0x2f, 0xfd], TOKEN),
];
const file = fc.record({
  folders: fc.array(fc.constantFrom('a', 'a-b', 'é', 'out'), { maxLength: 3 }),
  ending: fc.constantFrom('', '', '', '.txt', ' 😀', '.pem', '.out'),
  content: fc.constantFrom(...CONTENTS),
});

const root = temporaryFolder(t);

/** Returns the files' names in the order of a walk. */
function writeTree(top, count) {
  const files = fc.sample(file, { seed: runs(1).seed, numRuns: count });
  const names = files.map(({ folders, ending, content }, i) => {
    const name = [top, ...(i >= 250 ? ['a', 'wide'] : folders), `${i}${ending}`].join('/');
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
    return name;
  });
  return names.sort();
}

const trees = { large: writeTree('large', 650), small: writeTree('small', 90) };
const PEM_RULE = { id: 'P', path: '\\.pem$' };
const REQUESTS = {
  plain: { rules: [TOKEN_RULE, PEM_RULE], options: { reveal: true } },
  excluding: { rules: [TOKEN_RULE], allow: [{ paths: ['\\.out$', '/out/'] }], options: { decode: ['base64', 'bom'] } },
  counting: { rules: [TOKEN_RULE, { id: 'E', regex: '^cd|12$' }], options: { countOnly: true, decode: [] } },
};

async function outcomeOf(server, request, paths, headers) {
  const inputs = paths.map((path) => ({ path }));
  const { hits, summary } = await server.call('POST', '/v1/scan', { ...request, inputs }, headers);
  const { status, bytes, hitsByRule, skipped } = summary;
  return {
    hits: hits.map((hit) => JSON.stringify({ ...hit, inputIndex: 0, seq: undefined, type: undefined })),
    summary: { status, inputs: summary.inputs, bytes, hitsByRule, skipped },
  };
}

const server = await startServer(t, { roots: [root] });
const usual = server.service.tuning;
const expected = { large: { plain: await outcomeOf(server, REQUESTS.plain, trees.large) }, small: {} };
for (const kind in REQUESTS) expected.small[kind] = await outcomeOf(server, REQUESTS[kind], trees.small);

/** Calls `onRun` just before a worker is sent a batch that holds a run. */
function watchRuns(t, onRun) {
  const prototype = Object.getPrototypeOf(workersOf(server)[0]);
  const { run } = prototype;
  prototype.run = function (task, ...rest) {
    if (task.pieces && unpackPieces(task.pieces).some(({ files }) => files)) onRun(this);
    return run.call(this, task, ...rest);
  };
  t.teardown(() => (prototype.run = run));
}

await t.test('under any tuning', async (t) => {
  t.teardown(() => (server.service.tuning = usual));
  t.ok(expected.large.plain.summary.hitsByRule.P > 20 && expected.large.plain.summary.skipped.length > 5);
  t.ok(expected.small.excluding.summary.inputs < expected.small.counting.summary.inputs);
  const cases = [
    ['large', {}],
    ['large', { batchBytes: 20_000, segmentBytes: 32 }],
    ['small', {}],
    ['small', { batchBytes: 700, marginBytes: 16 }],
    ['small', { maxCandidates: 4 }],
  ];
  for (const [tree, tuning] of cases) {
    server.service.tuning = { ...usual, ...tuning };
    for (const [kind, wanted] of Object.entries(expected[tree])) {
      t.strictSame(await outcomeOf(server, REQUESTS[kind], [tree]), wanted, `${kind} ${JSON.stringify(tuning)}`);
    }
  }
});

await t.test('among other inputs, and beside other scans', async (t) => {
  const paths = ['small', trees.large[0], 'small/a', 'gone', 'small'];
  const named = paths.flatMap((path) => {
    const below = trees.small.filter((name) => name.startsWith(`${path}/`));
    return below.length > 0 ? below : path;
  });
  const wanted = await outcomeOf(server, REQUESTS.plain, named);
  const answers = await Promise.all([1, 2, 3].map(() => outcomeOf(server, REQUESTS.plain, paths)));
  for (const answer of answers) t.strictSame(answer, wanted);
  const { hits } = await server.scan([TOKEN_RULE], [TOKEN, { path: 'small' }], {}, NDJSON);
  t.same([...new Set(hits.map((hit) => hit.inputIndex))], [0, 1]);
});

await t.test('when a worker is lost', async (t) => {
  let batches = 0;
  watchRuns(t, (worker) => ++batches === 1 && worker.kill('a test ended it'));
  t.strictSame(await outcomeOf(server, REQUESTS.plain, ['large']), expected.large.plain);
  t.ok(batches > 1);
});

await t.test('files that change once they are listed are skipped, in their place', async (t) => {
  const pathOf = (name) => join(root, 'changing', name);
  mkdirSync(pathOf(''));
  for (const name of 'abcdefg') writeFileSync(pathOf(name), name === 'c' ? 'quiet' : TOKEN);
  let batches = 0;
  watchRuns(t, () => {
    if (++batches > 1) return;
    renameSync(pathOf('b'), pathOf('f'));
    truncateSync(pathOf('d'), 3);
    rmSync(pathOf('g'));
  });
  const { events, summary } = await server.scan([TOKEN_RULE], [{ path: 'changing', name: '' }], {}, NDJSON);
  t.same(
    events.filter(({ input }) => input).map(({ type, input }) => `${type} ${input}`),
    ['hit a', 'skip b', 'skip d', 'hit e', 'skip f', 'skip g'],
  );
  t.has(summary, { status: 'partial', inputs: 7, bytes: 2 * TOKEN.length + 'quiet'.length });
});

await t.test('on a GPU that has little memory', { ...needsAdapter }, async (t) => {
  const limits = { deviceMemoryBudget: 900_000 };
  const tight = await startServer(t, { roots: [root], backend: 'gpu', workers: 1, limits });
  t.strictSame(await outcomeOf(tight, REQUESTS.plain, ['large']), expected.large.plain);
});
