// `npm test`: gets what the tests need, runs tap with any arguments given, and ends with a count.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { buildOracle } from '../test/support/oracle.js';
import { softwareAdapterEnvironment } from './software-adapter.js';

/** A driver that the caller has chosen is kept, so the tests can also run on a real GPU. */
function adapterEnvironment() {
  if (process.env.VK_ICD_FILENAMES ?? process.env.VK_DRIVER_FILES) return {};
  try {
    return softwareAdapterEnvironment();
  } catch (error) {
    return { NO_ADAPTER: `no software adapter could be fetched (${error.message.split('\n')[0].slice(0, 120)})` };
  }
}

const env = { ...process.env, ...adapterEnvironment() };
buildOracle();

const tap = spawn('npx', ['tap', ...process.argv.slice(2)], { env, stdio: ['ignore', 'pipe', 'inherit'] });
const closed = once(tap, 'close');
const counts = { pass: 0, fail: 0 };
const skips = [];
let failureIndent;
for await (const line of createInterface(tap.stdout)) {
  const indent = line.search(/\S/);
  if (/^\s*not ok/.test(line)) failureIndent = indent;
  else if (indent >= 0 && indent <= failureIndent) failureIndent = undefined;
  if (/^\s*ok .* # SKIP/.test(line)) skips.push(line.replace(/^\s*ok \d+ - /, '').replace(' # SKIP', ':'));
  if (/^# \{ total/.test(line))
    for (const [, name, count] of line.matchAll(/(\w+): (\d+)/g)) counts[name] = Number(count);
  // Only each file's verdict and the details of failures are shown.
  if (failureIndent !== undefined || /^(ok|Bail out)/.test(line)) console.log(line);
}
const [status] = await closed;

for (const skip of new Set(skips)) console.log(`skipped ${skip}`);
if (env.NO_ADAPTER && env.CI) {
  console.log('The shaders were not run, which is a failure in CI.');
  counts.fail++;
}
if (status !== 0 || counts.pass === 0) counts.fail ||= 1;
console.log(`${counts.pass} passed, ${counts.fail} failed${skips.length > 0 ? `, ${skips.length} skipped` : ''}`);
process.exitCode = counts.fail > 0 ? 1 : 0;
