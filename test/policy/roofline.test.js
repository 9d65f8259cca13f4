import t from 'tap';
import { RooflineCeiling, scanRoofline, withoutUpload } from '../../dist/src/policy/roofline.js';

const PROFILE = { bandwidthGbS: 200, computeGflops: 5000, opsPerToken: 2 };

await t.test('seven billion 4-bit weights are bound by bandwidth', async (t) => {
  const roofline = new RooflineCeiling(7e9, 4, PROFILE);
  t.has(roofline, { contractId: 'roofline-model-v1', modelBytes: 3.5e9, bottleneck: 'bandwidth' });
  t.equal(roofline.bwCeiling.toFixed(2), '57.14');
  t.equal(roofline.computeCeiling.toFixed(2), '357.14');
  t.equal(roofline.throughputCeiling, roofline.bwCeiling);
});

await t.test('edges', async (t) => {
  const roofline = (bits, changes) => new RooflineCeiling(1e9, bits, { ...PROFILE, ...changes });
  t.equal(roofline(0).bwCeiling, Infinity);
  t.equal(roofline(8, { opsPerToken: 0 }).computeCeiling, Infinity);
  t.equal(roofline(8, { computeGflops: 400 }).bottleneck, 'compute', 'a tie');
  t.equal(roofline(8, { computeGflops: NaN }).throughputCeiling, 200);
  t.equal(roofline(8, { bandwidthGbS: NaN }).throughputCeiling, 2500);
});

await t.test('a scan is bound by the lowest of three ceilings, in MiB a second', async (t) => {
  const cases = [
    ['upload', { bandwidthGbS: 2700, computeGflops: 20_000, uploadGbS: 5 }],
    ['compute', { bandwidthGbS: 2700, computeGflops: 50, uploadGbS: 6 }],
    ['bandwidth', { bandwidthGbS: 5, computeGflops: 20_000, uploadGbS: 6 }],
  ];
  for (const [bottleneck, measured] of cases) {
    const roofline = scanRoofline(measured, 10);
    t.has(roofline, { ...measured, opsPerByte: 10, bottleneck });
    t.equal(Math.round(roofline.throughputCeiling), 4768);
  }
});

await t.test('bytes that are on the device already are not bound by the upload', async (t) => {
  const resident = withoutUpload(scanRoofline({ bandwidthGbS: 2700, computeGflops: 20_000, uploadGbS: 5 }, 4));
  t.has(resident, { bottleneck: 'bandwidth', throughputCeiling: resident.bwCeiling });
});
