/** What a caller may say about how its scan runs. None of it changes the hits. */
import { EXECUTION_MODES, TOPOLOGIES } from '../policy/launch.js';

export const PRIORITIES = ['low', 'normal', 'high'] as const;
export type Priority = (typeof PRIORITIES)[number];

export const FORCED_TOPOLOGIES = TOPOLOGIES.filter((topology) => topology !== 'empty');
export const FORCED_MODES = EXECUTION_MODES;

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
