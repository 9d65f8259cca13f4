/** Starts what scans run on: the spool, the backend and the render threads. */
import type { Logger } from 'pino';
import type { Limits } from '../base/limits.js';
import type { BackendChoice } from '../dispatch/backend-choice.js';
import { startBackend, type Backend } from '../dispatch/backend.js';
import { Spool } from '../inputs/spool/spool.js';
import { RenderPool } from './render-pool.js';

export interface ScannerSettings {
  readonly backend: BackendChoice;
  readonly requireHardware?: boolean | undefined;
  readonly gpuWanted?: Promise<void> | undefined;
  readonly workers?: number | undefined;
  readonly batchSize?: number | undefined;
  readonly spoolDir: string;
  readonly fingerprintKey?: string | undefined;
  readonly limits: Limits;
}

export interface Engine {
  readonly spool: Spool;
  readonly backend: Backend;
  readonly renderers: RenderPool;
}

export async function startEngine(settings: ScannerSettings, log: Logger): Promise<Engine> {
  const { backend: choice, requireHardware, gpuWanted, workers, spoolDir, limits } = settings;
  const spool = await Spool.open(spoolDir, limits).catch((error: unknown) => {
    throw new Error(`--spool-dir cannot be used: ${(error as Error).message}`);
  });
  try {
    const memoryBudget = limits.deviceMemoryBudget;
    return {
      spool,
      renderers: new RenderPool(),
      backend: await startBackend(
        { choice, requireHardware, gpuWanted, workers, memoryBudget, spoolDir, spoolFds: spool.fds },
        log,
      ),
    };
  } catch (error) {
    await spool.close();
    throw error;
  }
}
