// Fetches SwiftShader, a Vulkan driver that needs no GPU, from Debian's chromium-common into .cache/. Needs no root.
// Run by itself, it prints the variables that select the driver: env $(node scripts/software-adapter.js) npm start
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CACHE = fileURLToPath(new URL('../.cache', import.meta.url));
const DRIVER = join(CACHE, 'swiftshader');
const MANIFEST = 'vk_swiftshader_icd.json';
const FILES = ['libvulkan.so.1', 'libvk_swiftshader.so', MANIFEST];

function download() {
  mkdirSync(CACHE, { recursive: true });
  const scratch = mkdtempSync(join(CACHE, 'download-'));
  const run = (command, ...args) => execFileSync(command, args, { cwd: scratch, stdio: 'pipe', timeout: 240_000 });
  try {
    // Package lists of its own, since the system's may be missing or stale and only root can update them.
    for (const folder of ['lists/partial', 'driver']) mkdirSync(join(scratch, folder), { recursive: true });
    const options = ['-qq', `-oDir::State::Lists=${scratch}/lists`, `-oDir::Cache=${scratch}`, '-oAcquire::Retries=3'];
    run('apt-get', ...options, 'update');
    run('apt-get', ...options, 'download', 'chromium-common');
    const archive = readdirSync(scratch).find((name) => name.endsWith('.deb'));
    run('dpkg', '-x', archive, 'unpacked');
    for (const file of FILES)
      renameSync(join(scratch, 'unpacked/usr/lib/chromium', file), join(scratch, 'driver', file));
    renameSync(join(scratch, 'driver'), DRIVER);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The variables that make WebGPU use the software adapter. Throws if it cannot be fetched. */
export function softwareAdapterEnvironment() {
  if (!existsSync(DRIVER)) download();
  return {
    VK_ICD_FILENAMES: join(DRIVER, MANIFEST),
    LD_LIBRARY_PATH: [DRIVER, process.env.LD_LIBRARY_PATH].filter(Boolean).join(':'),
    XDG_RUNTIME_DIR: process.env.XDG_RUNTIME_DIR ?? CACHE,
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [name, value] of Object.entries(softwareAdapterEnvironment())) console.log(`${name}=${value}`);
}
