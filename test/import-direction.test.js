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
    ['src/dispatch/a.ts', "import '../rules/b.js'; import './c.js'; import 'node:fs';"],
    ['routes/a.ts', "import 'fastify'; import '../src/service/service.js';"],
    ['src/rules/deep/a.ts', "import '../../dispatch/b.js';", /rules may not import dispatch/],
    ['src/worker/a.ts', "export * from '../inputs/b.js';", /not below it/],
    ['src/scan/a.ts', "import '../worker/b.js';", /not worker/],
    ['src/service/store/a.ts', "import '../jobs/b.js';", /store may not import service.jobs/],
    ['src/regex/a.ts', "await import('../service/service.js');", /regex may not import service/],
    ['src/policy/a.ts', "import '../base/errors.js';", /may import nothing/],
    ['src/console/a.ts', "import '../render/b.js';", /may import client/],
    ['src/cpu/a.ts', "import 'webgpu';", /only for gpu/],
    ['src/service/jobs/a.ts', "import 'fastify';", /only for routes/],
    ['src/novel/a.ts', "import '../base/errors.js';", /novel needs a place/],
    ['src/loose.ts', "import './base/errors.js';", /loose.ts needs a place/],
    [
      'src/base/errors.ts',
      "import './limits.js';",
      /circle: src.base.errors.ts > src.base.limits.ts > src.base.errors/,
    ],
    // The way back is an import of types alone.
    ['src/protocol/skip.ts', "import './summary.js';", /Import circle/],
  ]) {
    const faults = faultsOf(file, code);
    if (fault) t.match(faults, [fault], file);
    else t.same(faults, [], file);
  }
});
