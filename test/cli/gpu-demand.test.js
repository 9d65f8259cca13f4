import { availableParallelism } from 'node:os';
import t from 'tap';
import { GpuDemand } from '../../dist/src/cli/scan/gpu-demand.js';

const HALF = 2 ** 27 * availableParallelism();
const isWanted = ({ wanted }) => Promise.race([wanted.then(() => true), new Promise(setImmediate).then(() => false)]);

await t.test('a GPU is wanted for what is still to scan', async (t) => {
  const demand = new GpuDemand();
  t.teardown(() => demand.close());
  demand.listed(HALF);
  demand.scanned(HALF);
  demand.listed(HALF);
  t.equal(await isWanted(demand), false);
  demand.listed(HALF);
  t.equal(await isWanted(demand), true);
});

await t.test('and by a scan that goes on, but never after its end', async (t) => {
  const timers = t.capture(globalThis, 'setTimeout', () => ({ unref: () => undefined }));
  const [running, ended] = [new GpuDemand(), new GpuDemand()];
  ended.close();
  ended.listed(2 * HALF);
  for (const { args } of timers()) args[0]();
  t.strictSame([await isWanted(running), await isWanted(ended)], [true, false]);
});
