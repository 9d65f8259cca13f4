// Services that a test stops and starts again on one data folder, and calls to the job routes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { clientFor, NDJSON, startServer } from './server.js';

const MAIN = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));

/** The real command. `fileBlocks` limits the size of its files, in the blocks of `ulimit -f`. `through` is a command that runs it. */
export async function spawnService(t, flags, { fileBlocks = 'unlimited', env, through = [] } = {}) {
  const usual = ['--port', '0', '--backend', 'cpu', '--workers', '1', '--no-data-dir'];
  const command = [...through, process.execPath, ...process.execArgv, MAIN, 'serve', ...usual, ...flags];
  const child = spawn('sh', ['-c', `ulimit -f ${fileBlocks} && exec "$@"`, 'sh', ...command], {
    env: { ...process.env, ...env },
  });
  const exited = once(child, 'close').then(([code, signal]) => code ?? signal);
  const kill = (signal) => (child.kill(signal), exited);
  t.teardown(() => kill('SIGKILL'));
  const logs = [];
  child.stderr.on('data', (chunk) => logs.push(String(chunk)));
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => {
      logs.push(line);
      const [, address] = /listening at (https?:[^"]+)/.exec(line) ?? [];
      if (address) resolve(address);
    });
    exited.then((status) => reject(new Error(`exit status ${status}: ${logs.join('\n')}`)));
  });
  return { ...clientFor(url), kill, logs };
}

/** A service in this process that can be stopped before the test ends. */
export async function startStoppable(t, settings) {
  const cleanups = [];
  const stop = async () => {
    for (const cleanup of cleanups.splice(0)) await cleanup();
  };
  t.teardown(stop);
  return { ...(await startServer({ teardown: (cleanup) => cleanups.unshift(cleanup) }, settings)), stop };
}

/** Holds each job before the first piece that `isHere` picks, until `release`. */
export function holdJobs({ service }, isHere = () => true) {
  const scan = service.scan.bind(service);
  const held = [];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  service.scan = (request, signal) => {
    const { checkpoints } = request;
    let [reached, hasWaited] = [undefined, false];
    const isDue = (input, start) => {
      if (!hasWaited && reached === undefined && isHere(input, start)) reached = input.name;
      return checkpoints.isDue(input, start) || (reached !== undefined && !hasWaited);
    };
    const save = async (position) => {
      if (reached !== undefined && !hasWaited) {
        hasWaited = true;
        held.push(reached);
        await Promise.race([released, once(signal, 'abort')]);
      }
      await checkpoints.save(position);
    };
    return scan(checkpoints ? { ...request, checkpoints: { ...checkpoints, isDue, save } } : request, signal);
  };
  return { held, release };
}

export async function submit(server, request) {
  const { status, body } = await server.call('POST', '/v1/jobs', request);
  if (status !== 202) throw new Error(`The job was refused: ${body.detail}`);
  return body.id;
}

export const jobOf = async (server, id) => (await server.call('GET', `/v1/jobs/${id}`)).body;
export const resultOf = (server, id) => server.call('GET', `/v1/jobs/${id}/hits`);
export const eventsOf = (server, id, after = 0) =>
  server.call('GET', `/v1/jobs/${id}/hits?after=${after}`, undefined, NDJSON);

/** Without the telemetry, which differs from run to run. */
export const outcomeOf = ({ hits, summary }) => ({ hits, summary: { ...summary, telemetry: undefined } });

export const pathsUnder = (folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
