/** The entry point of a CPU worker thread. */
import { cpus } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { memoryOf } from '../protocol/hit-table.js';
import type { SpoolFds } from '../protocol/source.js';
import type { BatchTask, Done, FollowTask, FromWorker, ReleaseTask, ToWorker } from '../protocol/worker.js';
import { Executor } from '../worker/executor.js';
import { CpuFinder } from './finder.js';

function send(message: FromWorker): void {
  const outcome =
    message.type === 'done' ? (message.done as Done<BatchTask | FollowTask | ReleaseTask>).outcome : undefined;
  const tables = outcome?.type === 'resolved' ? outcome.scans.map(({ table }) => table) : [];
  parentPort?.postMessage(message, memoryOf(tables));
}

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
