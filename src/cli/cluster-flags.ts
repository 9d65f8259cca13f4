/** The flags of `hitstream serve` that join a cluster. */
import type { Option } from 'commander';
import { DAY_MS, formatAmount } from '../base/limits.js';
import { CLUSTER_DEFAULTS } from '../service/cluster/settings.js';
import { duration, flag, size, wholeNumber } from './flags.js';

export function clusterFlags(): Option[] {
  const { name, replicas, ackWaitMs, shardBytes } = CLUSTER_DEFAULTS;
  return [
    // It has no parser, since the error for a bad value would repeat the password in it.
    flag('--nats <urls>', 'the NATS servers of a cluster, with commas: nats://[user:password@]host[:port], or tls://'),
    flag('--nats-name <name>', "begins the names of the cluster's streams and subjects").default(name),
    flag('--nats-replicas <count>', 'how many NATS servers keep each stream, when it is first made')
      .argParser(wholeNumber(1, 5))
      .default(replicas),
    flag('--nats-token <token>', 'the token that NATS asks for'),
    flag('--nats-creds <file>', 'a NATS credentials file, with a user JWT and its seed'),
    flag('--nats-ca <file>', "the PEM certificate that signed NATS' own; requires TLS"),
    flag('--nats-cert <file>', 'a PEM client certificate for NATS; requires TLS'),
    flag('--nats-key <file>', 'the PEM key of --nats-cert'),
    flag('--nats-ack-wait <ms>', 'how long a silent node keeps its share of a job before another takes it over')
      .argParser(duration(DAY_MS))
      .default(ackWaitMs, formatAmount(ackWaitMs, 'ms')),
    flag('--job-part-size <size>', 'about how much of a job a node of a cluster takes at a time')
      .argParser(size)
      .default(shardBytes, formatAmount(shardBytes, 'bytes')),
  ];
}
