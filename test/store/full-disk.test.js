// A real full disk: a small tmpfs, in a mount namespace that a sleeping process keeps.
import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { addTo, deleteDataset, putDataset } from '../support/datasets.js';
import { resultOf, spawnService, submit } from '../support/jobs.js';
import { isProblem, MiB } from '../support/requests.js';
import { eventually, temporaryFolder, TOKEN, TOKEN_RULE } from '../support/server.js';

const folder = temporaryFolder(t);
const mounting = (then) => ['-rm', 'sh', '-c', `mount -t tmpfs -o size=16m none "$0" && ${then}`, folder];
const needsMount = { skip: spawnSync('unshare', mounting('true')).status !== 0 && 'no file system can be mounted' };

await t.test('whatever is stored can be deleted from a full disk', needsMount, async (t) => {
  const keeper = spawn('unshare', mounting('echo && exec cat'));
  t.teardown(() => keeper.kill());
  await once(keeper.stdout, 'data');
  const filler = join(`/proc/${keeper.pid}/root`, folder, 'filler');
  const fill = () => t.throws(() => appendFileSync(filler, Buffer.alloc(16 * MiB)), { code: 'ENOSPC' });
  const through = ['nsenter', `--target=${keeper.pid}`, '--user', '--mount', '--preserve-credentials'];
  const start = () => spawnService(t, ['--data-dir', join(folder, 'data')], { through });
  const freeBytes = async () =>
    Number(/^hitstream_disk_free_bytes\{folder="data"\} (\d+)/m.exec((await server.call('GET', '/metrics')).text)[1]);

  let server = await start();
  const paths = [];
  for (let i = 0; i < 3; i++) {
    await server.put(`set${i}`, { ...TOKEN_RULE, description: `${i}` });
    await putDataset(server, `data${i}`, [{ text: TOKEN }]);
    const id = await submit(server, { ruleset: `set${i}`, inputs: [{ text: 'clean' }] });
    await resultOf(server, id);
    paths.push([`/v1/datasets/data${i}`, `/v1/jobs/${id}`, `/v1/rulesets/set${i}`]);
  }
  await addTo(server, 'large', randomBytes(6 * MiB));
  const { bavail, bsize } = statfsSync(join(filler, '..'));
  t.ok(Math.abs((await freeBytes()) - bavail * bsize) < MiB, 'a metric shows the free space');

  for (const signal of [undefined, 'SIGKILL', 'SIGTERM']) {
    if (signal) await server.kill(signal);
    fill();
    if (signal) server = await start();
    for (const path of paths.pop()) {
      // Another program takes all that is freed.
      fill();
      t.equal((await server.call('DELETE', path)).status, 204, `${path} after ${signal}`);
      t.equal((await server.call('GET', path)).status, 404);
    }
    fill();
    isProblem(t, await addTo(server, 'more', randomBytes(MiB)), 507, 'disk_error');
  }
  t.equal((await deleteDataset(server, 'large')).status, 204);
  await eventually(async () => (await freeBytes()) > MiB);
  t.equal((await putDataset(server, 'more', [{ text: TOKEN }])).status, 201, 'which makes room');
  rmSync(filler);
});
