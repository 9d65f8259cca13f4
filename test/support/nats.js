// A real nats-server on loopback, and a look at what a cluster keeps in it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';

// Debian puts it in a folder that is not on every user's PATH.
const PROGRAM = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/usr/local/sbin']
  .map((folder) => join(folder, 'nats-server'))
  .find((path) => existsSync(path));

export const needsNats = { skip: !PROGRAM && 'nats-server is not installed' };

/** `config` is added to its configuration file. It keeps its port and its data when it is killed and started again. */
export async function startNats(t, { config = '', jetStream = '' } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'hitstream-nats-'));
  const store = jetStream === false ? '' : `jetstream { store_dir: "${folder}/store"\n${jetStream}\n}`;
  writeFileSync(join(folder, 'nats.conf'), `${store}\n${config}`);
  let [port, clusters, child, exited] = [-1, 0];

  async function start() {
    child = spawn(PROGRAM, ['-c', join(folder, 'nats.conf'), '-a', '127.0.0.1', '-p', String(port)]);
    exited = once(child, 'close');
    const lines = [];
    await new Promise((resolve, reject) => {
      createInterface(child.stderr).on('line', (line) => {
        lines.push(line);
        port = /client connections on .*:(\d+)/.exec(line)?.[1] ?? port;
        if (line.includes('Server is ready')) resolve();
      });
      exited.then(() => reject(new Error(`nats-server ended: ${lines.join('\n')}`)));
    });
  }

  const kill = (signal = 'SIGKILL') => (child.kill(signal), exited);
  // Not at teardown, since the services that use it are stopped then, and in no certain order.
  const onExit = () => {
    child.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  process.on('exit', onExit);
  t.on('end', () => (process.off('exit', onExit), onExit()));
  await start();
  const url = `nats://127.0.0.1:${port}`;

  async function use(work) {
    const connection = await connect({ servers: url });
    return work(connection).finally(() => connection.close());
  }

  /** Settings for a new cluster. */
  const cluster = () => ({ nats: url, natsName: `test${++clusters}` });

  /** Every subject of the cluster that has a message, but for the format's marker. */
  const subjectsOf = ({ natsName }) =>
    use(async (connection) => {
      const { streams } = await jetstreamManager(connection);
      const names = [`KV_${natsName}-jobs`, `KV_${natsName}-rules`, `OBJ_${natsName}-objects`, `${natsName}-work`];
      const infos = await Promise.all(names.map((name) => streams.info(name, { subjects_filter: '>' })));
      return infos
        .flatMap(({ state }) => Object.keys(state.subjects ?? {}))
        .filter((name) => !name.endsWith('.format'));
    });

  return { url, port, folder, start, kill, use, cluster, subjectsOf };
}

/** The shards of a job that a service has begun, by its log. */
export function shardsScanned({ logs }, id) {
  return logs
    .filter((line) => line.includes(id) && line.includes('Scanning a part'))
    .map((line) => JSON.parse(line).part);
}
