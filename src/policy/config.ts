/** What the launch policy is told. Every field is a non-negative integer, and "bps" means basis points. */

export const ALL_BPS = 10_000;

export type ConfigFields = Omit<BatchDispatchConfig, `with${string}`>;

/** Immutable: each builder returns a copy with the fields that it names overwritten, by zeros too. */
export class BatchDispatchConfig {
  /** The most lanes in a workgroup. */
  readonly workgroupSizeX: number = 64;
  /** 0: derive it from the device's limits. */
  readonly workerGroups: number = 0;
  /** Result slots. 0: derive it from the queue. */
  readonly hitCapacity: number = 65_536;
  /** For whoever dispatches; it has no effect on a recommendation. */
  readonly timeoutMs: number = 30_000;
  /** 0: unknown. */
  readonly graphNodeCount: number = 0;
  /** 0: unknown. */
  readonly graphEdgeCount: number = 0;
  /** The active share of the graph. 0: infer it from the queue. */
  readonly frontierDensityBps: number = 0;
  /** The used share of memory. 0: infer it from the budget. */
  readonly memoryPressureBps: number = 0;
  readonly residentDeviceBytes: number = 0;
  /** 0: no ceiling. */
  readonly deviceMemoryBudgetBytes: number = 0;
  readonly hotOpcodeCount: number = 0;
  readonly hotWindowCount: number = 0;
  readonly requeueCount: number = 0;
  readonly maxPriorityAge: number = 0;

  constructor(fields: Partial<ConfigFields> = {}) {
    Object.assign(this, fields);
  }

  /** Caps both shares at 100%. */
  withGraphHints(
    graphNodeCount: number,
    graphEdgeCount: number,
    frontierDensityBps: number,
    memoryPressureBps: number,
  ): BatchDispatchConfig {
    return this.with({
      graphNodeCount,
      graphEdgeCount,
      frontierDensityBps: Math.min(frontierDensityBps, ALL_BPS),
      memoryPressureBps: Math.min(memoryPressureBps, ALL_BPS),
    });
  }

  /** More may be resident than the budget allows: it is the recommendation that fails. */
  withDeviceMemoryBudget(residentDeviceBytes: number, deviceMemoryBudgetBytes: number): BatchDispatchConfig {
    return this.with({ residentDeviceBytes, deviceMemoryBudgetBytes });
  }

  withExecutionHints(
    hotOpcodeCount: number,
    hotWindowCount: number,
    requeueCount: number,
    maxPriorityAge: number,
  ): BatchDispatchConfig {
    return this.with({ hotOpcodeCount, hotWindowCount, requeueCount, maxPriorityAge });
  }

  private with(changes: Partial<ConfigFields>): BatchDispatchConfig {
    return Object.assign(new BatchDispatchConfig(this), changes);
  }
}
