// `npm test`: gets what the tests need, runs the files named or all of them, and ends with a count.
// The files of a group share a process of plain Node.js. tap's own runner would put its loaders into every worker that a test starts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { constants, getPriority, setPriority } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { buildOracle } from '../test/support/oracle.js';
import { knownToV8, SHORT_LIVED_FLAGS } from './run-steps.js';
import { softwareAdapterEnvironment } from './software-adapter.js';

/** The three slow groups run throughout and end together, so that both cores of a small machine stay busy. */
const PROCESSES = 4;
/** Each takes seconds to load and warm up. Parts that start many programs come first: a small process forks faster. */
const GROUPS = [
  ['properties', 'cpu', 'rules', 'regex', 'compiler', 'filter', 'worker', 'conformance', 'scan', 'render', 'cases'],
  ['docs', 'inputs', 'deploy', 'access', 'client', 'routes', 'secrecy', 'import-direction', 'console'],
  ['jobs', 'cluster', 'store', 'upgrade', 'datasets', 'redact'],
  ['cli', 'package', 'load', 'leaks'],
  ['gpu', 'dispatch', 'policy'],
];
const TIMEOUT_SECONDS = '900';
/** Hundreds of workers end before much inlining, a large young heap or shrinking the old one would pay. A later flag wins. */
const V8_FLAGS = [
  ...SHORT_LIVED_FLAGS,
  ...knownToV8([
    '--max-inlined-bytecode-size=120',
    '--max-inlined-bytecode-size-cumulative=120',
    '--min-semi-space-size=4',
    '--initial-old-space-size=64',
    '--no-flush-bytecode',
    '--no-memory-reducer',
  ]),
];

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
// Tests reach only loopback, and every new process would spend a tenth of a second on these.
delete env.NODE_EXTRA_CA_CERTS;
const counts = { pass: 0, fail: 0 };
const skips = [];

async function runGroup([group, files]) {
  const startedAt = Date.now();
  const args = [...V8_FLAGS, 'test/support/in-turn.js', ...files];
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  const totals = /^# \{ total: .*/m.exec(output)?.[0] ?? '';
  const countOf = (name) => Number(new RegExp(`${name}: (\\d+)`).exec(totals)?.[1] ?? 0);
  const failures = countOf('fail') || Number(status !== 0 || totals === '');
  counts.pass += countOf('pass');
  counts.fail += failures;
  for (const [, name, reason] of output.matchAll(/^\s*ok \d+ - (.*) # SKIP (.*)/gm))
    skips.push(`${group}, ${name}: ${reason}`);
  if (failures > 0) console.log(output.replace(/^\s*ok .*\n/gm, ''));
  console.log(`${failures > 0 ? 'FAIL' : 'pass'} ${group} (${Math.round((Date.now() - startedAt) / 1000)} s)`);
}

/** A part is a folder, or a file outside them. One that no group names runs by itself. */
function allGroups() {
  const parts = new Map();
  for (const name of readdirSync('test', { recursive: true }).sort()) {
    if (!name.endsWith('.test.js')) continue;
    const part = dirname(name) === '.' ? name.replace('.test.js', '') : dirname(name);
    parts.set(part, [...(parts.get(part) ?? []), join('test', name)]);
  }
  const others = [...parts.keys()].filter((part) => !GROUPS.flat().includes(part)).map((part) => [part]);
  return [...GROUPS, ...others].map((group) => [group.join(', '), group.flatMap((part) => parts.get(part))]);
}

// GPU workers take this priority, and would starve beside other tests that kept a higher one.
setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
buildOracle();
const named = process.argv.slice(2).map((file) => [file, [file]]);
const inTurn = pLimit(PROCESSES);
await Promise.all((named.length > 0 ? named : allGroups()).map((group) => inTurn(runGroup, group)));

for (const skip of skips) console.log(`skipped ${skip}`);
if (env.NO_ADAPTER && env.CI) {
  console.log('The shaders were not run, which is a failure in CI.');
  counts.fail++;
}
console.log(`${counts.pass} passed, ${counts.fail} failed${skips.length > 0 ? `, ${skips.length} skipped` : ''}`);
process.exitCode = counts.fail > 0 || counts.pass === 0 ? 1 : 0;
