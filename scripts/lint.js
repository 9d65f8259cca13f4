// The steps of `npm run lint`. The build checks the types of all but the console.
import { knownToV8, runSteps, tool, TSC } from './run-steps.js';

runSteps([
  [TSC, '-p', 'src/console'],
  [...knownToV8(['--initial-old-space-size=1024']), tool('eslint/bin/eslint.js'), '--max-warnings=0', '.'],
  [tool('prettier/bin/prettier.cjs'), '--check', '.'],
]);
