// What src/gpu/adapters.ts and src/gpu/polling.ts take for granted about Dawn.
import { setImmediate as nextTurn } from 'node:timers/promises';
import t from 'tap';
import { needsAdapter } from '../support/server.js';

const immediates = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Immediate').length;

await t.test('its error lists the adapters, under names that open them', { ...needsAdapter }, async (t) => {
  const { listAdapters, requestAdapter } = await import('../../dist/src/gpu/adapters.js');
  const model = (await requestAdapter()).info.device;
  const [own] = await listAdapters(model);
  t.match(own, /^\w+:./);
  t.equal((await requestAdapter(own)).info.device, model);
});

await t.test('it polls in each turn of the event loop, which a gentle wait slows', { ...needsAdapter }, async (t) => {
  const { openDevice } = await import('../../dist/src/gpu/device.js');
  const { waitGently } = await import('../../dist/src/gpu/polling.js');
  const { device, info } = await openDevice();
  t.teardown(() => device.destroy());
  t.equal(device.adapterInfo.isFallbackAdapter, info.isSoftware);
  await nextTurn();
  const idle = immediates();
  const done = device.queue.onSubmittedWorkDone();
  t.equal(immediates(), idle + 1, 'Dawn polls');
  await done;

  const sleeps = t.capture(Atomics, 'wait');
  await waitGently(device, nextTurn().then(nextTurn).then(nextTurn));
  t.equal(sleeps().length, 2, 'one sleep between two turns');
  await nextTurn().then(nextTurn);
  t.equal(sleeps().length, 0, 'and none after the wait');
});
