// The examples of the README and the guides, as a reader would paste them, against the service that `npm start` starts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { MAIN } from '../support/cli.js';
import { examplesIn, readPage, runExamples, shortenedLike, valuesIn } from '../support/examples.js';
import { temporaryFolder } from '../support/server.js';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
/** It would replace the packages under the running tests. `.ci/run` begins with it. */
const INSTALL = 'npm ci && ';

const inherited = Object.entries(process.env).filter(([name]) => !/^HITSTREAM_|_proxy$|_COLOR$/i.test(name));
const folder = realpathSync(temporaryFolder(t));
// As `npm link` does.
const bin = temporaryFolder(t);
symlinkSync(MAIN, join(bin, 'hitstream'));
writeFileSync(join(bin, 'gitconfig'), '[user]\nname = test\nemail = test@example.com\n');
const env = {
  ...Object.fromEntries(inherited),
  XDG_CACHE_HOME: temporaryFolder(t),
  PATH: `${bin}:${process.env.PATH}`,
  GIT_CONFIG_GLOBAL: join(bin, 'gitconfig'),
};
const readme = examplesIn(readPage('README.md'));
const [run, test] = readme.filter(({ code }) => code.startsWith(INSTALL)).map(({ code }) => code.slice(INSTALL.length));

async function startService(command) {
  const settings = { HITSTREAM_PORT: '0', HITSTREAM_ROOT: folder, HITSTREAM_DATA_DIR: temporaryFolder(t) };
  // In a group of its own, so that one signal ends npm and the service.
  const options = { cwd: PROJECT, env: { ...env, ...settings }, detached: true, stdio: ['ignore', 'pipe', 'inherit'] };
  const child = spawn('bash', ['-c', command], options);
  const closed = once(child, 'close');
  t.teardown(() => process.kill(-child.pid, 'SIGTERM') && closed);
  return new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => {
      const url = /listening at (http:[^"]+)/.exec(line)?.[1];
      if (url) resolve(url);
    });
    void closed.then(() => reject(new Error('the service did not start')));
  });
}

async function check(t, examples, cwd) {
  const outputs = await runExamples(examples, url, { cwd, env });
  t.ok(examples.some(({ shown }) => shown));
  examples.forEach(({ code, shown }, i) => {
    // The others only had to succeed.
    if (shown === undefined) return;
    const actual = typeof shown === 'string' ? outputs[i] : shortenedLike(shown, valuesIn(outputs[i]));
    t.strictSame(actual, shown, code.split('\n')[0]);
  });
}

const url = await startService(run);

await t.test('README', async (t) => {
  t.match(readPage('.ci/run'), new RegExp(`^[^#]*\\b${test.trim()}\\b`, 'm'), 'CI runs its test command');
  await check(
    t,
    readme.filter(({ code }) => !code.startsWith(INSTALL)),
    PROJECT,
  );
});

for (const page of ['guides/secrets-in-ci', 'guides/personal-data', 'guides/hunting', 'scans'])
  await t.test(page, (t) => check(t, examplesIn(readPage(`docs/${page}.md`)), temporaryFolder(t)));

await t.test('docs/redaction.md', (t) => {
  // The log shipper's pipeline has no end.
  const page = readPage('docs/redaction.md').replace(/^```bash\n.*?^```$/ms, '');
  return check(t, examplesIn(page), folder);
});
