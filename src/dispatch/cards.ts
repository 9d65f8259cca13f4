/** What the drivers know and WebGPU does not: each card's free memory, and how to show a process only that card. */
import { execFile } from 'node:child_process';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { MiB } from '../base/limits.js';

export interface Card {
  /** As WebGPU names it. */
  readonly vendor: string;
  /** Only NVIDIA's driver tells it. */
  readonly model?: string;
  readonly freeBytes: number | undefined;
  /** The environment that hides all other cards. It may keep files in `folder`. */
  pin(folder: string): Promise<Record<string, string>>;
}

const QUERY = ['--query-gpu=pci.bus_id,memory.free,name', '--format=csv,noheader,nounits'];
const QUERY_TIMEOUT_MS = 10_000;

const MESA_VENDORS: Record<string, string> = { amdgpu: 'amd', i915: 'intel', xe: 'intel', nouveau: 'nvidia' };

/** None where the drivers do not say. `root` is where /proc and /sys are. */
export async function listCards(signal?: AbortSignal, root = '/'): Promise<Card[]> {
  const lists = await Promise.allSettled([nvidiaCards(root, signal), mesaCards(root)]);
  return lists.flatMap((list) => (list.status === 'fulfilled' ? list.value : []));
}

async function nvidiaCards(root: string, signal: AbortSignal | undefined): Promise<Card[]> {
  // Windows looks for a program in the working folder first, which may be the one that is scanned.
  const options = { timeout: QUERY_TIMEOUT_MS, signal, cwd: dirname(process.execPath) };
  const { stdout } = await promisify(execFile)('nvidia-smi', QUERY, options);
  return [...stdout.matchAll(/^\w*(\w{4}:\S+), (\d*).*?, (.*?)\r?$/gm)].map(([, bus, freeMib, model]) => ({
    vendor: 'nvidia',
    model: model!,
    freeBytes: freeMib ? Number(freeMib) * MiB : undefined,
    async pin(folder) {
      const about = await readFile(join(root, 'proc/driver/nvidia/gpus', bus!.toLowerCase(), 'information'), 'utf8');
      // The key is a mask with a bit for each /dev/nvidiaN. Profiles in the home folder come before the system's.
      const mask = 2 ** Number(/Device Minor:\s*(\d+)/.exec(about)![1]);
      const rules = [{ pattern: [], profile: ['EGLVisibleDGPUDevices', mask] }];
      await mkdir(join(folder, '.nv'), { recursive: true });
      await writeFile(join(folder, '.nv/nvidia-application-profiles-rc'), JSON.stringify({ rules }));
      return { HOME: folder };
    },
  }));
}

async function mesaCards(root: string): Promise<Card[]> {
  const drm = join(root, 'sys/class/drm');
  const cards: Card[] = [];
  for (const node of (await readdir(drm)).filter((name) => name.startsWith('renderD'))) {
    const read = (name: string): Promise<string> => readFile(join(drm, node, 'device', name), 'utf8').catch(() => '');
    const [about, total, used] = await Promise.all(['uevent', 'mem_info_vram_total', 'mem_info_vram_used'].map(read));
    const vendor = MESA_VENDORS[/^DRIVER=(.*)$/m.exec(about!)?.[1] ?? ''];
    const bus = /^PCI_SLOT_NAME=(.*)$/m.exec(about!)?.[1];
    if (!vendor || !bus) continue;
    cards.push({
      vendor,
      freeBytes: total ? Number(total) - Number(used) : undefined,
      pin: async () => ({ DRI_PRIME: `pci-${bus.replace(/[:.]/g, '_')}!` }),
    });
  }
  return cards;
}
