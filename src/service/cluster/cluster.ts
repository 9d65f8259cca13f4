/** Joins a cluster. This is the only file of the folder, besides the settings, that the rest imports. */
import { scrypt } from 'node:crypto';
import { promisify } from 'node:util';
import type { Logger } from 'pino';
import type { Admission } from '../../scan/admission.js';
import type { SharedAdditions } from '../datasets/additions.js';
import type { Jobs } from '../jobs/jobs.js';
import type { JobHost } from '../jobs/run.js';
import type { Store } from '../store/local.js';
import type { RuleSetRecords } from '../store/store.js';
import { ClusterJobs } from './jobs.js';
import { Link } from './nats/link.js';
import { Storage } from './nats/storage.js';
import { sharedAdditions } from './receipts.js';
import { SharedRuleSets } from './rule-sets.js';
import { CLUSTER_DEFAULTS, type ClusterSettings } from './settings.js';

export interface Cluster {
  readonly ruleSets: RuleSetRecords;
  readonly additions: SharedAdditions;
  jobsFor(host: JobHost, admission: Admission): Jobs;
  /** Throws while NATS is away. */
  check(): void;
  close(): Promise<void>;
}

const KEY_CHECK_TOPIC = 'fingerprints';

/** `local` keeps what stays on this node. */
export async function joinCluster(
  settings: ClusterSettings & { readonly fingerprintKey?: string | undefined },
  local: Store,
  log: Logger,
): Promise<Cluster> {
  const link = await Link.open(settings, log);
  const { name } = link.layout;
  const keyCheck = await checkOf(settings.fingerprintKey, name);
  if (((await link.inquire(KEY_CHECK_TOPIC)) ?? keyCheck) !== keyCheck) {
    await link.close();
    throw new Error(
      `--fingerprint-key differs from that of the running nodes of "${name}": give all the same, or none`,
    );
  }
  link.listen(KEY_CHECK_TOPIC, () => keyCheck);
  log.info({ cluster: name, server: link.nc.getServer(), version: link.nc.info?.version }, 'Joined the cluster');

  const storage = new Storage(link, link.quick);
  const ruleSets = new SharedRuleSets(storage);
  const shardBytes = settings.jobPartSize ?? CLUSTER_DEFAULTS.shardBytes;
  const node = { storage, ruleSets, disk: local.datasets, keyCheck, shardBytes, log };
  return {
    ruleSets,
    additions: sharedAdditions(storage),
    jobsFor: (host, admission) => new ClusterJobs({ ...node, host }, admission),
    check: () => link.check(),
    close: () => link.close(),
  };
}

/** A slow hash, since whoever reads NATS could otherwise try keys against it. */
async function checkOf(fingerprintKey: string | undefined, salt: string): Promise<string> {
  if (fingerprintKey === undefined) return 'none';
  return ((await promisify(scrypt)(fingerprintKey, salt, 16)) as Buffer).toString('hex');
}
