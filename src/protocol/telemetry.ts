/** What is reported about each batch. */
import type { ConfigFields } from '../policy/config.js';
import type { DeviceLimits, Recommendation, Topology } from '../policy/launch.js';
import type { ScanRoofline } from '../policy/roofline.js';
import type { Launch } from './launch.js';
import type { Measures } from './worker.js';

/** What the policy was asked, in the form that `POST /v1/plan` takes. */
export interface PolicyRequest {
  readonly config: ConfigFields;
  readonly limits: DeviceLimits;
  readonly queueLen: number;
  readonly previousTopology?: Topology;
}

export interface BatchTelemetry extends Measures {
  readonly batchId: number;
  readonly backend: 'gpu' | 'cpu';
  readonly device: string;
  /** How many scans shared the batch. */
  readonly jobs: number;
  readonly bytes: number;
  readonly request: PolicyRequest;
  readonly recommendation: Recommendation;
  readonly launched: Pick<Launch, 'topology' | 'executionMode' | 'workgroupSizeX' | 'workerGroups' | 'hitCapacity'>;
  /** The device's ceilings, and what this batch reached on it, in MiB a second. */
  readonly roofline: ScanRoofline & { readonly achieved: number };
}
