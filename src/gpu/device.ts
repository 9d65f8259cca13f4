/** Opens a WebGPU device through Dawn. */
import { create, globals } from 'webgpu';
import type { DeviceInfo } from '../work/tasks.js';

export const { GPUBufferUsage, GPUMapMode, GPUShaderStage } = globals as Pick<
  typeof globalThis,
  'GPUBufferUsage' | 'GPUMapMode' | 'GPUShaderStage'
>;

/** Dawn aborts the process once this is collected, so it lives as long as the module. */
export const dawn = create([]);

export async function openDevice(): Promise<{ device: GPUDevice; info: DeviceInfo }> {
  const adapter = await dawn.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('no WebGPU adapter was found');
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const device = await adapter.requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } });
  const { device: model, description, isFallbackAdapter } = adapter.info;
  return { device, info: { name: [model, description].filter(Boolean).join(', '), isSoftware: isFallbackAdapter } };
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
