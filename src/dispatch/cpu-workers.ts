/** Starts CPU workers. They are threads, so they share one copy of a rule set's tables. */
import { Worker } from 'node:worker_threads';
import type { SpoolFds } from '../protocol/source.js';
import type { FromWorker, StartWorker } from '../protocol/worker.js';

export function cpuWorkers(spoolFds: SpoolFds): StartWorker {
  return (events) => {
    const thread = new Worker(new URL('../cpu/worker.js', import.meta.url), { workerData: spoolFds });
    let reason: string | undefined;
    thread.on('message', (message: FromWorker) => events.onMessage(message));
    thread.on('error', (error) => (reason = error.message));
    thread.on('exit', (code) => events.onExit(reason ?? `exit status ${code}`));
    return { id: thread.threadId, send: (message) => thread.postMessage(message), kill: () => void thread.terminate() };
  };
}
