import t from 'tap';
import { measureHost } from '../../dist/src/cpu/probe.js';

await t.test('the rates are ones that a core could reach, so no work was dropped', async (t) => {
  const measured = measureHost();
  t.strictSame(Object.keys(measured), ['bandwidthGbS', 'computeGflops', 'uploadGbS']);
  for (const [name, rate] of Object.entries(measured)) t.ok(rate > 0 && rate < 1000, `${name}: ${rate}`);
});
