// Fetches a Vulkan driver that needs no GPU into .cache/. Needs no root.
// Run by itself, it prints the variables that select the driver: env $(node scripts/software-adapter.js) npm start
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CACHE = fileURLToPath(new URL('../.cache', import.meta.url));
const SWIFTSHADER_MANIFEST = 'vk_swiftshader_icd.json';

/** The fastest first. SOFTWARE_ADAPTER names one. */
const DRIVERS = [
  { name: 'lavapipe', manifest: 'icd.json', libraries: 'lib', fetch: fetchLavapipe },
  { name: 'swiftshader', manifest: SWIFTSHADER_MANIFEST, libraries: '.', fetch: fetchSwiftShader },
];

/** From conda-forge, where micromamba is installed. It writes paths into the files, so they cannot be moved later. */
function fetchLavapipe(folder, run) {
  run('micromamba', 'create', '-y', '-p', folder, '-c', 'conda-forge', 'mesa-lavapipe', 'libvulkan-loader');
  const manifests = join(folder, 'share/vulkan/icd.d');
  renameSync(join(manifests, readdirSync(manifests)[0]), join(folder, 'icd.json'));
}

/** From Debian's chromium-common, with package lists of its own: only root can update the system's. */
function fetchSwiftShader(folder, run, scratch) {
  for (const name of ['lists/partial', 'driver']) mkdirSync(join(scratch, name), { recursive: true });
  const options = ['-qq', `-oDir::State::Lists=${scratch}/lists`, `-oDir::Cache=${scratch}`, '-oAcquire::Retries=3'];
  run('apt-get', ...options, 'update');
  run('apt-get', ...options, 'download', 'chromium-common');
  const archive = readdirSync(scratch).find((name) => name.endsWith('.deb'));
  run('dpkg', '-x', archive, 'unpacked');
  for (const file of ['libvulkan.so.1', 'libvk_swiftshader.so', SWIFTSHADER_MANIFEST])
    renameSync(join(scratch, 'unpacked/usr/lib/chromium', file), join(scratch, 'driver', file));
  renameSync(join(scratch, 'driver'), folder);
}

/** The manifest comes last, so a folder without one is a fetch that was cut short. */
function ensure({ name, manifest, fetch }) {
  const folder = join(CACHE, name);
  if (existsSync(join(folder, manifest))) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(CACHE, { recursive: true });
  const scratch = mkdtempSync(join(CACHE, 'download-'));
  const run = (command, ...args) => execFileSync(command, args, { cwd: scratch, stdio: 'pipe', timeout: 240_000 });
  try {
    fetch(folder, run, scratch);
    return folder;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The variables that make WebGPU use a software adapter. Throws if none can be fetched. */
export function softwareAdapterEnvironment() {
  const wanted = process.env.SOFTWARE_ADAPTER;
  let failure = new Error(`SOFTWARE_ADAPTER must be ${DRIVERS.map(({ name }) => name).join(' or ')}`);
  for (const driver of DRIVERS.filter(({ name }) => !wanted || name === wanted)) {
    try {
      const folder = ensure(driver);
      return {
        VK_ICD_FILENAMES: join(folder, driver.manifest),
        LD_LIBRARY_PATH: [join(folder, driver.libraries), process.env.LD_LIBRARY_PATH].filter(Boolean).join(':'),
        XDG_RUNTIME_DIR: process.env.XDG_RUNTIME_DIR ?? CACHE,
        MESA_SHADER_CACHE_DIR: process.env.MESA_SHADER_CACHE_DIR ?? join(CACHE, 'compiled-shaders'),
      };
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [name, value] of Object.entries(softwareAdapterEnvironment())) console.log(`${name}=${value}`);
}
