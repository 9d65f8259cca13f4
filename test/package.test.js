// The quick half of `npm run check:package`: the real tarball, with its dependencies linked in place of an install.
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { knownToV8 } from '../scripts/run-steps.js';
import { checkCommand, checkService, runIn } from '../scripts/installed-package.js';
import { temporaryFolder } from './support/server.js';

const PROJECT = fileURLToPath(new URL('..', import.meta.url));

await t.test('the packed files and the production dependencies are enough', async (t) => {
  const folder = temporaryFolder(t);
  const installed = join(folder, 'node_modules/hitstream');
  function link(target, name) {
    mkdirSync(dirname(join(folder, 'node_modules', name)), { recursive: true });
    symlinkSync(target, join(folder, 'node_modules', name));
  }
  await runIn(PROJECT, 'npm', ['pack', '--ignore-scripts', '--pack-destination', folder]);
  const [tarball] = readdirSync(folder);
  mkdirSync(installed, { recursive: true });
  await runIn(folder, 'tar', ['-xzf', tarball, '-C', installed, '--strip-components=1']);
  const { dependencies, bin, exports } = JSON.parse(readFileSync(join(installed, 'package.json')));
  for (const name of Object.keys(dependencies)) link(join(PROJECT, 'node_modules', name), name);
  link(join(installed, bin.hitstream), '.bin/hitstream');
  chmodSync(join(installed, bin.hitstream), 0o755);

  await Promise.all([
    t.resolves(checkCommand(folder, 'cpu'), 'scans'),
    t.resolves(checkService(folder, 'cpu'), 'serves'),
  ]);

  const client = exports['./client'];
  for (const file of [client.types, client.node.types, 'dist/openapi/types.d.ts', 'shaders/filter.wgsl'])
    t.ok(existsSync(join(installed, file)), file);

  // Some libraries load only when they are used, so running the package does not show that they are declared.
  const scripts = readdirSync(installed, { recursive: true }).filter((name) => /^dist.(src|routes).*\.js$/.test(name));
  const imported = scripts.flatMap((name) => [
    ...readFileSync(join(installed, name), 'utf8').matchAll(
      /(?:^(?:import|export) .* from |import\()'(?!node:|\.)((?:@[^/]+\/)?[^/']+)/gm,
    ),
  ]);
  const names = new Set(imported.map(([, name]) => name));
  t.ok(names.has('fastify'));
  t.same(
    [...names].filter((name) => !(name in dependencies)),
    [],
  );
});

await t.test('the build passes on only the flags that this Node.js has', async (t) => {
  const flags = ['--single-threaded', '--single-thread', '--stack-size=900', '--gone-from-v8=1'];
  t.strictSame(knownToV8(flags), ['--single-threaded', '--stack-size=900']);
});
