// The Device view on both backends, and across a restart.
import { eventually, needsAdapter, startServer, TOKEN, TOKEN_RULE } from '../support/server.js';
import { button, startProxy, visit } from './steps.js';

const card = (page, name) => page.getByRole('region', { name });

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
    const gpu = await startServer(t, { backend: 'gpu', workers: 1 });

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
      await button(page, 'Clear the cache').click();
      await card(page, 'Kernel cache').getByText('It is empty').waitFor();
    });
  });
}
