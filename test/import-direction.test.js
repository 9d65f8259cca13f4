// The lint rule that keeps imports pointing one way, with the project's own layers.
import { Linter } from 'eslint';
import t from 'tap';
import { importDirection, IMPORTS } from '../scripts/import-direction.js';

const config = {
  files: ['**/*.ts'],
  plugins: { own: { rules: { importDirection } } },
  rules: { 'own/importDirection': ['error', IMPORTS] },
};
const faultsOf = (file, code) => new Linter().verify(code, config, file).map(({ message }) => message);

await t.test('imports', async (t) => {
  for (const [file, code, fault] of [
    ['src/queue/a.ts', "import '../rules/b.js'; import './c.js'; import 'node:fs';"],
    ['routes/a.ts', "import 'fastify'; import '../src/service.js';"],
    ['src/rules/deep/a.ts', "import '../../queue/b.js';", /rules may not import queue/],
    ['src/rules/a.ts', "export * from '../inputs/b.js';", /not below it/],
    ['src/regex/a.ts', "await import('../service.js');", /regex may not import service/],
    ['src/policy/a.ts', "import '../errors.js';", /may import nothing/],
    ['src/console/a.ts', "import '../hits/b.js';", /may import client/],
    ['src/cpu/a.ts', "import 'webgpu';", /only for gpu/],
    ['src/jobs/a.ts', "import 'fastify';", /only for routes and app/],
    ['src/novel/a.ts', "import '../errors.js';", /novel needs a place/],
  ]) {
    const faults = faultsOf(file, code);
    if (fault) t.match(faults, [fault], file);
    else t.same(faults, [], file);
  }
});
