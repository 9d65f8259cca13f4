// `npm test`: gets what the tests need, runs the files named or all of them, and ends with a count.
// Each file is run by plain Node.js. tap's own runner would put its loaders into every worker that a test starts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { buildOracle } from '../test/support/oracle.js';
import { softwareAdapterEnvironment } from './software-adapter.js';

const FILES_AT_ONCE = 2;
/** These start first, so that none of them runs alone at the end. */
const SLOWEST = ['gpu/topologies', 'cases', 'properties', 'conformance', 'queue/budget', 'queue/recovery'];
const TIMEOUT_SECONDS = '400';

/** A driver that the caller has chosen is kept, so the tests can also run on a real GPU. */
function adapterEnvironment() {
  if (process.env.VK_ICD_FILENAMES ?? process.env.VK_DRIVER_FILES) return {};
  try {
    return softwareAdapterEnvironment();
  } catch (error) {
    return { NO_ADAPTER: `no software adapter could be fetched (${error.message.split('\n')[0].slice(0, 120)})` };
  }
}

const env = { TAP_TIMEOUT: TIMEOUT_SECONDS, ...process.env, ...adapterEnvironment(), TAP_COLOR: '0' };
const counts = { pass: 0, fail: 0 };
const skips = [];

async function runFile(file) {
  const startedAt = Date.now();
  const child = spawn(process.execPath, [file], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  const totals = /^# \{ total: .*/m.exec(output)?.[0] ?? '';
  const countOf = (name) => Number(new RegExp(`${name}: (\\d+)`).exec(totals)?.[1] ?? 0);
  const failures = countOf('fail') || Number(status !== 0 || totals === '');
  counts.pass += countOf('pass');
  counts.fail += failures;
  for (const [, name, reason] of output.matchAll(/^\s*ok \d+ - (.*) # SKIP (.*)/gm))
    skips.push(`${file}, ${name}: ${reason}`);
  if (failures > 0) console.log(output.replace(/^\s*ok .*\n/gm, ''));
  console.log(`${failures > 0 ? 'FAIL' : 'pass'} ${file} (${Math.round((Date.now() - startedAt) / 1000)} s)`);
}

buildOracle();
const named = process.argv.slice(2);
const all = readdirSync('test', { recursive: true }).filter((name) => name.endsWith('.test.js'));
const inOrder = new Set([...SLOWEST.map((name) => `${name}.test.js`), ...all.sort()]);
const files = named.length > 0 ? named : [...inOrder].map((name) => `test/${name}`);
const inTurn = pLimit(FILES_AT_ONCE);
await Promise.all(files.map((file) => inTurn(runFile, file)));

for (const skip of skips) console.log(`skipped ${skip}`);
if (env.NO_ADAPTER && env.CI) {
  console.log('The shaders were not run, which is a failure in CI.');
  counts.fail++;
}
console.log(`${counts.pass} passed, ${counts.fail} failed${skips.length > 0 ? `, ${skips.length} skipped` : ''}`);
process.exitCode = counts.fail > 0 || counts.pass === 0 ? 1 : 0;
