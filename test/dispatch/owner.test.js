// How bytes reach the GPU's owner, and what happens when they cannot.
import { appendFileSync, fstatSync, renameSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { openPrivateFile } from '../../dist/src/base/private-file.js';
import { Exchange, ExchangeError } from '../../dist/src/worker/exchange.js';
import { KiB, MiB } from '../support/requests.js';
import {
  eventually,
  NDJSON,
  needsAdapter,
  startServer,
  temporaryFolder,
  TOKEN,
  TOKEN_RULE,
} from '../support/server.js';
import { freezeOwner, withBatches } from '../support/telemetry.js';

/** A token on every thousandth line, after a character of two bytes, and one at each end. */
const textOf = (length) =>
  `${TOKEN}${`${'line\n'.repeat(999)}é ${TOKEN} `.repeat(length / 5000).padEnd(length % 7, '\n')}${TOKEN}`;
const placesOf = ({ hits }) =>
  hits.map(({ input, start, line, column }) => `${input} ${start} ${line}:${column}`).sort();

await t.test('uploads', { ...needsAdapter }, async (t) => {
  const root = temporaryFolder(t);
  const tuning = { batchBytes: 32 * MiB };
  const [gpu, cpu] = await Promise.all(
    ['gpu', 'cpu'].map((backend) => startServer(t, { backend, roots: [root], tuning })),
  );
  const scan = (server, path) => server.scan([TOKEN_RULE], [{ path }]);

  await t.test('large files that it reads itself, among more small ones than an exchange file holds', async (t) => {
    for (let i = 10; i < 70; i++)
      writeFileSync(join(root, `${i}`), textOf(i % 15 === 0 ? 1500 * KiB + i : 200 * KiB + i));
    const [found, expected] = await Promise.all([scan(gpu, '.'), scan(cpu, '.')]);
    t.equal(found.summary.telemetry.backend, 'gpu');
    t.ok(found.hits.length > 3000 && placesOf(found).join() === placesOf(expected).join());
  });

  async function scanWhile(change) {
    // With few hits, the worker keeps no copy of its own.
    writeFileSync(join(root, 'log'), 'rare'.padStart(MiB));
    const thaw = freezeOwner(gpu);
    const answer = gpu.scan([{ id: 'r', literal: 'rare' }], [{ path: 'log' }]);
    await eventually(() => gpu.service.backend.devices[0].ledger.pinned > 0);
    change(join(root, 'log'));
    thaw();
    return (await answer).summary;
  }

  await t.test('a file that is replaced or cut before it is read is a skip, and one that grows is not', async (t) => {
    const replace = (path) => (writeFileSync(`${path}.new`, ' '.repeat(2 * MiB)), renameSync(`${path}.new`, path));
    t.match(await scanWhile(replace), { status: 'partial', skipped: [{ message: /replaced/ }] });
    t.match(await scanWhile((path) => writeFileSync(path, 'x')), {
      status: 'partial',
      skipped: [{ message: /shrank/ }],
    });
    t.has(await scanWhile((path) => appendFileSync(path, 'more')), { status: 'complete', hits: 1 });
  });
});

await t.test('an exchange file is emptied when its worker rests', async (t) => {
  const file = await openPrivateFile(temporaryFolder(t));
  const uploadsTo = (fd) => [...new Exchange(fd, []).uploads('text', 9 * MiB, (target) => target.fill(1))];
  t.match(uploadsTo(file.fd), [
    { from: 0, to: 8 * MiB },
    { from: 8 * MiB, to: 9 * MiB },
  ]);
  t.equal(fstatSync(file.fd).size, 8 * MiB);
  await eventually(() => fstatSync(file.fd).size === 0);
  await file.close();
  if (process.platform !== 'linux') return;
  const full = await open('/dev/full', 'w');
  t.type(
    await Promise.resolve(full.fd)
      .then(uploadsTo)
      .catch((error) => error),
    ExchangeError,
  );
  // It cannot be emptied either, which must not end the worker.
  await sleep(1100);
  await full.close();
});

await t.test('a card with less room than the budget', { ...needsAdapter }, async (t) => {
  const root = temporaryFolder(t);
  const before = process.env.NODE_OPTIONS ?? '';
  process.env.CARD_BYTES = String(24 * MiB);
  process.env.NODE_OPTIONS = `${before} --import=${new URL('../support/small-card.js', import.meta.url)}`;
  t.teardown(() => (process.env.NODE_OPTIONS = before));
  const server = await startServer(t, { backend: 'gpu', roots: [root] });
  const { ledger } = server.service.backend.devices[0];
  const { pid } = server.service.backend.devices[0].owner;
  writeFileSync(join(root, 'large'), textOf(30_000_000));
  await sleep(40);

  const { body } = await server.call('PUT', '/v1/datasets/large', { inputs: [{ path: 'large' }] });
  t.ok(ledger.budget < 24 * MiB && body.residentBytes < 24 * MiB, `a budget of ${ledger.budget}`);
  t.match(server.logs.join(), /out of memory/);
  for (const input of [{ dataset: 'large' }, { path: 'large' }]) {
    const { summary } = withBatches(await server.scan([TOKEN_RULE], [input], {}, NDJSON));
    t.has(summary, { status: 'complete', hits: 6002 });
  }
  await eventually(() => ledger.resident + ledger.staging <= ledger.budget);
  t.equal(server.service.backend.devices[0].owner.pid, pid, 'the owner lived on');
});
