// `npm run build`. npm also builds for `npm ci`, `npm pack` and the first `npx hitstream`, so nothing is done twice.
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runSteps, TSC } from './run-steps.js';

const SOURCES = ['src', 'routes', 'bench', 'openapi', 'scripts', 'package.json', 'package-lock.json', 'tsconfig.json'];
const STAMP = 'dist/built-from';
/** Changes whenever `tsc` is run by itself on other sources. */
const COMPILER_STATE = 'dist/tsconfig.tsbuildinfo';
const STEPS = [
  [TSC],
  [TSC, '-p', 'src/client/tsconfig.types.json'],
  ['dist/src/compiler/precompile.js'],
  ['scripts/build-bundles.js'],
  ['scripts/build-console.js'],
];

function filesIn(path) {
  if (!existsSync(path)) return [];
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => filesIn(join(path, name))) : [path];
}

function digestOf(paths) {
  const sum = createHash('sha256');
  for (const file of paths.flatMap(filesIn)) sum.update(`\0${file}\0`).update(readFileSync(file));
  return sum.digest('hex');
}

const sources = digestOf(SOURCES);
const stamp = () => `${sources} ${digestOf([COMPILER_STATE])}\n`;
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== stamp()) {
  rmSync(STAMP, { force: true });
  runSteps(STEPS);
  // npm does this only when it first links the command.
  chmodSync('dist/src/cli/main.js', 0o755);
  writeFileSync(STAMP, stamp());
}
