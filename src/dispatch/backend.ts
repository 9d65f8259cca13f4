/** Chooses the backend at start-up, and starts a pool on each of its devices. */
import { availableParallelism } from 'node:os';
import type { Logger } from 'pino';
import { asError } from '../base/errors.js';
import type { SpoolFds } from '../protocol/source.js';
import type { DeviceInfo, StartWorker } from '../protocol/worker.js';
import type { BackendChoice } from './backend-choice.js';
import { cpuWorkers } from './cpu-workers.js';
import { Device, type BackendKind } from './device.js';
import { gpuWorkers } from './gpu-workers.js';
import { Pool } from './pool.js';
import { Worker } from './worker.js';

export interface Backend {
  readonly kind: BackendKind;
  /** Why this one runs. */
  readonly reason: string;
  readonly devices: readonly Device[];
  close(): Promise<unknown>;
}

export interface BackendSettings {
  readonly choice: BackendChoice;
  readonly requireHardware?: boolean | undefined;
  /** Per device. */
  readonly workers: number | undefined;
  readonly memoryBudget: number;
  readonly spoolFds: SpoolFds;
}

/** A device with its first worker running. */
interface OpenDevice {
  readonly start: StartWorker;
  readonly first: Worker;
  readonly info: DeviceInfo;
}

/** More workers than this no longer feed a GPU faster. */
const MAX_GPU_WORKERS = 15;
/** With two, one long match does not hold up every other scan. The pool's reserve comes on top. */
const MIN_WORKERS = 2;
/** The CPU searches this much in about the time of a trip to the device and back. */
const HOST_BATCH_BYTES = 128 * 1024;
const PROBE_TIMEOUT_MS = 60_000;

export async function startBackend(settings: BackendSettings, log: Logger): Promise<Backend> {
  const { choice, requireHardware, spoolFds } = settings;
  if (requireHardware && choice === 'cpu') throw new Error('--require-hardware cannot go with --backend cpu');
  const workersOn = (adapter?: string): StartWorker =>
    requireHardware ? hardwareOnly(gpuWorkers(spoolFds, adapter)) : gpuWorkers(spoolFds, adapter);
  const cores = availableParallelism();
  let reason = '--backend cpu was given';
  if (choice !== 'cpu') {
    const best = await tryDevice(workersOn()).catch(asError);
    if (best instanceof Error) {
      if (requireHardware) throw new Error(`--require-hardware found no real GPU: ${best.message}`);
      if (choice === 'gpu') throw new Error(`--backend gpu cannot start: ${best.message}`);
      reason = `there is no usable GPU: ${best.message}`;
    } else if (best.info.isSoftware && choice === 'auto') {
      best.first.kill('it is not needed');
      reason = `the only WebGPU adapter is software (${best.info.name}), which is slower than the CPU backend`;
    } else {
      const opened = await withOtherAdapters(best, workersOn, log);
      // A software adapter has threads of its own on every core.
      const usual = best.info.isSoftware ? 0 : Math.min(Math.floor((cores - 1) / opened.length), MAX_GPU_WORKERS);
      const devices = await Promise.all(opened.map((device) => startDevice('gpu', device, usual, settings, log)));
      return backendOf('gpu', devices, choice === 'gpu' ? '--backend gpu was given' : 'a GPU was found');
    }
  }
  const host = await tryDevice(cpuWorkers(spoolFds));
  return backendOf('cpu', [await startDevice('cpu', host, cores, settings, log)], reason);
}

/** A worker that gets a software adapter fails to start. So does a later one, once the GPU has gone, and `/readyz` shows it. */
export function hardwareOnly(start: StartWorker): StartWorker {
  return (events) =>
    start({
      ...events,
      onMessage: (message) =>
        events.onMessage(
          message.type === 'ready' && message.info.isSoftware
            ? { type: 'failed', reason: `the adapter is software (${message.info.name})` }
            : message,
        ),
    });
}

function backendOf(kind: BackendKind, devices: Device[], reason: string): Backend {
  return { kind, devices, reason, close: () => Promise.all(devices.map((device) => device.close())) };
}

async function tryDevice(start: StartWorker): Promise<OpenDevice> {
  const first = new Worker(start);
  return { start, first, info: await first.ready };
}

/** A software adapter beside a real one would only hold up the batches that it got. */
async function withOtherAdapters(
  best: OpenDevice,
  workersOn: (adapter: string) => StartWorker,
  log: Logger,
): Promise<OpenDevice[]> {
  const opened = [best];
  for (const adapter of best.info.otherAdapters) {
    const other = await tryDevice(workersOn(adapter)).catch(asError);
    if (other instanceof Error) {
      log.warn({ adapter, reason: other.message }, 'An adapter cannot be used');
    } else if (
      other.info.isSoftware === best.info.isSoftware &&
      opened.every(({ info }) => info.name !== other.info.name)
    ) {
      opened.push(other);
    } else {
      other.first.kill('it is not needed');
    }
  }
  return opened;
}

async function startDevice(
  kind: BackendKind,
  { start, first, info }: OpenDevice,
  usualWorkers: number,
  settings: BackendSettings,
  log: Logger,
): Promise<Device> {
  // The CPU has no device memory, and to the policy a budget of 0 is none.
  const budget = kind === 'gpu' ? settings.memoryBudget : 0;
  // Before the other workers start, which would disturb the measurement.
  const { outcome, report } = await first.run({ type: 'probe', maxBytes: budget / 2 }, undefined, PROBE_TIMEOUT_MS);
  const pool = new Pool(
    first,
    settings.workers ?? Math.max(usualWorkers, MIN_WORKERS) + 1,
    () => new Worker(start),
    log,
  );
  const hostBatchBytes = settings.choice === 'auto' ? HOST_BATCH_BYTES : -1;
  const device = new Device(kind, info, pool, hostBatchBytes, budget, { measured: outcome, bytes: report.deviceBytes });
  await pool.started();
  return device;
}
