// `npm run lint`, after the build has checked the types of all but the console.
import { runSteps, tool, TSC } from './run-steps.js';

runSteps([
  [TSC, '-p', 'src/console'],
  [tool('eslint/bin/eslint.js'), '--max-warnings=0', '.'],
  [tool('prettier/bin/prettier.cjs'), '--check', '.'],
]);
