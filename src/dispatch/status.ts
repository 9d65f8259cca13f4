/** The state of the devices and their kernels, as callers see it. */
import type { DeviceLimits } from '../policy/launch.js';
import type { ScanRoofline } from '../policy/roofline.js';
import { mergeKernelReports, type KernelCacheStats, type KernelInfo } from '../protocol/kernel-report.js';
import type { BackendKind, Device } from './device.js';
import type { HotPaths } from './signals.js';

export interface DeviceStatus {
  name: string;
  backend: BackendKind;
  software: boolean;
  workers: number;
  limits: DeviceLimits;
  memory: { budget: number; used: number; peak: number };
  roofline: ScanRoofline;
}

export function deviceStatus({ info, kind, pool, ledger, roofline }: Device): DeviceStatus {
  const memory = { budget: ledger.budget, used: ledger.used, peak: ledger.peak };
  return {
    name: info.name,
    backend: kind,
    software: info.isSoftware,
    workers: pool.size,
    limits: info.limits,
    memory,
    roofline,
  };
}

export function kernelStatus(
  devices: readonly Device[],
): HotPaths & { stats: KernelCacheStats; kernels: KernelInfo[] } {
  const { stats, kernels } = mergeKernelReports(devices.flatMap((device) => device.kernelReports()));
  const paths = devices.filter(({ kind }) => kind === 'gpu').map(({ signals }) => signals.hotPaths());
  const all = (name: keyof HotPaths): string[] => [...new Set(paths.flatMap((path) => path[name]))];
  return { stats, kernels: [...kernels], hot: all('hot'), recompile: all('recompile'), cold: all('cold') };
}
