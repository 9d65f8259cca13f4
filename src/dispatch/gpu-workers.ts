/** Starts GPU workers. They are processes: Dawn polls its event loop, and a fault in it aborts the process. */
import { fork } from 'node:child_process';
import type { SpoolFds } from '../protocol/source.js';
import type { FromWorker, StartWorker } from '../protocol/worker.js';

const KEPT_STDERR_LENGTH = 1000;

/** `adapter` is one of a device's `otherAdapters`; without it, the fastest is taken. */
export function gpuWorkers(spoolFds: SpoolFds, adapter?: string): StartWorker {
  return (events) => {
    const stdio = ['ignore', 'ignore', 'pipe', 'ipc', ...spoolFds] as const;
    const inherited = spoolFds.map((_, i) => stdio.length - spoolFds.length + i);
    const args = [inherited.join(), ...(adapter === undefined ? [] : [adapter])];
    // Every core has a worker, so a collector that waited for helper threads would wait long.
    const execArgv = [...process.execArgv, '--single-threaded-gc'];
    const child = fork(new URL('../gpu/worker.js', import.meta.url), args, {
      stdio: [...stdio],
      serialization: 'advanced',
      execArgv,
    });
    // Drivers chatter, so this is shown only if the worker dies.
    let stderr = '';
    child.stderr?.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-KEPT_STDERR_LENGTH)));
    child.on('message', (message: FromWorker) => events.onMessage(message));
    child.on('error', (error) => (stderr += error.message));
    child.on('close', (code, signal) => events.onExit(`${signal ?? `exit status ${code ?? 0}`} ${stderr}`.trim()));
    return { id: child.pid, send: (message) => void child.send(message), kill: () => void child.kill('SIGKILL') };
  };
}
