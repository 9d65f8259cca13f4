import t from 'tap';
import { needsAdapter } from '../support/server.js';

const KiB = 1024;

/** Opens a device that lists the buffers made on it and those that are not destroyed yet. */
async function setUp(t) {
  const { openDevice } = await import('../../dist/src/gpu/device.js');
  const { measureDevice } = await import('../../dist/src/gpu/probe.js');
  const { device, info } = await openDevice();
  t.teardown(() => device.destroy());
  const [sizes, live] = [[], new Set()];
  const createBuffer = device.createBuffer.bind(device);
  device.createBuffer = (descriptor) => {
    const buffer = createBuffer(descriptor);
    const destroy = buffer.destroy.bind(buffer);
    buffer.destroy = () => live.delete(buffer) && destroy();
    sizes.push(buffer.size);
    live.add(buffer);
    return buffer;
  };
  return { device, info, sizes, live, measure: (maxBytes) => measureDevice(device, maxBytes, info.isSoftware) };
}

for (const maxBytes of [64 * KiB, 100_001, 2 ** 40]) {
  await t.test(`a device is measured within ${maxBytes} bytes`, { ...needsAdapter }, async (t) => {
    const { info, sizes, live, measure } = await setUp(t);
    const { peakBytes, bandwidthGbS, computeGflops, uploadGbS } = await measure(maxBytes);
    const rates = { bandwidthGbS, computeGflops, uploadGbS };
    const allocated = sizes.reduce((sum, size) => sum + size);
    t.equal(peakBytes, allocated);
    t.ok(peakBytes <= Math.min(maxBytes, (info.isSoftware ? 2 : 256) * KiB * KiB));
    t.equal(live.size, 0);
    for (const [name, rate] of Object.entries(rates)) t.ok(rate > 0 && Number.isFinite(rate), `${name}: ${rate}`);
  });
}

await t.test("a copy that stays on the card is not taken for the link's rate", { ...needsAdapter }, async (t) => {
  const { device, measure } = await setUp(t);
  const createCommandEncoder = device.createCommandEncoder.bind(device);
  device.createCommandEncoder = () => {
    const encoder = createCommandEncoder();
    const copy = encoder.copyBufferToBuffer.bind(encoder);
    encoder.copyBufferToBuffer = (source, ...rest) => source.label === 'probe staging' || copy(source, ...rest);
    return encoder;
  };
  const { isStagingOnCard, uploadGbS } = await measure(2 ** 40);
  t.equal(isStagingOnCard, true);
  t.ok(uploadGbS < 1000, `${uploadGbS} GB/s`);
});

await t.test('a dispatch that the device skips is an error, not a high rate', { ...needsAdapter }, async (t) => {
  const { device, live, measure } = await setUp(t);
  const createBindGroup = device.createBindGroup.bind(device);
  device.createBindGroup = ({ layout }) => createBindGroup({ layout, entries: [] });
  await t.rejects(measure(64 * KiB), /WebGPU/);
  t.equal(live.size, 0);
});

await t.test('too small an allowance is refused', { ...needsAdapter }, async (t) => {
  const { measure } = await setUp(t);
  await t.rejects(measure(100), RangeError);
});
