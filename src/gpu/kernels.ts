/** The owner's compiled programs: generic ones at once, and specialised ones in the background. */
import { LRUCache } from 'lru-cache';
import { asError } from '../base/errors.js';
import { HotPathDetector, type OptimizationLevel } from '../policy/hot-paths.js';
import type { KernelReport } from '../protocol/kernel-report.js';
import { USUAL_GROUP_SIZE } from '../protocol/launch.js';
import type { SetShape } from '../protocol/owner.js';
import { GPUShaderStage } from './device.js';
import { GpuKernelCache, type Kernel } from './kernel-cache.js';
import { waitGently } from './polling.js';
import {
  genericProgram,
  locateProgram,
  screenProgram,
  specialProgram,
  variantName,
  type Program,
  type Stage,
  type Variant,
} from './programs.js';

export interface Pipelines extends Pick<Program, 'lanes'> {
  readonly stages: ReadonlyMap<Stage, GPUComputePipeline>;
}
export type Compiled = Kernel<Pipelines>;

type Spec = Program & { backend: string; options: readonly string[]; level: OptimizationLevel };

/** In the order of the bindings in `common.wgsl`. */
const BINDINGS = [
  'uniform',
  'read-only-storage',
  'read-only-storage',
  'storage',
  'storage',
  'storage',
  'read-only-storage',
] as const;
const CAPACITY = 48;
const PROFILING_WINDOW = 100;
const SWEEP_MS = 60_000;
const REPORT_MS = 250;

export class Kernels {
  readonly bindings: GPUBindGroupLayout;
  private readonly layout: GPUPipelineLayout;
  private readonly cache = new GpuKernelCache<Pipelines>({ capacity: CAPACITY, profilingWindow: PROFILING_WINDOW });
  /** Saves writing and hashing a source for every batch. Each is large, so no more are kept than kernels. */
  private readonly specs = new LRUCache<string, Spec>({ max: CAPACITY });
  private readonly compiling = new Set<Spec>();
  private readonly refusals = new WeakMap<Spec, Error>();
  private reportedAt = 0;

  constructor(
    private readonly device: GPUDevice,
    private readonly onChange: (report: KernelReport) => void,
  ) {
    this.bindings = device.createBindGroupLayout({
      entries: BINDINGS.map((type, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, buffer: { type } })),
    });
    this.layout = device.createPipelineLayout({ bindGroupLayouts: [this.bindings] });
    setInterval(() => this.dropCold(), SWEEP_MS).unref();
  }

  /** Compiles what most batches use, so that the first does not wait. */
  async warmUp(): Promise<void> {
    await Promise.all([
      this.locate(),
      this.generic({ topology: 'sparse_frontier', workgroupSizeX: USUAL_GROUP_SIZE, busyRules: [] }),
    ]);
    this.report();
  }

  locate(): Promise<Compiled> {
    return this.get(this.specFor('locate', 'basic', locateProgram));
  }

  generic(variant: Variant): Promise<Compiled> {
    return this.get(this.specFor(variantName(variant), 'basic', () => genericProgram(variant)));
  }

  /** Nothing until it is ready, or if the driver refuses it. The host then screens every run. */
  async screen(): Promise<Compiled | undefined> {
    const compiled = await this.optional(this.specFor('screen', 'basic', screenProgram), false);
    return compiled instanceof Error ? undefined : compiled;
  }

  special(variant: Variant, shape: SetShape, wait: boolean): Promise<Compiled | Error | undefined> {
    const spec = this.specFor(`${variantName(variant)}/${shape.digest}`, 'aggressive', () =>
      specialProgram(variant, shape, this.device.limits),
    );
    return this.optional(spec, wait);
  }

  /** Unless it is to `wait`, one that is not ready is compiled for a later batch. An error is the driver's refusal. */
  private async optional(spec: Spec, wait: boolean): Promise<Compiled | Error | undefined> {
    if (this.refusals.has(spec)) return this.refusals.get(spec);
    const get = (): Promise<Compiled | Error> =>
      this.get(spec).catch((error: unknown) => this.refusals.set(spec, asError(error)).get(spec)!);
    if (wait || this.cache.peek(spec)) return get();
    if (this.compiling.has(spec)) return undefined;
    this.compiling.add(spec);
    void get().then(() => {
      this.compiling.delete(spec);
      this.report();
    });
    return undefined;
  }

  record(kernel: Compiled, ms: number, bandwidthGbS: number, utilization: number): void {
    this.cache.updateKernelStats(kernel.key, ms, bandwidthGbS, utilization);
  }

  remove(kernel: Compiled): void {
    this.cache.remove(kernel.key);
  }

  /** When memory is short, there is no waiting for kernels to go cold: any that has not run lately goes. */
  evictIdle(): void {
    const idle = this.cache.list().filter(({ recentRuns, runs }) => recentRuns === 0 && runs > 0);
    for (const { key } of idle) this.cache.remove(key);
  }

  clear(): void {
    this.cache.clearCache();
    this.report();
  }

  private dropCold(): void {
    const special = this.cache.list().filter(({ level }) => level !== 'basic');
    const cold = new HotPathDetector().recommendDeoptimization(special, Date.now());
    for (const key of cold) this.cache.remove(key);
    if (cold.length > 0) this.report();
  }

  /** While batches follow each other, it is enough to report now and then. */
  report(isUrgent = true): void {
    if (!isUrgent && performance.now() - this.reportedAt < REPORT_MS) return;
    this.reportedAt = performance.now();
    this.onChange({ stats: this.cache.getCacheStats(), kernels: this.cache.list() });
  }

  private specFor(name: string, level: OptimizationLevel, write: () => Program): Spec {
    let spec = this.specs.get(name);
    if (!spec) {
      const program = write();
      this.specs.set(name, (spec = { ...program, backend: 'webgpu', options: program.stages, level }));
    }
    return spec;
  }

  private get(spec: Spec): Promise<Compiled> {
    return this.cache.getOrCompileKernel(spec, async () => {
      const { device, layout } = this;
      const module = device.createShaderModule({ label: spec.id, code: spec.source });
      const pipelines = spec.stages.map(async (entryPoint) => {
        const descriptor = {
          label: entryPoint,
          layout,
          compute: { module, entryPoint, constants: spec.overrides?.[entryPoint] ?? {} },
        };
        return [entryPoint, await waitGently(device, device.createComputePipelineAsync(descriptor))] as const;
      });
      return { stages: new Map(await Promise.all(pipelines)), lanes: spec.lanes };
    });
  }
}
