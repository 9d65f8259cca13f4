/** The entry point of a worker thread, with a GPU or without. */
import { cpus } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { giveWay } from '../base/priority.js';
import { restWhenIdle } from '../base/rest.js';
import { memoryOf } from '../protocol/hit-table.js';
import {
  DISPATCHED,
  memoryOfFound,
  type BatchTask,
  type Done,
  type FollowTask,
  type FromWorker,
  type ToWorker,
  type WorkerSettings,
} from '../protocol/worker.js';
import { DeviceFinder } from '../worker/device-finder.js';
import { Exchange } from '../worker/exchange.js';
import { Executor } from '../worker/executor.js';
import { CpuFinder } from './finder.js';

function send(message: FromWorker): void {
  const outcome = message.type === 'done' ? (message.done as Done<BatchTask | FollowTask>).outcome : undefined;
  const tables = outcome?.type === 'resolved' ? outcome.scans.map(({ table }) => table) : [];
  parentPort?.postMessage(message, outcome?.type === 'sliced' ? memoryOfFound(outcome.found) : memoryOf(tables));
}

// The HTTP thread and the GPU's owner serve all workers, and must not wait behind them.
giveWay();

const { spoolFds, exchangeFd, progress } = workerData as WorkerSettings;
const executor = new Executor(new CpuFinder(), spoolFds, send, () => Atomics.store(progress, 0, DISPATCHED));
const noteStep = (): void => void Atomics.add(progress, 0, 1);
let exchange: Exchange | undefined;
/** A thread has no such limits, so the policy gets those that every WebGPU device meets. */
const limits = { maxComputeWorkgroupsPerDimension: 65_535, maxComputeInvocationsPerWorkgroup: 256 };

parentPort?.on('message', (message: ToWorker) => {
  if (message.type === 'task') executor.answer(message);
  else executor.device = new DeviceFinder(message.port, (exchange ??= new Exchange(exchangeFd!, spoolFds)), noteStep);
});
restWhenIdle(parentPort!);
send({
  type: 'ready',
  info: { name: cpus()[0]?.model ?? 'CPU', isSoftware: false, limits, maxBufferBytes: 2 ** 31, otherAdapters: [] },
});
