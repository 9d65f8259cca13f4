/**
 * The streams of a cluster: their names, and making those that are missing. Values are JSON, and one of over 64 KiB
 * becomes an object to which its key refers.
 *
 * Stream NAME-work            NAME.work.PRIORITY.ID.SHARD     an empty task; for an API key, keys.HASH precedes PRIORITY
 * Bucket NAME-jobs            format                          the version of all this
 *                             ID.job, ID.listed.*.*           a job's state, summary, owner and place in the list
 *                             ID.work.part.N, ID.work.pin.*   a shard's claim and commits; the rules in use
 *                             receipts.*.*, ID.deleted        hashes of idempotency keys; a deleted job that is still read
 * Bucket NAME-rules           SHA-256 of a set's name         its current version
 * Object store NAME-objects   rules.*.VERSION.source, ….info  rules as they were sent, while a name or job uses them
 *                             ID.work.…                       uploads, options, inline rules and lists of inputs
 *                             ID.events.…, ID.log.…           hits and skips as NDJSON, and their order
 *
 * What begins with ID.work goes when the job ends, and the rest when it is deleted or expires.
 */
import {
  AckPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  RetentionPolicy,
  type JetStreamClient,
  type JetStreamManager,
} from '@nats-io/jetstream';
import { Kvm } from '@nats-io/kv';
import { Objm } from '@nats-io/obj';
import { nanos } from '@nats-io/transport-node';
import { PRIORITIES } from '../../../dispatch/hints.js';
import { CLUSTER_DEFAULTS, type ClusterSettings } from '../settings.js';
import { isConflict } from './faults.js';

/** The version of all that a cluster keeps in NATS. */
const FORMAT = '2';
/** What this version kept is read as it is. Its nodes cannot read today's checkpoints, so it is renumbered. */
const EARLIER_FORMAT = '1';
const FORMAT_KEY = 'format';

export class Layout {
  readonly name: string;
  readonly ackWaitMs: number;
  readonly jobs: string;
  readonly rules: string;
  readonly objects: string;
  readonly work: string;
  private readonly replicas: number;

  constructor(settings: ClusterSettings) {
    const name = (this.name = settings.natsName ?? CLUSTER_DEFAULTS.name);
    if (!/^[\w-]{1,32}$/.test(name)) throw new Error('--nats-name takes 1 to 32 letters, digits, - and _');
    this.ackWaitMs = settings.natsAckWait ?? CLUSTER_DEFAULTS.ackWaitMs;
    this.replicas = settings.natsReplicas ?? CLUSTER_DEFAULTS.replicas;
    this.jobs = `${name}-jobs`;
    this.rules = `${name}-rules`;
    this.objects = `${name}-objects`;
    this.work = `${name}-work`;
  }

  /** Any number of nodes may do this at once. */
  async provide(js: JetStreamClient, jsm: JetStreamManager): Promise<void> {
    const { replicas } = this;
    // A direct read may be answered by a replica that is behind.
    const bucket = { history: 1, replicas, allow_direct: false };
    const jobs = await new Kvm(js).create(this.jobs, { ...bucket });
    const found = await jobs.get(FORMAT_KEY);
    if (!found || found.string() === EARLIER_FORMAT) {
      await jobs.put(FORMAT_KEY, FORMAT, { previousSeq: found?.revision ?? 0 }).catch((error: unknown) => {
        if (!isConflict(error)) throw error;
      });
    }
    const format = (await jobs.get(FORMAT_KEY))?.string();
    if (format !== FORMAT) {
      throw new Error(
        `the format of "${this.name}" is version ${format ?? '?'}, and this release reads version ${FORMAT}`,
      );
    }
    await new Kvm(js).create(this.rules, { ...bucket });
    await new Objm(js).create(this.objects, { replicas });
    await jsm.streams.info(this.work).catch((error: unknown) => {
      if (!(error instanceof JetStreamApiError && error.code === JetStreamApiCodes.StreamNotFound)) throw error;
      const subjects = [`${this.name}.work.>`];
      return jsm.streams.add({
        name: this.work,
        subjects,
        retention: RetentionPolicy.Workqueue,
        num_replicas: replicas,
      });
    });
    for (const priority of PRIORITIES) await this.provideConsumer(jsm, priority);
  }

  /** For the tasks whose subjects go on with these words after `NAME.work`. Gives its name. */
  async provideConsumer(jsm: JetStreamManager, words: string): Promise<string> {
    const name = words.replaceAll('.', '_');
    const known = await jsm.consumers.info(this.work, name).catch(() => undefined);
    const ack_wait = nanos(this.ackWaitMs);
    if (!known) {
      await jsm.consumers.add(this.work, {
        durable_name: name,
        filter_subject: `${this.name}.work.${words}.>`,
        ack_policy: AckPolicy.Explicit,
        ack_wait,
        max_ack_pending: -1,
      });
    } else if (known.config.ack_wait !== ack_wait) {
      await jsm.consumers.update(this.work, name, { ack_wait });
    }
    return name;
  }
}
