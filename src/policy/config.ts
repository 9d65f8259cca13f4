/** What the launch policy is told. Every field is a non-negative integer, and "bps" means basis points. */

const ALL_BPS = 10_000;

export interface ConfigFields {
  /** The most lanes in a workgroup. */
  readonly workgroupSizeX: number;
  /** 0: derive it from the device's limits. */
  readonly workerGroups: number;
  /** Result slots. 0: derive it from the queue. */
  readonly hitCapacity: number;
  /** For whoever dispatches; it has no effect on a recommendation. */
  readonly timeoutMs: number;
  /** 0: unknown. */
  readonly graphNodeCount: number;
  /** 0: unknown. */
  readonly graphEdgeCount: number;
  /** The active share of the graph. 0: infer it from the queue. */
  readonly frontierDensityBps: number;
  /** The used share of memory. 0: infer it from the budget. */
  readonly memoryPressureBps: number;
  readonly residentDeviceBytes: number;
  /** 0: no ceiling. */
  readonly deviceMemoryBudgetBytes: number;
  readonly hotOpcodeCount: number;
  readonly hotWindowCount: number;
  readonly requeueCount: number;
  readonly maxPriorityAge: number;
}

/** Immutable: each builder returns a copy with the fields that it names overwritten, by zeros too. */
export class BatchDispatchConfig implements ConfigFields {
  readonly workgroupSizeX: number;
  readonly workerGroups: number;
  readonly hitCapacity: number;
  readonly timeoutMs: number;
  readonly graphNodeCount: number;
  readonly graphEdgeCount: number;
  readonly frontierDensityBps: number;
  readonly memoryPressureBps: number;
  readonly residentDeviceBytes: number;
  readonly deviceMemoryBudgetBytes: number;
  readonly hotOpcodeCount: number;
  readonly hotWindowCount: number;
  readonly requeueCount: number;
  readonly maxPriorityAge: number;

  constructor(fields: Partial<ConfigFields> = {}) {
    this.workgroupSizeX = fields.workgroupSizeX ?? 64;
    this.workerGroups = fields.workerGroups ?? 0;
    this.hitCapacity = fields.hitCapacity ?? 65_536;
    this.timeoutMs = fields.timeoutMs ?? 30_000;
    this.graphNodeCount = fields.graphNodeCount ?? 0;
    this.graphEdgeCount = fields.graphEdgeCount ?? 0;
    this.frontierDensityBps = fields.frontierDensityBps ?? 0;
    this.memoryPressureBps = fields.memoryPressureBps ?? 0;
    this.residentDeviceBytes = fields.residentDeviceBytes ?? 0;
    this.deviceMemoryBudgetBytes = fields.deviceMemoryBudgetBytes ?? 0;
    this.hotOpcodeCount = fields.hotOpcodeCount ?? 0;
    this.hotWindowCount = fields.hotWindowCount ?? 0;
    this.requeueCount = fields.requeueCount ?? 0;
    this.maxPriorityAge = fields.maxPriorityAge ?? 0;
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
