/** Chooses the backend at start-up, and starts a pool for each of its devices. */
import type { FileHandle } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import type { Logger } from 'pino';
import { asError } from '../base/errors.js';
import { openPrivateFile } from '../base/private-file.js';
import type { SpoolFds } from '../protocol/source.js';
import { DEFAULT_TUNING, HARDWARE_TUNING, type Tuning } from '../protocol/tuning.js';
import type { BackendChoice } from './backend-choice.js';
import { listCards } from './cards.js';
import { Device, type BackendKind, type Gpu } from './device.js';
import { GpuFinder, OnlySoftware, type FoundGpu } from './gpus.js';
import { Pool } from './pool.js';
import { Worker } from './worker.js';

export interface Backend {
  readonly kind: BackendKind;
  /** Why this one runs. */
  readonly reason: string;
  readonly devices: readonly Device[];
  readonly tuning: Tuning;
  /** The first device that can scan as it was asked to. */
  readonly usable: Device | undefined;
  close(): Promise<unknown>;
}

export interface BackendSettings {
  readonly choice: BackendChoice;
  readonly requireHardware?: boolean | undefined;
  /** With `auto`, workers then start on the CPU. A GPU is looked for once this resolves, and joins them when it is ready. */
  readonly gpuWanted?: Promise<void> | undefined;
  /** Per device. */
  readonly workers: number | undefined;
  /** 0 to follow the card. */
  readonly memoryBudget: number;
  readonly spoolDir: string;
  readonly spoolFds: SpoolFds;
}

/** With two, one long match does not hold up every other scan. The pool's reserve comes on top. */
const MIN_WORKERS = 2;

/** The CPU searches this much in about the time of a trip to the device and back. */
const HOST_BATCH_BYTES = 128 * 1024;

export async function startBackend(settings: BackendSettings, log: Logger): Promise<Backend> {
  const { choice, requireHardware = false, gpuWanted, spoolFds } = settings;
  if (requireHardware && choice === 'cpu') throw new Error('--require-hardware cannot go with --backend cpu');
  const needsGpu = requireHardware || choice === 'gpu';
  const cores = availableParallelism();
  const devices: Device[] = [];
  const exchangeFiles: FileHandle[] = [];
  const search = { requireHardware, takesSoftware: choice === 'gpu', spoolDir: settings.spoolDir, spoolFds };
  const finder = new GpuFinder({ ...search, openExchange, listCards }, log);

  const sizeFor = (share: number): number => settings.workers ?? Math.max(Math.floor(share), MIN_WORKERS) + 1;
  /** For a pool on all the cores. */
  async function openExchange(): Promise<number[]> {
    const files = await Promise.all(Array.from({ length: sizeFor(cores) }, () => openPrivateFile(settings.spoolDir)));
    exchangeFiles.push(...files);
    return files.map(({ fd }) => fd);
  }
  function addDevice(share: number, exchangeFds: readonly number[] = []): Device {
    const pool = new Pool(sizeFor(share), (place) => new Worker({ spoolFds, exchangeFd: exchangeFds[place] }), log);
    devices.push(new Device(pool, exchangeFds.length > 0, log));
    return devices.at(-1)!;
  }
  const gpuOf = (found: FoundGpu): Gpu => ({
    ...found,
    budget: settings.memoryBudget || found.budget,
    hostBatchBytes: choice === 'auto' ? HOST_BATCH_BYTES : -1,
  });
  const backendOf = (reason: string, tuning: Tuning): Backend => ({
    kind: devices[0]!.kind,
    reason,
    devices,
    tuning,
    get usable() {
      return devices.find(({ pool, hasGpu }) => pool.isUsable && (hasGpu || !needsGpu));
    },
    close,
  });
  async function close(): Promise<void> {
    await Promise.all([finder.close(), ...devices.map((device) => device.close())]);
    await Promise.all(exchangeFiles.map((file) => file.close()));
  }

  async function start(): Promise<Backend> {
    if (choice === 'cpu') {
      await addDevice(cores).useCpu();
      return backendOf('--backend cpu was given', DEFAULT_TUNING);
    }
    if (gpuWanted && !needsGpu) {
      const exchangeFds = await openExchange();
      const device = addDevice(cores, exchangeFds);
      const started = device.useCpu();
      void Promise.all([gpuWanted.then(() => finder.best(exchangeFds)), started])
        .then(([best]) => device.useGpu(gpuOf(best)))
        .catch(() => undefined);
      await started;
      return backendOf('a GPU joins if there is one', HARDWARE_TUNING);
    }
    const failure = await startGpus().catch(asError);
    if (failure) {
      if (requireHardware) throw new Error(`--require-hardware found no real GPU: ${failure.message}`);
      if (needsGpu) throw new Error(`--backend gpu cannot start: ${failure.message}`);
      await Promise.all(exchangeFiles.splice(0).map((file) => file.close()));
      await addDevice(cores).useCpu();
      return backendOf(
        failure instanceof OnlySoftware ? failure.message : `there is no usable GPU: ${failure.message}`,
        DEFAULT_TUNING,
      );
    }
    await Promise.all(devices.map(({ pool }) => pool.started()));
    return backendOf(
      choice === 'gpu' ? '--backend gpu was given' : 'a GPU was found',
      devices[0]!.info.isSoftware ? DEFAULT_TUNING : HARDWARE_TUNING,
    );
  }

  /** A card can be found and still fail when it is measured, as a full one does. Rejects if none is left. */
  async function startGpus(): Promise<undefined> {
    const gpus = await finder.all();
    // A software adapter has threads of its own on every core.
    const share = gpus[0]!.info.isSoftware ? 0 : cores / gpus.length;
    const starts = gpus.map(async (gpu) => {
      const device = addDevice(share, gpu.exchangeFds);
      await device.useGpu(gpuOf(gpu)).catch(async (error: unknown) => {
        log.warn({ adapter: gpu.info.adapter, reason: asError(error).message }, 'An adapter cannot be used');
        devices.splice(devices.indexOf(device), 1);
        await device.close();
        throw error;
      });
    });
    await Promise.allSettled(starts);
    if (devices.length === 0) await starts[0];
  }

  return start().catch(async (error: unknown) => {
    await close();
    throw error;
  });
}
