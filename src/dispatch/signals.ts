/** What has been measured about each rule set on one device: the policy's inputs, and how hot the set is. */
import { LRUCache } from 'lru-cache';
import { GiB, KiB, MiB } from '../base/limits.js';
import { HotPathDetector, type OptimizationLevel } from '../policy/hot-paths.js';
import type { Topology } from '../policy/launch.js';
import type { Measures } from '../protocol/worker.js';
import type { Rates } from './batch-history.js';

/** Measurements fade over about this much input. */
const MEMORY_BYTES = 4 * MiB;
/** Candidates come in bursts, and a batch that overflows runs twice. So the largest is remembered for much longer. */
const PEAK_MEMORY_BYTES = 8 * GiB;
/** The time of a block's search varies with its text, so it is averaged over several. */
const PACE_MEMORY_BYTES = 2 * GiB;
/** Rates start as if this much input had had no candidates, so that one tiny scan does not set them. */
const PRIOR_BYTES = 64 * KiB;
/** A rule is busy if it has this share of the sampled candidates, while there are this many per byte. */
const BUSY_SHARE = 1 / 32;
const BUSY_RATE = 0.02;
const MAX_SETS = 1000;
const PROFILING_WINDOW = 100;

export class SetSignals {
  previousTopology: Topology | undefined;
  busyRules: number[] = [];
  /** Per topology, whether the specialised kernel measured faster than the generic one. */
  readonly verdicts = new Map<Topology, boolean>();
  lastRunAt = Date.now();
  /** Of one batch. */
  mostSurvivors = 0;
  private bytes = PRIOR_BYTES;
  private frontier = 0;
  private survivors = 0;
  private readonly onDevice = { ms: 0, bytes: 0 };

  get rates(): Rates {
    return { frontier: this.frontier / this.bytes, survivors: this.survivors / this.bytes };
  }

  /** 0 until it has been measured. */
  deviceMsFor(bytes: number): number {
    return (bytes * this.onDevice.ms) / this.onDevice.bytes || 0;
  }

  /** The dense path tries every byte, so the sparse path costs the share of bytes that become candidates. */
  get densityBps(): number {
    return Math.min(10_000, Math.max(1, Math.round(10_000 * this.rates.frontier)));
  }

  /** A specialised kernel that lost its trial is `moderate`: tried, and not worth another compile. */
  get level(): OptimizationLevel {
    return [...this.verdicts.values()].includes(true) ? 'aggressive' : this.verdicts.size > 0 ? 'moderate' : 'basic';
  }

  /** Every topology counts its candidates, so the density stays measured while the launch is dense. */
  observe(bytes: number, { frontier, survivors, ms }: Measures, sampledRules: readonly number[]): void {
    const kept = Math.exp(-bytes / MEMORY_BYTES);
    this.bytes = this.bytes * kept + bytes;
    this.frontier = this.frontier * kept + frontier;
    this.survivors = this.survivors * kept + survivors;
    this.mostSurvivors = Math.max(survivors, this.mostSurvivors * Math.exp(-bytes / PEAK_MEMORY_BYTES));
    const { onDevice } = this;
    const paceKept = Math.exp(-bytes / PACE_MEMORY_BYTES);
    onDevice.ms = onDevice.ms * paceKept + ms.device;
    onDevice.bytes = onDevice.bytes * paceKept + bytes;
    const counts = new Map<number, number>();
    if (this.rates.frontier >= BUSY_RATE)
      for (const rule of sampledRules) counts.set(rule, (counts.get(rule) ?? 0) + 1);
    this.busyRules = [...counts].flatMap(([rule, count]) => (count >= BUSY_SHARE * sampledRules.length ? rule : []));
  }
}

/** Digests of rule sets. */
export interface HotPaths {
  hot: string[];
  recompile: string[];
  cold: string[];
}

export class Signals {
  private readonly sets = new LRUCache<string, SetSignals>({ max: MAX_SETS });
  private readonly detector = new HotPathDetector();
  /** The rule sets of the last batches. */
  private readonly recent: string[] = [];

  of(digest: string): SetSignals {
    let signals = this.sets.get(digest);
    if (!signals) this.sets.set(digest, (signals = new SetSignals()));
    return signals;
  }

  noteRun(digest: string): void {
    this.of(digest).lastRunAt = Date.now();
    if (this.recent.push(digest) > PROFILING_WINDOW) this.recent.shift();
  }

  /** Looks only at the sets that have run lately, since it is asked before each batch. */
  wantsRecompile(digest: string): boolean {
    return this.survey(new Set(this.recent)).recompile.includes(digest);
  }

  hotPaths(): HotPaths {
    return this.survey(this.sets.keys());
  }

  drop(digest: string): void {
    this.sets.delete(digest);
  }

  /** For when the kernels themselves are gone. */
  forgetKernels(): void {
    this.recent.length = 0;
    for (const signals of this.sets.values()) signals.verdicts.clear();
  }

  private survey(digests: Iterable<string>): HotPaths {
    const runs = new Map<string, number>();
    for (const digest of this.recent) runs.set(digest, (runs.get(digest) ?? 0) + 1);
    const entries = [...digests].flatMap((key) => {
      const signals = this.sets.peek(key);
      return signals ? { key, level: signals.level, lastRunAt: signals.lastRunAt, recentRuns: runs.get(key) ?? 0 } : [];
    });
    const untried = entries.filter(({ level }) => level !== 'moderate');
    const now = Date.now();
    return {
      hot: this.detector.detectHotPaths(entries, now),
      recompile: this.detector.recommendRecompilation(untried, now).map(({ key }) => key),
      cold: this.detector.recommendDeoptimization(entries, now),
    };
  }
}
