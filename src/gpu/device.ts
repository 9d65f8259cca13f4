/** Opens a WebGPU device through Dawn. */
import { globals } from 'webgpu';
import type { DeviceInfo } from '../protocol/worker.js';
import { listAdapters, requestAdapter } from './adapters.js';
import { waitGently } from './polling.js';

export const { GPUBufferUsage, GPUMapMode, GPUShaderStage } = globals as Pick<
  typeof globalThis,
  'GPUBufferUsage' | 'GPUMapMode' | 'GPUShaderStage'
>;

const RAISED_LIMITS = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxComputeWorkgroupStorageSize',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
] as const;

/** What every device has. Wider groups suit only the dense stage, which the policy does not size. */
const MAX_LAUNCH_GROUP_SIZE = 256;

/** `wanted` is a backend and a name with a colon between them. */
export async function openDevice(wanted?: string): Promise<{ device: GPUDevice; info: DeviceInfo }> {
  const adapter = await requestAdapter(wanted);
  if (!adapter) throw new Error('no WebGPU adapter was found');
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const device = await adapter.requestDevice({
    requiredFeatures: adapter.features.has('timestamp-query') ? ['timestamp-query'] : [],
    requiredLimits: Object.fromEntries(RAISED_LIMITS.map((name) => [name, adapter.limits[name]])),
  });
  const { vendor, device: model, description, isFallbackAdapter } = adapter.info;
  const { maxComputeWorkgroupsPerDimension } = device.limits;
  const maxBufferBytes = Math.min(maxBufferSize, maxStorageBufferBindingSize);
  const [own, ...others] = await listAdapters(model);
  const info = {
    name: [model, description].filter(Boolean).join(', '),
    isSoftware: isFallbackAdapter,
    limits: { maxComputeWorkgroupsPerDimension, maxComputeInvocationsPerWorkgroup: MAX_LAUNCH_GROUP_SIZE },
    maxBufferBytes,
    vendor,
    adapter: own,
    twins: others.filter((other) => other === own).length,
    otherAdapters: [...new Set(others)].filter((other) => other !== own),
  };
  return { device, info };
}

/** WebGPU skips invalid commands without throwing, which would look like a batch without hits. */
export async function withErrorsThrown<T>(device: GPUDevice, work: () => Promise<T>): Promise<T> {
  const filters = ['validation', 'out-of-memory', 'internal'] as const;
  for (const filter of filters) device.pushErrorScope(filter);
  const result = work();
  const errors = Promise.all(filters.map(() => device.popErrorScope()));
  await waitGently(device, Promise.allSettled([result, errors]));
  const error = (await errors).findLast((found) => found !== null);
  if (error) throw new Error(`WebGPU: ${error.message}`);
  return result;
}

/** The card has no room for a buffer, although the budget had. */
export class OutOfMemory extends Error {}

export function allocate(device: GPUDevice, label: string, size: number, usage: number): Promise<GPUBuffer> {
  return withErrorsThrown(device, async () => {
    device.pushErrorScope('out-of-memory');
    const buffer = device.createBuffer({ label, size, usage });
    if (await device.popErrorScope()) throw new OutOfMemory(`there is no room for ${size} bytes`);
    return buffer;
  });
}
