// Which cards are used, and how much of each.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import t from 'tap';
import { GiB, MiB } from '../../dist/src/base/limits.js';
import { listCards } from '../../dist/src/dispatch/cards.js';
import { GpuFinder } from '../../dist/src/dispatch/gpus.js';
import { needsAdapter, temporaryFolder } from '../support/server.js';

function setEnv(t, name, value) {
  const before = process.env[name];
  process.env[name] = value;
  t.teardown(() => (process.env[name] = before));
}

await t.test('are listed as their drivers describe them', { skip: process.platform === 'win32' }, async (t) => {
  const root = temporaryFolder(t);
  function write(path, text) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: 0o755 });
  }
  setEnv(t, 'PATH', join(root, 'bin'));
  t.same(await listCards(undefined, root), []);

  write(
    'bin/nvidia-smi',
    '#!/bin/sh\necho "00000000:1B:00.0, 81000, NVIDIA H100"\necho "00000000:43:00.0, [N/A], NVIDIA H100"',
  );
  write('proc/driver/nvidia/gpus/0000:1b:00.0/information', 'Model: \t NVIDIA H100\nDevice Minor: \t 5\n');
  write('sys/class/drm/renderD128/device/uevent', 'DRIVER=amdgpu\nPCI_SLOT_NAME=0000:03:00.0\n');
  write('sys/class/drm/renderD128/device/mem_info_vram_total', `${16 * GiB}\n`);
  write('sys/class/drm/renderD128/device/mem_info_vram_used', `${GiB}\n`);
  write('sys/class/drm/renderD129/device/uevent', 'DRIVER=nvidia\nPCI_SLOT_NAME=0000:1b:00.0\n');
  const cards = await listCards(undefined, root);
  t.same(
    cards.map(({ vendor, model, freeBytes }) => [vendor, model, freeBytes]),
    [
      ['nvidia', 'NVIDIA H100', 81_000 * MiB],
      ['nvidia', 'NVIDIA H100', undefined],
      ['amd', undefined, 15 * GiB],
    ],
  );
  const { HOME } = await cards[0].pin(temporaryFolder(t));
  t.same(JSON.parse(readFileSync(join(HOME, '.nv/nvidia-application-profiles-rc'), 'utf8')), {
    rules: [{ pattern: [], profile: ['EGLVisibleDGPUDevices', 32] }],
  });
  t.same(await cards[2].pin(), { DRI_PRIME: 'pci-0000_03_00_0!' });
});

await t.test('a slow nvidia-smi ends with the search', { skip: process.platform === 'win32' }, async (t) => {
  const bin = temporaryFolder(t);
  writeFileSync(join(bin, 'nvidia-smi'), '#!/bin/sh\nsleep 5\necho "0000:1B:00.0, 1, late"', { mode: 0o755 });
  setEnv(t, 'PATH', bin + delimiter + process.env.PATH);
  let cards;
  const finder = new GpuFinder({ spoolFds: [], listCards: (signal) => (cards = listCards(signal)) });
  await Promise.all([t.rejects(finder.best([]), /stopping/), finder.close()]);
  t.notOk((await cards).some(({ model }) => model === 'late'));
});

const driver = process.env.VK_ICD_FILENAMES;

await t.test(
  'two identical adapters',
  { skip: needsAdapter.skip || (!driver && 'needs a software adapter') },
  async (t) => {
    const folder = temporaryFolder(t);
    const described = JSON.parse(readFileSync(driver, 'utf8'));
    const library = resolve(dirname(driver), described.ICD.library_path);
    // The loader takes one library only once.
    const drivers = ['first', 'second'].map((name) => {
      copyFileSync(library, join(folder, `${name}.so`));
      const ICD = { ...described.ICD, library_path: join(folder, `${name}.so`) };
      writeFileSync(join(folder, `${name}.json`), JSON.stringify({ ...described, ICD }));
      return join(folder, `${name}.json`);
    });
    setEnv(t, 'VK_ICD_FILENAMES', drivers.join(delimiter));

    async function find(t, cardsOf) {
      const warnings = [];
      const search = { takesSoftware: true, spoolDir: tmpdir(), spoolFds: [], openExchange: async () => [] };
      const finder = new GpuFinder(
        { ...search, listCards: async () => cardsOf },
        { warn: (facts) => warnings.push(facts) },
      );
      t.teardown(() => finder.close());
      return { gpus: await finder.all(), warnings };
    }

    const alone = await find(t, []);
    t.match(alone, { gpus: [{ budget: 2 * GiB, info: { twins: 1 } }], warnings: [{ cards: 2, used: 1 }] });
    const { vendor } = alone.gpus[0].info;

    await t.test('get an owner each, with a budget that follows its card', async (t) => {
      const cards = drivers.map((path, i) => ({
        vendor,
        freeBytes: (4 + 4 * i) * GiB,
        pin: async () => ({ VK_ICD_FILENAMES: path }),
      }));
      const { gpus, warnings } = await find(t, [...cards, { vendor: 'other', pin: () => t.fail('another make') }]);
      t.same([gpus.map(({ budget }) => budget), warnings], [[3 * GiB, 6 * GiB], []]);
      const loaded = ({ owner }) => /\b(first|second)\.so/.exec(readFileSync(`/proc/${owner.pid}/maps`, 'utf8'))[1];
      t.same(gpus.map(loaded), ['first', 'second']);
    });

    await t.test('are used as one where the driver takes no notice', async (t) => {
      const card = { vendor, pin: async () => ({}) };
      const { gpus, warnings } = await find(t, [card, card]);
      t.same([gpus.length, warnings.length], [1, 1]);
    });
  },
);
