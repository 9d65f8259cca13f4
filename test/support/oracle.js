// The RE2 oracle from the shared data, built once into .cache/ by scripts/test.js.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SHARED } from './shared-data.js';

export const ORACLE = fileURLToPath(new URL('../../.cache/re2-oracle', import.meta.url));

export const needsOracle = { skip: !existsSync(ORACLE) && 'the RE2 oracle needs ../shared, g++ and libre2-dev' };

/** Leaves it unbuilt where its source or RE2 is missing. */
export function buildOracle() {
  if (existsSync(ORACLE)) return;
  mkdirSync(dirname(ORACLE), { recursive: true });
  const source = join(SHARED, 'tools/re2-oracle.cc');
  try {
    execFileSync('g++', ['-O2', '-std=c++17', '-o', ORACLE, source, '-lre2', '-pthread'], { stdio: 'ignore' });
  } catch {
    // The tests that need it say so.
  }
}
