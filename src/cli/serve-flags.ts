/** The flags of `hitstream serve`. */
import { tmpdir } from 'node:os';
import { InvalidArgumentError, type Option } from 'commander';
import { LIMITS, type Limits } from '../base/limits.js';
import { BACKEND_CHOICES } from '../dispatch/backend-choice.js';
import type { Rate } from '../service/access/rate-limit.js';
import { hostNameOf, originOf } from '../service/access/sites.js';
import { clusterFlags } from './cluster-flags.js';
import { flag, limitFlags, listOf, MS_PER_UNIT, repeated, size, wholeNumber } from './flags.js';
import { s3Flags } from './s3-flags.js';

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];
const CLIENT_LIMITS: (keyof Limits)[] = [
  'headersTimeout',
  'bodyTimeout',
  'minBodyRate',
  'sendTimeout',
  'keepAliveTimeout',
  'maxConnections',
  'maxBodyMemory',
];

/** All of them, by heading. */
export function serveFlags(): Record<string, Option[]> {
  return {
    Listening: [
      flag('--port <port>', 'the port to listen on; 0 picks a free one').argParser(wholeNumber(0, 65535)).default(8080),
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
      ).argParser(listOfChecked(hostNameOf, 'Give names such as scan.example.com, with commas and without a scheme.')),
      flag(
        '--allowed-origin <origins>',
        "the Origins that are served besides the service's own (default: with keys, any)",
      ).argParser(
        listOfChecked(originOf, 'Give origins such as https://scan.example.com, with commas and without a path.'),
      ),
      flag(
        '--rate-limit <rate>',
        'the requests that each key may make, such as 100/s or 600/m (default: no limit)',
      ).argParser(rate),
      flag('--fingerprint-key <key>', 'makes fingerprints HMACs with this key; prefer the variable'),
    ],
    Devices: [
      flag('--backend <name>', 'auto uses a hardware GPU if there is one').choices(BACKEND_CHOICES).default('auto'),
      flag('--require-hardware', 'fail start-up and /readyz without a real GPU'),
      flag('--workers <count>', 'how many workers each device gets (default: by cores)').argParser(wholeNumber(1, 256)),
      flag('--batch-size <size>', 'the most input in one batch (default: by device)').argParser(size),
    ],
    Files: [
      flag('--root <dir>', 'a folder that path inputs may read; can be repeated').argParser(repeated),
      flag('--spool-dir <dir>', 'where uploads and unread hits wait').default(tmpdir(), 'the temporary folder'),
      flag('--data-dir <dir>', 'where rule sets and jobs are kept (default: nothing outlasts the process)'),
      flag('--rules-dir <dir>', 'a folder of rule files, loaded at the start as read-only sets'),
      flag('--gitleaks-default <file>', 'the rules that extend.useDefault means (default: the set named gitleaks)'),
    ],
    Cluster: clusterFlags(),
    S3: s3Flags(),
    Connections: limitFlags(CLIENT_LIMITS),
    Limits: limitFlags((Object.keys(LIMITS) as (keyof Limits)[]).filter((name) => !CLIENT_LIMITS.includes(name))),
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
