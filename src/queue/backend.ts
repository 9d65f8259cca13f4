/** Chooses the backend at start-up, and starts its pool. */
import { availableParallelism } from 'node:os';
import type { Logger } from 'pino';
import { startCpuWorker } from '../cpu/start.js';
import { asError } from '../errors.js';
import { startGpuWorker } from '../gpu/start.js';
import type { DeviceInfo, StartWorker } from '../work/tasks.js';
import { Pool } from './pool.js';
import { Worker } from './worker.js';

export const BACKEND_CHOICES = ['auto', 'gpu', 'cpu'] as const;
export type BackendChoice = (typeof BACKEND_CHOICES)[number];

export interface Backend {
  readonly kind: 'gpu' | 'cpu';
  readonly device: DeviceInfo;
  /** Why this one runs. */
  readonly reason: string;
  readonly pool: Pool;
}

/** More workers than this no longer feed a GPU faster. */
const MAX_GPU_WORKERS = 12;
/** With two, one long match does not hold up every other scan. */
const MIN_WORKERS = 2;

export async function startBackend(
  choice: BackendChoice,
  workerCount: number | undefined,
  spoolFd: number,
  log: Logger,
): Promise<Backend> {
  const cores = availableParallelism();
  const withPool = async (first: Worker, start: StartWorker, usual: number): Promise<Pool> => {
    const pool = new Pool(first, workerCount ?? Math.max(usual, MIN_WORKERS), () => new Worker(start, spoolFd), log);
    await pool.started();
    return pool;
  };

  let reason = '--backend cpu was given';
  if (choice !== 'cpu') {
    const first = new Worker(startGpuWorker, spoolFd);
    const device = await first.ready.catch(asError);
    if (device instanceof Error) {
      if (choice === 'gpu') throw new Error(`--backend gpu cannot start: ${device.message}`);
      reason = `there is no usable GPU: ${device.message}`;
    } else if (device.isSoftware && choice === 'auto') {
      first.kill('it is not needed');
      reason = `the only WebGPU adapter is software (${device.name}), which is slower than the CPU backend`;
    } else {
      // A software adapter has threads of its own on every core.
      const pool = await withPool(first, startGpuWorker, device.isSoftware ? 0 : Math.min(cores - 1, MAX_GPU_WORKERS));
      return { kind: 'gpu', device, pool, reason: choice === 'gpu' ? '--backend gpu was given' : 'a GPU was found' };
    }
  }
  const first = new Worker(startCpuWorker, spoolFd);
  return { kind: 'cpu', device: await first.ready, pool: await withPool(first, startCpuWorker, cores), reason };
}
