// The Device view on both backends, and across a restart.
import { eventually, needsAdapter, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';
import { freezeOwner } from '../support/telemetry.js';
import { button, card, field, goTo, rows, scan, startProxy, stat, visit } from './steps.js';

const MiB = 2 ** 20;

export async function deviceTests(t, { server, page, open }) {
  await t.test('on the CPU, a test load shows in the charts', async (t) => {
    await visit(page, 'Device');
    await card(page, 'Topology').getByText('idle').waitFor();
    t.same((await page.locator('.now').allInnerTexts()).slice(0, 2), ['0 B/s', '0']);
    t.match(await card(page, 'Process memory').innerText(), /\d [MG]iB/);
    await card(page, 'Kernel cache').getByText('compiles no kernels').waitFor();
    t.equal(await page.locator('.chart canvas').count(), 6);

    await button(page, 'Send a test load').click();
    await card(page, 'Throughput')
      .locator('.now')
      .getByText(/[KMG]iB\/s/)
      .waitFor();
    await button(page, 'Stop the test load').click();
    await button(page, 'Send a test load').waitFor();
    t.equal(await page.getByRole('alert').count(), 0);
    await visit(page, 'Scan');
  });

  await t.test('when the service comes back with a GPU', needsAdapter, async (t) => {
    const proxy = await startProxy(t, server.url);
    const { page } = await open(t, `${proxy.url}#/device`);
    const gpu = await startServer(t, { isFresh: true, backend: 'gpu', workers: 1 });

    await t.test('the view says that it is cut off, and then shows the new device', async (t) => {
      await card(page, 'Process memory').waitFor();
      proxy.switchTo(undefined);
      await page.getByText('reconnecting').waitFor();
      proxy.switchTo(gpu.url);
      await page.getByText('live', { exact: true }).waitFor();
      const [device] = (await gpu.call('GET', '/v1/devices')).body.devices;
      await card(page, `Roofline of ${device.name}`).getByText('Batches appear as dots').waitFor();
      t.match(await card(page, 'Device memory').locator('.now').innerText(), / of \d.* [MG]iB$/);
    });

    await t.test("another caller's batch shows with its topology, its dot and its kernel", async (t) => {
      await gpu.put('tokens', TOKEN_RULE);
      const isSeen = () =>
        card(page, 'Topology')
          .getByText(/^dense frontier, /)
          .count();
      await eventually(async () => (await gpu.upload('tokens?topology=dense_frontier', TOKEN)) && isSeen());
      await card(page, 'Roofline').getByText('one for each recent batch').waitFor();
      const kernel = page.getByRole('table', { name: 'Kernels' }).getByText(/dense_frontier\/\d+\/interpreter/);
      await t.resolves(kernel.first().waitFor());
      t.match(
        await card(page, 'Kernel cache').innerText(),
        /Served from the cache\s+\d+% of \d+ lookup.*Compiled\s+[1-9]/s,
      );
      await button(page, 'Clear the cache').click();
      await card(page, 'Kernel cache').getByText('It is empty').waitFor();
      t.same((await gpu.call('GET', '/v1/kernels')).body.kernels, []);
    });

    await t.test('the queue shows the scans that wait, and not the one that runs', async (t) => {
      const thaw = freezeOwner(gpu);
      // Of two inputs, since a quick scan of one would give up on the frozen worker.
      const start = () => gpu.scan('tokens', ['x', 'x']);
      const scans = [start()];
      await eventually(() => gpu.service.backend.devices[0].pool.available.length === 0);
      scans.push(start(), start());
      await t.resolves(card(page, 'Queue depth').locator('.now').getByText('2', { exact: true }).waitFor());
      thaw();
      await Promise.all(scans);
    });

    await t.test('a dataset shows as resident, takes device memory, and is searched there', async (t) => {
      const { ledger } = gpu.service.backend.devices[0];
      const before = ledger.used;
      await gpu.call('POST', '/v1/datasets/resident/inputs?name=a.log', `${TOKEN}\n`.padEnd(2 * MiB, '.'));
      t.ok(ledger.used >= before + 2 * MiB);
      await eventually(async () => {
        const [, used, unit] = /^([\d.,]+) (\w+)/.exec(await card(page, 'Device memory').locator('.now').innerText());
        return unit === 'MiB' && Math.abs((Number(used) * MiB) / ledger.used - 1) < 0.01;
      });
      await visit(page, 'Datasets');
      t.equal(await page.getByRole('meter', { name: 'On the device' }).innerText(), '100%');
      await goTo(page, '#/datasets/resident');
      t.equal(await stat(page, 'On the device').innerText(), '2 MiB');
      await field(page, 'Pattern').fill(TOKEN_RULE.regex);
      t.match(await scan(page, 'complete', 'Search'), 'on the GPU');
      t.same(await rows(page).locator('.place').allTextContents(), ['a.log:1:1']);
    });
  });
}
