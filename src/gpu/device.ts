/** Opens a WebGPU device through Dawn. */
import { create, globals } from 'webgpu';
import type { DeviceInfo } from '../protocol/worker.js';

export const { GPUBufferUsage, GPUMapMode, GPUShaderStage } = globals as Pick<
  typeof globalThis,
  'GPUBufferUsage' | 'GPUMapMode' | 'GPUShaderStage'
>;

/** Between these bounds, the pause before a poll is this share of the wait so far. */
const POLL_PAUSE_MS = { hardware: { least: 0.05, most: 0.05 }, software: { least: 0.25, most: 4 } };
const POLL_PAUSE_SHARE = 0.1;

/** Dawn aborts the process once an instance is collected, so they live as long as the module. */
export const instances: GPU[] = [];

function requestAdapter(options: string[]): Promise<GPUAdapter | null> {
  instances.push(create(options));
  return instances.at(-1)!.requestAdapter({ powerPreference: 'high-performance' });
}

/** `wanted` is a backend and a name with a colon between them. */
export async function openDevice(wanted?: string): Promise<{ device: GPUDevice; info: DeviceInfo }> {
  const [backend, ...name] = wanted?.split(':') ?? [];
  const adapter = await requestAdapter(backend ? [`backend=${backend}`, `adapter=${name.join(':')}`] : []);
  if (!adapter) throw new Error('no WebGPU adapter was found');
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const device = await adapter.requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } });
  const { device: model, description, isFallbackAdapter } = adapter.info;
  const { maxComputeWorkgroupsPerDimension, maxComputeInvocationsPerWorkgroup } = device.limits;
  const maxBufferBytes = Math.min(maxBufferSize, maxStorageBufferBindingSize);
  const info = {
    name: [model, description].filter(Boolean).join(', '),
    isSoftware: isFallbackAdapter,
    limits: { maxComputeWorkgroupsPerDimension, maxComputeInvocationsPerWorkgroup },
    maxBufferBytes,
    otherAdapters: wanted === undefined ? await adaptersOtherThan(model) : [],
  };
  return { device, info };
}

/**
 * While it waits, Dawn polls through the global `setImmediate`, which takes a whole core from the threads that
 * read and unpack, and from a software driver. This makes every poll of the process sleep first.
 */
export function pollGently(isSoftware: boolean): void {
  const schedule = globalThis.setImmediate;
  const neverSet = new Int32Array(new SharedArrayBuffer(4));
  const { least, most } = POLL_PAUSE_MS[isSoftware ? 'software' : 'hardware'];
  /** Set during a poll, which asks for the next one if it has to wait on. */
  let sleptMs = 0;
  const sleepThen = (poll: () => void, sleptBefore: number): void => {
    const pause = Math.min(most, Math.max(least, POLL_PAUSE_SHARE * sleptBefore));
    Atomics.wait(neverSet, 0, 0, pause);
    sleptMs = sleptBefore + pause;
    poll();
    sleptMs = 0;
  };
  Object.assign(globalThis, { setImmediate: (poll: () => void) => schedule(sleepThen, poll, sleptMs) });
}

/** WebGPU has no list of adapters, but Dawn gives one in its error when asked for a name that none has. */
async function adaptersOtherThan(model: string): Promise<string[]> {
  let listing = '';
  try {
    await requestAdapter(['adapter=(list)']);
  } catch (error) {
    listing = (error as Error).message;
  }
  const adapters = [...listing.matchAll(/backend: '(\w+)', name: '(.*)'/g)].map(([, backend, name]) => ({
    backend,
    name,
  }));
  const letters = (name = ''): string => name.toLowerCase().replace(/[^a-z0-9]/g, '');
  // Another backend would only lead to the same cards again.
  const own = adapters.find(({ name }) => letters(name) === letters(model));
  const others = adapters.filter(({ backend, name }) => backend === own?.backend && name !== own?.name);
  return [...new Set(others.map(({ backend, name }) => `${backend!}:${name!}`))];
}

/** WebGPU skips invalid commands without throwing, which would look like a batch without hits. */
export async function withErrorsThrown<T>(device: GPUDevice, work: () => Promise<T>): Promise<T> {
  const filters = ['validation', 'out-of-memory', 'internal'] as const;
  for (const filter of filters) device.pushErrorScope(filter);
  const result = work();
  const errors = Promise.all(filters.map(() => device.popErrorScope()));
  await Promise.allSettled([result, errors]);
  const error = (await errors).findLast((found) => found !== null);
  if (error) throw new Error(`WebGPU: ${error.message}`);
  return result;
}
