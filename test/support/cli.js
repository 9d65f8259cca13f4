// Runs the real command in real folders and repositories.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { temporaryFolder, TOKEN_RULE } from './server.js';

export const MAIN = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));
export const RULES_JSON = JSON.stringify({ rules: [TOKEN_RULE] });
/** Assembled here, so that this file is no finding itself. */
export const GITHUB_TOKEN = ['ghp', 'Zx8Qw3Lk9Vb2Nm5Rt7Yp1Hs4Df6Gj0CaEuIo'].join('_');

export const placesOf = ({ hits }) => hits.map(({ input, line }) => `${input}:${line}`);

/** A folder with these files, and a home of its own beside it. */
export function workspace(t, files = {}) {
  const home = realpathSync(temporaryFolder(t));
  const folder = join(home, 'work');
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(HITSTREAM_|GIT_|GITLEAKS_|NODE_EXTRA_CA|XDG_|\w+_COLOR$)/.test(name),
  );
  const baseEnv = { ...Object.fromEntries(inherited), HOME: home, GIT_CONFIG_NOSYSTEM: '1' };

  function write(more) {
    for (const [name, content] of Object.entries(more)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), content);
    }
  }

  function launch(args, { cwd = '.', env, program = [process.execPath, ...process.execArgv, MAIN] } = {}) {
    const child = spawn(program[0], [...program.slice(1), ...args], {
      cwd: join(folder, cwd),
      env: { ...baseEnv, ...env },
    });
    child.stdin.on('error', () => {});
    t.teardown(() => child.kill('SIGKILL'));
    return { child, status: once(child, 'close').then(([code, signal]) => code ?? signal), stderr: text(child.stderr) };
  }

  async function run(args, { input, ...options } = {}) {
    const { child, status, stderr } = launch(args, options);
    child.stdin.end(input);
    return { stdout: await text(child.stdout), stderr: await stderr, status: await status };
  }

  /** With the JSON report's `hits` and `summary`. */
  async function scan(args, options) {
    const result = await run(['scan', '--format', 'json', ...args], options);
    if (result.stdout === '') throw new Error(`No report, and status ${result.status}: ${result.stderr}`);
    return { ...result, ...JSON.parse(result.stdout) };
  }

  function git(...args) {
    const who = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
    return execFileSync('git', [...who, ...args], {
      cwd: folder,
      env: baseEnv,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  }

  function commit(more) {
    write(more);
    git('add', '--all');
    git('commit', '--allow-empty', '--message', 'change');
    return git('rev-parse', 'HEAD');
  }

  mkdirSync(folder);
  write(files);
  return { folder, home, write, launch, run, scan, git, commit };
}
