/** What a caller may say about how its scan runs. None of it changes the hits. */
export const PRIORITIES = ['low', 'normal', 'high'] as const;
export type Priority = (typeof PRIORITIES)[number];

export const FORCED_TOPOLOGIES = [
  'sparse_frontier',
  'dense_frontier',
  'fused_dense',
  'hybrid_frontier',
  'memory_constrained',
] as const;
export const FORCED_MODES = ['interpreter', 'jit'] as const;

/** The numbers feed the launch policy; `topology` and `executionMode` force the launch. */
export interface Hints {
  readonly graphNodeCount?: number;
  readonly graphEdgeCount?: number;
  readonly frontierDensityBps?: number;
  readonly memoryPressureBps?: number;
  readonly hotOpcodeCount?: number;
  readonly hotWindowCount?: number;
  readonly requeueCount?: number;
  readonly maxPriorityAge?: number;
  readonly workgroupSizeX?: number;
  readonly workerGroups?: number;
  readonly hitCapacity?: number;
  readonly topology?: (typeof FORCED_TOPOLOGIES)[number];
  readonly executionMode?: (typeof FORCED_MODES)[number];
}
