// The steps of `npm run lint`. The build checks the types of all but the console.
import { knownToV8, runSteps, tool, TSC } from './run-steps.js';

/** It keeps every file's syntax tree, so collecting early frees little. */
const ESLINT_FLAGS = knownToV8([
  '--min-semi-space-size=128',
  '--max-semi-space-size=128',
  '--initial-old-space-size=3072',
]);

runSteps([
  [TSC, '-p', 'src/console'],
  [...ESLINT_FLAGS, tool('eslint/bin/eslint.js'), '--max-warnings=0', '.'],
  [tool('prettier/bin/prettier.cjs'), '--check', '.'],
]);
