/** How a service joins a cluster. The command line reads this file, so it loads no NATS library. */
import { MiB } from '../../base/limits.js';

export interface ClusterSettings {
  /** URLs with commas. Without any, the service is alone and uses the embedded store. */
  readonly nats?: string | undefined;
  readonly natsName?: string | undefined;
  readonly natsReplicas?: number | undefined;
  readonly natsToken?: string | undefined;
  /** These four are paths. */
  readonly natsCreds?: string | undefined;
  readonly natsCa?: string | undefined;
  readonly natsCert?: string | undefined;
  readonly natsKey?: string | undefined;
  /** In milliseconds. */
  readonly natsAckWait?: number | undefined;
  readonly jobPartSize?: number | undefined;
}

export const CLUSTER_DEFAULTS = { name: 'hitstream', replicas: 1, ackWaitMs: 30_000, shardBytes: 256 * MiB } as const;
