/** The entry point of a CPU worker thread. */
import { parentPort, workerData } from 'node:worker_threads';
import { cpus } from 'node:os';
import { Executor } from '../work/executor.js';
import type { TaskMessage, WorkerMessage } from '../work/tasks.js';
import { CpuFinder } from './finder.js';

const send = (message: WorkerMessage): void => parentPort?.postMessage(message);
const executor = new Executor(new CpuFinder(), workerData as number);

parentPort?.on('message', (message: TaskMessage) => void executor.answer(message).then(send));
send({ ready: { name: cpus()[0]?.model ?? 'CPU', isSoftware: false } });
