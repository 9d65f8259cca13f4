/** What a worker tells about its kernel cache. */
import type { OptimizationLevel } from '../policy/hot-paths.js';

/** Plain data. The figures about runs are 0 until there has been one. */
export interface KernelInfo {
  key: string;
  id: string;
  level: OptimizationLevel;
  /** How often it was asked for. */
  useCount: number;
  runs: number;
  /** Its share of the cache's last `profilingWindow` runs. */
  recentRuns: number;
  /** Until it has run, the time that it was stored. */
  lastRunAt: number;
  compileMs: number;
  totalMs: number;
  meanMs: number;
  minMs: number;
  maxMs: number;
  /** In GB/s, smoothed. */
  memoryBandwidth: number;
  /** From 0 to 1, smoothed. */
  computeUtilization: number;
}

export interface KernelCacheStats {
  cacheHits: number;
  cacheMisses: number;
  kernelsCompiled: number;
  /** In milliseconds. */
  totalCompilationTime: number;
}

export interface KernelReport {
  readonly stats: KernelCacheStats;
  readonly kernels: readonly KernelInfo[];
}

/** Adds up the caches of several workers, which cannot share compiled pipelines. */
export function mergeKernelReports(reports: readonly KernelReport[]): KernelReport {
  const stats: KernelCacheStats = { cacheHits: 0, cacheMisses: 0, kernelsCompiled: 0, totalCompilationTime: 0 };
  const kernels = new Map<string, KernelInfo>();
  for (const report of reports) {
    for (const name of Object.keys(stats) as (keyof KernelCacheStats)[]) stats[name] += report.stats[name];
    for (const kernel of report.kernels) {
      const known = kernels.get(kernel.key);
      kernels.set(kernel.key, known ? mergeKernels(known, kernel) : kernel);
    }
  }
  return { stats, kernels: [...kernels.values()] };
}

function mergeKernels(a: KernelInfo, b: KernelInfo): KernelInfo {
  const runs = a.runs + b.runs;
  const mean = (name: 'meanMs' | 'memoryBandwidth' | 'computeUtilization'): number =>
    (a[name] * a.runs + b[name] * b.runs) / Math.max(runs, 1);
  return {
    ...a,
    runs,
    recentRuns: a.recentRuns + b.recentRuns,
    useCount: a.useCount + b.useCount,
    lastRunAt: Math.max(a.lastRunAt, b.lastRunAt),
    compileMs: a.compileMs + b.compileMs,
    totalMs: a.totalMs + b.totalMs,
    minMs: a.runs === 0 ? b.minMs : b.runs === 0 ? a.minMs : Math.min(a.minMs, b.minMs),
    maxMs: Math.max(a.maxMs, b.maxMs),
    meanMs: mean('meanMs'),
    memoryBandwidth: mean('memoryBandwidth'),
    computeUtilization: mean('computeUtilization'),
  };
}
