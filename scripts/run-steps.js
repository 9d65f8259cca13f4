// Runs Node.js programs in turn, for the build and the lint.
import { execFileSync, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** V8's flags come and go, and Node.js refuses to start with one that it lacks. */
export function knownToV8(flags) {
  const listing = execFileSync(process.execPath, ['--v8-options'], { encoding: 'utf8' });
  return flags.filter((flag) => listing.includes(`\n  ${flag.split('=')[0]} `));
}

/** V8's defaults suit a long life on idle cores. Tools and tests take a quarter less CPU time with these. */
export const SHORT_LIVED_FLAGS = knownToV8([
  '--interrupt-budget=500000',
  '--min-semi-space-size=16',
  '--single-threaded-gc',
]);
export const TSC = tool('typescript/bin/tsc');

export function tool(path) {
  return fileURLToPath(new URL(`../node_modules/${path}`, import.meta.url));
}

/** Each step is a script and its arguments. The first that fails ends this process. */
export function runSteps(steps) {
  for (const step of steps) {
    const { status } = spawnSync(process.execPath, [...SHORT_LIVED_FLAGS, ...step], { stdio: 'inherit' });
    if (status !== 0) process.exit(status ?? 1);
  }
}
