/** The entry point of a CPU worker thread. */
import { cpus } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import type { SpoolFds } from '../protocol/source.js';
import type { FromWorker, ToWorker } from '../protocol/worker.js';
import { Executor } from '../worker/executor.js';
import { CpuFinder } from './finder.js';

const send = (message: FromWorker): void => parentPort?.postMessage(message);
const executor = new Executor(new CpuFinder(), workerData as SpoolFds, send);
/** A thread has no such limits, so the policy gets those that every WebGPU device meets. */
const limits = { maxComputeWorkgroupsPerDimension: 65_535, maxComputeInvocationsPerWorkgroup: 256 };

parentPort?.on('message', (message: ToWorker) => {
  if (message.type === 'task') executor.answer(message);
});
send({
  type: 'ready',
  info: { name: cpus()[0]?.model ?? 'CPU', isSoftware: false, limits, maxBufferBytes: 2 ** 31, otherAdapters: [] },
});
