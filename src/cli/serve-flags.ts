/** The flags of `hitstream serve`. */
import { tmpdir } from 'node:os';
import { InvalidArgumentError, type Option } from 'commander';
import { DAY_MS, MS_PER_UNIT, type Limits } from '../base/limits.js';
import { BACKEND_CHOICES } from '../dispatch/backend-choice.js';
import { S3_DEFAULTS } from '../inputs/s3/settings.js';
import type { Rate } from '../service/access/rate-limit.js';
import { hostNameOf, originOf } from '../service/access/sites.js';
import { CLUSTER_DEFAULTS } from '../service/cluster/settings.js';
import { countFlag, flag, limitFlags, listOf, repeated, size, sizeFlag, timeFlag, wholeNumber } from './flags.js';

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];
const CLIENT_LIMITS: (keyof Limits)[] = [
  'headersTimeout',
  'bodyTimeout',
  'minBodyRate',
  'sendTimeout',
  'keepAliveTimeout',
  'heartbeatInterval',
  'maxConnections',
  'maxBodyMemory',
];

/** All of them, by heading. */
export function serveFlags(): Record<string, Option[]> {
  return {
    Listening: [
      flag('--port <port>', 'the port to listen on; 0 picks a free one', wholeNumber(0, 65535)).default(8080),
      flag('--host <host>', 'the address to listen on; any but loopback needs a key').default('127.0.0.1'),
      flag('--tls-cert <file>', 'serve HTTPS with this PEM certificate, followed by its chain'),
      flag('--tls-key <file>', "the certificate's private key, as PEM without a passphrase"),
      flag('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info'),
    ],
    Access: [
      flag('--api-key <key>', 'an admin key; prefer the variable, which other users cannot list'),
      flag('--api-keys-file <file>', 'more keys, one a line: scan or admin, the key, and optionally a name'),
      flag(
        '--allowed-host <names>',
        'the Host names that are served besides loopback (default: with keys, any)',
        listOfChecked(hostNameOf, 'Give names such as scan.example.com, with commas and without a scheme.'),
      ),
      flag(
        '--allowed-origin <origins>',
        "the Origins that are served besides the service's own (default: with keys, any)",
        listOfChecked(originOf, 'Give origins such as https://scan.example.com, with commas and without a path.'),
      ),
      flag(
        '--rate-limit <rate>',
        'the requests that each key may make, such as 100/s or 600/m (default: no limit)',
        rate,
      ),
      flag('--fingerprint-key <key>', 'makes fingerprints HMACs with this key; prefer the variable'),
      flag('--redact-key <key>', "for a redaction's tokens, unless a request has its own; prefer the variable"),
    ],
    Devices: [
      flag('--backend <name>', 'auto uses a hardware GPU if there is one').choices(BACKEND_CHOICES).default('auto'),
      flag('--require-hardware', 'fail start-up and /readyz without a real GPU'),
      flag('--workers <count>', 'how many workers each device gets (default: by cores)', wholeNumber(1, 256)),
      flag('--batch-size <size>', 'the most input in one batch (default: by device)', size),
    ],
    Files: [
      flag('--root <dir>', 'a folder that path inputs may read; can be repeated', repeated),
      flag('--spool-dir <dir>', 'where uploads and unread hits wait').default(tmpdir(), 'the temporary folder'),
      flag('--data-dir <dir>', "where rule sets, jobs and datasets are kept (default: the user's data folder)"),
      flag('--no-data-dir', 'keep them in a temporary folder, which is removed when the service stops'),
      flag('--rules-dir <dir>', 'a folder of rule files, loaded at the start as read-only sets'),
      flag('--gitleaks-default <file>', 'the rules that extend.useDefault means (default: the set named gitleaks)'),
    ],
    Cluster: clusterFlags(),
    S3: s3Flags(),
    Connections: limitFlags((name) => CLIENT_LIMITS.includes(name)),
    Limits: limitFlags((name) => !CLIENT_LIMITS.includes(name)),
  };
}

function listOfChecked(read: (item: string) => string | undefined, advice: string): ReturnType<typeof listOf> {
  return (text, earlier = []) => {
    const items = listOf()(text).map(read);
    if (!items.every((item) => item !== undefined)) throw new InvalidArgumentError(advice);
    return [...earlier, ...items];
  };
}

/** A bare number is for a second, and 0 is no limit. */
export function rate(text: string): Rate {
  const [, count, periods = '1', unit = 's'] =
    /^(\d{1,15})(?: ?\/ ?([1-9]\d{0,5})?([smhd])(?:ec|econd|in|inute|our|ay)?)?$/.exec(text) ?? [];
  if (count === undefined) throw new InvalidArgumentError('Give requests and a time, such as 100/s, 600/m or 50/10s.');
  return { count: Number(count), periodMs: Number(periods) * MS_PER_UNIT[unit]! };
}

function clusterFlags(): Option[] {
  const { name, replicas, ackWaitMs, shardBytes } = CLUSTER_DEFAULTS;
  return [
    // It has no parser, since the error for a bad value would repeat the password in it.
    flag('--nats <urls>', 'the NATS servers of a cluster, with commas: nats://[user:password@]host[:port], or tls://'),
    flag('--nats-name <name>', "begins the names of the cluster's streams and subjects").default(name),
    countFlag('--nats-replicas', 'how many NATS servers keep each stream, when it is first made', replicas, 5),
    flag('--nats-token <token>', 'the token that NATS asks for'),
    flag('--nats-creds <file>', 'a NATS credentials file, with a user JWT and its seed'),
    flag('--nats-ca <file>', "the PEM certificate that signed NATS' own; requires TLS"),
    flag('--nats-cert <file>', 'a PEM client certificate for NATS; requires TLS'),
    flag('--nats-key <file>', 'the PEM key of --nats-cert'),
    timeFlag(
      '--nats-ack-wait',
      'how long a silent node keeps its share of a job before another takes it over',
      ackWaitMs,
      DAY_MS,
    ),
    sizeFlag('--job-part-size', 'about how much of a job a node of a cluster takes at a time', shardBytes),
  ];
}

function s3Flags(): Option[] {
  const { region, attempts, timeoutMs, cacheBytes } = S3_DEFAULTS;
  return [
    flag(
      '--s3-bucket <name>',
      'a bucket, or bucket/folder, that s3 inputs may read; can be repeated, or have commas',
      withCommas,
    ),
    flag('--s3-endpoint <url>', "an S3-compatible server (default: AWS_ENDPOINT_URL, else Amazon's)", endpoint),
    flag('--s3-region <name>', `the region that requests are signed for (default: AWS_REGION, else ${region})`),
    flag(
      '--s3-addressing <style>',
      "whether a bucket's name is in the path or the host (default: path with an endpoint)",
    ).choices(['path', 'virtual']),
    flag('--s3-anonymous', 'read public buckets without credentials'),
    countFlag('--s3-attempts', 'how many tries in a row an S3 request gets', attempts),
    timeFlag('--s3-timeout', 'how long an S3 request may be silent before it is tried again', timeoutMs),
    sizeFlag('--s3-cache-size', "the most disk that the datasets' copies of objects take", cacheBytes),
  ];
}

/** Not at spaces, which a folder's name may have. */
function withCommas(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((entry) => entry.trim())].filter(Boolean);
}

function endpoint(text: string): string {
  if (text === '' || (/^https?:\/\//.test(text) && URL.canParse(text))) return text;
  throw new InvalidArgumentError('Give a URL such as https://s3.example.com or http://127.0.0.1:8333.');
}
