import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { Meter } from '../../dist/src/scan/meter.js';
import { addTotals, noTotals } from '../../dist/src/scan/totals.js';
import { jobOf, resultOf, submit } from '../support/jobs.js';
import { onEachBackend, startServer, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const CARD = { pool: { size: 16 } };
const measuresOf = (ms) => ({
  frontier: 0,
  survivors: 0,
  requeues: 0,
  ms: { queued: 1000, read: 0, upload: 0, device: 0, resolve: 0, ...ms },
});

function telemetryOf(backend, batches, ms, { devices = [CARD], renderMs } = {}) {
  const meter = new Meter(devices);
  for (let i = 0; i < batches; i++) meter.add(measuresOf(ms), backend);
  return meter.summarize(backend, renderMs);
}

await t.test("a stage's time is divided by how many batches it takes at once", async (t) => {
  const ms = { read: 4, upload: 1, device: 2, resolve: 12 };
  // A card reads into 14 staging buffers.
  t.has(telemetryOf('gpu', 32, ms), {
    busyMs: { list: 0, read: 9.14, upload: 32, device: 64, resolve: 24, render: 0 },
    slowestStage: 'device',
  });
  t.has(telemetryOf('gpu', 32, ms, { devices: [CARD, CARD] }).busyMs, {
    read: 4.57,
    upload: 16,
    device: 32,
    resolve: 12,
  });
  t.has(telemetryOf('cpu', 32, { ...ms, upload: 0 }), {
    busyMs: { read: 8, device: 4, resolve: 24 },
    slowestStage: 'resolve',
  });
  t.equal(telemetryOf('gpu', 1, ms).slowestStage, 'resolve', 'one batch has one worker');
  t.equal(telemetryOf('gpu', 32, ms, { renderMs: 65 }).slowestStage, 'render');
});

await t.test('long matches are followed one after another', async (t) => {
  const meter = new Meter([CARD]);
  for (let i = 0; i < 16; i++) meter.add(measuresOf({ device: 2, resolve: 1 }), 'cpu');
  meter.add(measuresOf({ resolve: 5 }));
  t.has(meter.summarize('cpu'), { busyMs: { device: 2, resolve: 6 }, slowestStage: 'resolve' });
});

await t.test('waiting for inputs counts, but not behind one that is still arriving', async (t) => {
  async function slowestAfter(ended) {
    const meter = new Meter([CARD]);
    let now = 0;
    t.capture(performance, 'now', () => now);
    async function* inputs() {
      yield { type: 'input', content: { ended } };
      await sleep(0);
      now += 50;
      yield { type: 'link' };
    }
    for await (const item of meter.listing(inputs())) now += item.type === 'link' ? 1000 : 0;
    meter.add(measuresOf({ read: 1 }), 'cpu');
    return meter.summarize('cpu');
  }
  t.has(await slowestAfter(true), { busyMs: { list: 50 }, slowestStage: 'list' });
  t.has(await slowestAfter(false), { busyMs: { list: 0 }, slowestStage: 'read' });
});

await t.test("a job's slowest stage is that of its scans together, if they have one", async (t) => {
  const totalsOf = (ms) => ({ ...noTotals('cpu'), telemetry: telemetryOf('cpu', 1, ms) });
  const [first, second] = [totalsOf({ read: 5, resolve: 4 }), totalsOf({ device: 5, resolve: 4 })];
  t.has(addTotals(first, second).telemetry, { busyMs: { read: 5, device: 5, resolve: 8 }, slowestStage: 'resolve' });
  // As an earlier release stored them.
  const stored = noTotals('cpu');
  t.equal(addTotals(stored, first).telemetry.slowestStage, 'read');
  t.equal(addTotals(first, stored).telemetry.slowestStage, 'read');
  t.strictSame(addTotals(stored, stored), stored);
});

await onEachBackend(t, async (t, backend) => {
  const root = temporaryFolder(t);
  const server = await startServer(t, { backend, roots: [root] });
  const inputs = [{ path: join(root, 'file') }];
  writeFileSync(inputs[0].path, `${TOKEN} ${' '.repeat(10_000)}\n`.repeat(200));

  await t.test('scans and jobs name their slowest stage', async (t) => {
    const request = { rules: [TOKEN_RULE], inputs };
    const id = await submit(server, request);
    const answers = [(await server.call('POST', '/v1/scan', request)).body, (await resultOf(server, id)).body];
    for (const { summary } of [...answers, await jobOf(server, id)]) {
      const { busyMs, slowestStage } = summary.telemetry;
      t.equal(busyMs[slowestStage], Math.max(...Object.values(busyMs)));
      for (const stage of ['read', 'device', 'resolve', 'render']) t.ok(busyMs[stage] > 0, stage);
    }
  });
});
