// Runs an unpacked image as an engine would with the settings in deploy/: by its own entry point, user and variables,
// as process 1, with a read-only root and no capabilities.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_MS = 120_000;

const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

function run(command, args) {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (seen[name] += chunk));
  return { child, seen, ended: once(child, 'close').then(([status]) => ({ status, ...seen })) };
}

export class Container {
  /** `mounts` gives a folder outside for each path inside. */
  constructor(
    { config, root },
    { args = config.Cmd, env = {}, mounts = {}, user = config.User, cwd = config.WorkingDir },
  ) {
    const [uid, gid] = user.split(':');
    const variables = [...config.Env, ...Object.entries(env).map((pair) => pair.join('='))];
    const rights = ['--reuid', uid, '--regid', gid, '--clear-groups', '--no-new-privs', '--bounding-set=-all'];
    this.enter = ['setpriv', ...rights, 'env', '-i', '-C', cwd, ...variables];
    this.healthCommand = config.Healthcheck.Test.slice(1);
    for (const path of Object.keys(mounts)) mkdirSync(join(root, path), { recursive: true });
    const steps = [
      ['mount', '--bind', '-o', 'ro', root, root],
      ['mount', '-t', 'proc', 'proc', join(root, 'proc')],
      ['mount', '--rbind', '/dev', join(root, 'dev')],
      ...Object.entries(mounts).map(([path, folder]) => ['mount', '--bind', folder, join(root, path)]),
      ['exec', 'chroot', root, ...this.enter, ...config.Entrypoint, ...args],
    ];
    const script = steps.map((step) => step.map(quote).join(' ')).join(' && ');
    Object.assign(this, run('unshare', ['--pid', '--mount', '--kill-child', 'sh', '-c', script]));
  }

  /** Of its process 1, as seen from outside. */
  get pid() {
    return readFileSync(`/proc/${this.child.pid}/task/${this.child.pid}/children`, 'utf8').trim();
  }

  exec(...command) {
    return run('nsenter', ['--target', this.pid, '--pid', '--mount', '--root', ...this.enter, ...command]).ended;
  }

  checkHealth() {
    return this.exec(...this.healthCommand);
  }

  async listening() {
    for (const end = Date.now() + START_MS; !this.seen.stdout.includes('listening at'); await sleep(100)) {
      if (this.child.exitCode !== null || Date.now() > end) throw new Error(`No start: ${this.seen.stderr}`);
    }
    return this;
  }

  signal(name) {
    if (this.child.exitCode === null) process.kill(Number(this.pid), name);
    return this.ended;
  }
}
