/** Compiled kernels by content, and how they have run. What a handle is, and how to make one, is up to the caller. */
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { OptimizationLevel } from '../policy/hot-paths.js';
import type { KernelCacheStats, KernelInfo } from '../protocol/kernel-report.js';

/** `source`, `backend` and `options` make the key, which is remembered for the object: never change one. */
export interface KernelSpec {
  /** A label, like `level`. Specs with the same key share a kernel, which has the labels of the first. */
  readonly id: string;
  readonly source: string;
  readonly backend: string;
  readonly options: readonly string[];
  readonly level: OptimizationLevel;
}

export interface Kernel<Handle> {
  readonly key: string;
  readonly handle: Handle;
}

export interface KernelCacheOptions {
  /** The most kernels to keep. The one that was least recently asked for or run goes first. */
  capacity: number;
  profilingWindow: number;
  /** The clock, in milliseconds. */
  now?: () => number;
}

interface Compiling<Handle> {
  readonly kernel: Promise<Kernel<Handle>>;
  callers: number;
}

const NO_STATS: KernelCacheStats = { cacheHits: 0, cacheMisses: 0, kernelsCompiled: 0, totalCompilationTime: 0 };
const NO_RUNS = {
  runs: 0,
  recentRuns: 0,
  totalMs: 0,
  meanMs: 0,
  minMs: 0,
  maxMs: 0,
  memoryBandwidth: 0,
  computeUtilization: 0,
};
const SAMPLE_WEIGHT = 0.1;

export class GpuKernelCache<Handle> {
  private readonly stored: LRUCache<string, { kernel: Kernel<Handle>; info: KernelInfo }>;
  private readonly compiling = new Map<string, Compiling<Handle>>();
  private readonly keys = new WeakMap<KernelSpec, string>();
  /** Who made each recent run, oldest first. Not by key, since a kernel that is compiled again starts afresh. */
  private readonly window: KernelInfo[] = [];
  private readonly profilingWindow: number;
  private readonly now: () => number;
  private stats = { ...NO_STATS };

  constructor({ capacity, profilingWindow, now = Date.now }: KernelCacheOptions) {
    this.stored = new LRUCache({ max: capacity });
    this.profilingWindow = profilingWindow;
    this.now = now;
  }

  /** A caller that joins a compile under way counts as a hit, and shares its failure too. */
  async getOrCompileKernel(spec: KernelSpec, compile: () => Promise<Handle>): Promise<Kernel<Handle>> {
    const key = this.keyOf(spec);
    const entry = this.stored.get(key);
    if (entry) {
      this.stats.cacheHits++;
      entry.info.useCount++;
      return entry.kernel;
    }
    const joined = this.compiling.get(key);
    if (joined) {
      this.stats.cacheHits++;
      joined.callers++;
      return joined.kernel;
    }
    this.stats.cacheMisses++;
    return this.compileAndStore(key, spec, compile);
  }

  /** The kernel if it is ready. This is no use of it: no statistic changes, nor its turn to be evicted. */
  peek(spec: KernelSpec): Kernel<Handle> | undefined {
    return this.stored.peek(this.keyOf(spec))?.kernel;
  }

  /** Records a run. Returns false if the kernel is not in the cache. */
  updateKernelStats(key: string, timeMs: number, bandwidthGbS: number, utilization: number): boolean {
    const info = this.stored.get(key)?.info;
    if (!info) return false;
    const isFirst = info.runs === 0;
    info.runs++;
    info.lastRunAt = this.now();
    info.totalMs += timeMs;
    info.meanMs = info.totalMs / info.runs;
    info.minMs = isFirst ? timeMs : Math.min(info.minMs, timeMs);
    info.maxMs = Math.max(info.maxMs, timeMs);
    const weight = isFirst ? 1 : SAMPLE_WEIGHT;
    info.memoryBandwidth += weight * (bandwidthGbS - info.memoryBandwidth);
    info.computeUtilization += weight * (utilization - info.computeUtilization);

    info.recentRuns++;
    if (this.window.push(info) > this.profilingWindow) this.window.shift()!.recentRuns--;
    return true;
  }

  /** Returns whether it was there. Whoever holds the kernel can go on using it. */
  remove(key: string): boolean {
    return this.stored.delete(key);
  }

  getCacheStats(): KernelCacheStats {
    return { ...this.stats };
  }

  /** A compile under way still answers its callers, but is neither stored nor counted. */
  clearCache(): void {
    this.stored.clear();
    this.compiling.clear();
    this.window.length = 0;
    this.stats = { ...NO_STATS };
  }

  /** Copies, the most recently used first. */
  list(): KernelInfo[] {
    return Array.from(this.stored.values(), ({ info }) => ({ ...info }));
  }

  private keyOf(spec: KernelSpec): string {
    let key = this.keys.get(spec);
    if (key === undefined) {
      // JSON keeps the parts apart, so that text cannot move from one to the next unnoticed.
      const content = JSON.stringify([spec.source, spec.backend, spec.options]);
      key = createHash('sha256').update(content).digest('hex');
      this.keys.set(spec, key);
    }
    return key;
  }

  private async compileAndStore(
    key: string,
    { id, level }: KernelSpec,
    compile: () => Promise<Handle>,
  ): Promise<Kernel<Handle>> {
    const startedAt = this.now();
    const job = { kernel: compile().then((handle) => ({ key, handle })), callers: 1 };
    this.compiling.set(key, job);
    // After `clearCache`, the key may belong to a later compile.
    const isCurrent = (): boolean => this.compiling.get(key) === job;
    try {
      const kernel = await job.kernel;
      if (isCurrent()) {
        const lastRunAt = this.now();
        const compileMs = Math.max(0, lastRunAt - startedAt);
        const info = { key, id, level, useCount: job.callers, lastRunAt, compileMs, ...NO_RUNS };
        this.stored.set(key, { kernel, info });
        this.stats.kernelsCompiled++;
        this.stats.totalCompilationTime += compileMs;
      }
      return kernel;
    } finally {
      if (isCurrent()) this.compiling.delete(key);
    }
  }
}
