/** What all of a node's cluster code needs. */
import type { Logger } from 'pino';
import type { JobHost } from '../jobs/run.js';
import type { LocalDatasets } from '../store/local-datasets.js';
import type { Storage } from './nats/storage.js';
import type { SharedRuleSets } from './rule-sets.js';

export interface NodeContext {
  readonly host: JobHost;
  /** Fails at once in an outage. */
  readonly storage: Storage;
  readonly ruleSets: SharedRuleSets;
  /** This node's own data folder. */
  readonly disk: Pick<LocalDatasets, 'list' | 'pack'>;
  /** A hash of `--fingerprint-key`. */
  readonly keyCheck: string;
  readonly shardBytes: number;
  readonly log: Logger;
}
