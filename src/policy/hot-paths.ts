/** Says which cached kernels deserve a better compile and which can go. It only reads: acting is up to the caller. */

/** From the least optimised to the most. */
export const OPTIMIZATION_LEVELS = ['none', 'basic', 'moderate', 'aggressive'] as const;
export type OptimizationLevel = (typeof OPTIMIZATION_LEVELS)[number];

export interface JitConfig {
  readonly initialOptimization: OptimizationLevel;
  readonly hotPathOptimization: OptimizationLevel;
  /** The recent runs that make an entry hot. */
  readonly hotPathThreshold: number;
  /** The most keys at `hotPathOptimization` or above, counting those that are recommended for it. */
  readonly maxSpecializations: number;
  /** Whether the caller acts on advice, which is given either way. */
  readonly enableAdaptiveOptimization: boolean;
  /** A run is recent while it is among this many last runs of the whole cache. */
  readonly profilingWindow: number;
  readonly cacheSize: number;
  readonly enableDeoptimization: boolean;
}

const DEFAULT_JIT_CONFIG: JitConfig = {
  initialOptimization: 'basic',
  hotPathOptimization: 'aggressive',
  hotPathThreshold: 10,
  maxSpecializations: 5,
  enableAdaptiveOptimization: true,
  profilingWindow: 100,
  cacheSize: 1000,
  enableDeoptimization: true,
};

export interface PathEntry {
  readonly key: string;
  readonly level: OptimizationLevel;
  /** Its runs within the profiling window. */
  readonly recentRuns: number;
  /** In milliseconds. Until it has run, the time that it was stored. */
  readonly lastRunAt: number;
}

/** The window moves only when something runs, so in a quiet cache it takes the clock to cool an entry. */
const MAX_IDLE_MS = 300_000;

const isIdle = ({ lastRunAt }: PathEntry, now: number): boolean => now - lastRunAt > MAX_IDLE_MS;

export class HotPathDetector {
  readonly config: JitConfig;

  constructor(config: Partial<JitConfig> = {}) {
    this.config = { ...DEFAULT_JIT_CONFIG, ...config };
  }

  /** The hot keys, hottest first. */
  detectHotPaths(entries: readonly PathEntry[], now: number): string[] {
    return this.hottestFirst(entries, now).map(({ key }) => key);
  }

  /** The hottest keys below the hot level, as many as there is room for. An entry keeps its place until it is removed. */
  recommendRecompilation(entries: readonly PathEntry[], now: number): { key: string; level: OptimizationLevel }[] {
    const { hotPathOptimization: level, maxSpecializations } = this.config;
    const hotRank = OPTIMIZATION_LEVELS.indexOf(level);
    const isSpecialised = (entry: PathEntry): boolean => OPTIMIZATION_LEVELS.indexOf(entry.level) >= hotRank;
    const room = Math.max(0, maxSpecializations - entries.filter(isSpecialised).length);
    return this.hottestFirst(entries, now)
      .filter((entry) => !isSpecialised(entry))
      .slice(0, room)
      .map(({ key }) => ({ key, level }));
  }

  /** The keys to remove: those that are idle, however busy they once were. */
  recommendDeoptimization(entries: readonly PathEntry[], now: number): string[] {
    if (!this.config.enableDeoptimization) return [];
    return entries.filter((entry) => isIdle(entry, now)).map(({ key }) => key);
  }

  private hottestFirst(entries: readonly PathEntry[], now: number): PathEntry[] {
    return entries
      .filter((entry) => entry.recentRuns >= this.config.hotPathThreshold && !isIdle(entry, now))
      .sort((a, b) => b.recentRuns - a.recentRuns || b.lastRunAt - a.lastRunAt);
  }
}
