// `npm run check:package`: installs the package outside the checkout, as a user would, and uses it.
// The tarball holds the working tree and the git URL the last commit. Name `tarball` or `git` to check only one.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { checkCommand, checkService, runIn } from './installed-package.js';
import { softwareAdapterEnvironment } from './software-adapter.js';

const PROJECT = fileURLToPath(new URL('..', import.meta.url));

const SOURCES = {
  async tarball(folder) {
    const { stdout } = await runIn(PROJECT, 'npm', ['pack', '--pack-destination', folder]);
    return join(folder, stdout.trim().split('\n').at(-1));
  },
  async git() {
    const { stdout } = await runIn(PROJECT, 'git', ['rev-parse', '--path-format=absolute', '--git-common-dir', 'HEAD']);
    const [repository, commit] = stdout.trim().split('\n');
    return `git+${pathToFileURL(repository).href}#${commit}`;
  },
};

/** The expected errors show that the types are not `any`. */
const TYPED_CONSUMER = `
import { ApiError, Client, type Hit, type ScanRequest } from 'hitstream/client';
const client = new Client({ baseUrl: 'http://127.0.0.1:8080' });
const request: ScanRequest = { ruleset: 'pii', inputs: [{ text: '' }], options: { decode: [] } };
export const hits: Hit[] = (await client.scanUpload('pii', { files: [new File([''], 'a')] })).hits;
for await (const event of client.scanEvents(request)) {
  if (event.type === 'hit') hits.push(event);
  // @ts-expect-error
  if (event.type === 'summary') hits.push(event);
}
// @ts-expect-error
await client.scan({ ...request, options: { priority: 'urgent' } });
export const offsetsIn = (error: ApiError): number[] => error.errors.map(({ offset }) => offset);
`;

const RESOLUTIONS = {
  NodeNext: { module: 'NodeNext', lib: ['ES2022'], types: ['node'], typeRoots: [join(PROJECT, 'node_modules/@types')] },
  bundler: { module: 'ESNext', moduleResolution: 'bundler', lib: ['ES2022', 'DOM'], types: [] },
};

async function checkTypes(folder, options) {
  const compilerOptions = { strict: true, noEmit: true, skipDefaultLibCheck: true, target: 'ES2022', ...options };
  writeFileSync(join(folder, 'typed.mts'), TYPED_CONSUMER);
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['typed.mts'] }));
  await runIn(folder, process.execPath, [join(PROJECT, 'node_modules/typescript/bin/tsc')]);
}

/** It fails if the client needs anything of Node's. */
function checkBundle(folder) {
  const args = ['typed.mts', '--bundle', '--platform=browser', '--format=esm', '--outfile=bundle.js'];
  return runIn(folder, join(PROJECT, 'node_modules/.bin/esbuild'), args);
}

async function step(name, work) {
  try {
    await work();
    console.log(`pass ${name}`);
    return true;
  } catch (error) {
    console.log(`FAIL ${name}\n${error.message}\n${error.stdout ?? ''}`);
    process.exitCode = 1;
    return false;
  }
}

async function check(source, folder) {
  writeFileSync(join(folder, 'package.json'), '{"private": true}');
  const install = async () =>
    runIn(folder, 'npm', ['install', '--no-audit', '--no-fund', await SOURCES[source](folder)]);
  if (!(await step(`${source}: installs`, install))) return;
  for (const backend of ['cpu', 'gpu']) {
    const env = backend === 'gpu' ? softwareAdapterEnvironment() : {};
    await step(`${source}: scans on the ${backend}`, () => checkCommand(folder, backend, env));
    await step(`${source}: serves on the ${backend}`, () => checkService(folder, backend, env));
  }
  for (const [name, options] of Object.entries(RESOLUTIONS))
    await step(`${source}: has types under ${name} resolution`, () => checkTypes(folder, options));
  await step(`${source}: the client bundles for a browser`, () => checkBundle(folder));
}

const named = process.argv.slice(2);
if (!named.every((name) => Object.hasOwn(SOURCES, name))) throw new Error('Name tarball, git or neither');
for (const source of named.length > 0 ? named : Object.keys(SOURCES)) {
  const folder = mkdtempSync(join(tmpdir(), 'hitstream-package-'));
  await check(source, folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}
