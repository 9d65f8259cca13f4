import t from 'tap';
import { measureHost } from '../../dist/src/cpu/probe.js';
import { startServer } from '../support/server.js';
import { hintedScan } from '../support/telemetry.js';

await t.test('the rates are ones that a core could reach, so no work was dropped', async (t) => {
  const measured = measureHost();
  t.strictSame(Object.keys(measured), ['bandwidthGbS', 'computeGflops', 'uploadGbS']);
  for (const [name, rate] of Object.entries(measured)) t.ok(rate > 0 && rate < 1000, `${name}: ${rate}`);
});

// A busy machine only slows the batches, since the probe keeps the best of many short calls.
await t.test('no batch passes the ceiling, even with one literal that never occurs', async (t) => {
  const server = await startServer(t, { isFresh: true, backend: 'cpu' });
  const inputs = [{ text: ' '.repeat(2 ** 21) }];
  for (let scan = 0; scan < 8; scan++) {
    const { batches } = await hintedScan(server, [{ id: 'rare', literal: 'qzxj' }], inputs, {}, { countOnly: true });
    t.ok(batches.length > 0 && batches.every(({ roofline }) => roofline.achieved < roofline.throughputCeiling));
  }
});
