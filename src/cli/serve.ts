/** `hitstream serve`. */
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter } from 'node:path';
import type { Command } from 'commander';
import { LIMITS, type Limits } from '../limits.js';
import { BACKEND_CHOICES, type BackendChoice } from '../queue/backend-choice.js';
import { clusterFlags } from './cluster-flags.js';
import { size, flag, limitFlags, longestFor, repeated, wholeNumber } from './flags.js';
import { s3Flags } from './s3-flags.js';

interface ServeFlags extends Limits {
  port: number;
  host: string;
  backend: BackendChoice;
  workers?: number;
  batchSize?: number;
  root?: string[];
  spoolDir: string;
  dataDir?: string;
  rulesDir?: string;
  gitleaksDefault?: string;
  fingerprintKey?: string;
  logLevel: string;
}

const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'];
/** Lines are gathered and written in the background. If nobody reads them, those past the maximum are lost. */
const LOG_BUFFER = { sync: false, minLength: 8192, maxLength: 64 * 1024 * 1024, periodicFlush: 25 };
/** How long answers that are under way get after the scans have ended. */
const LAST_WORDS_MS = 1000;

export function addServeCommand(program: Command): void {
  // Kubernetes sets this for a service named hitstream.
  if (process.env.HITSTREAM_PORT?.startsWith('tcp://')) delete process.env.HITSTREAM_PORT;

  const options = [
    flag('--port <port>', 'the port to listen on; 0 picks a free one').argParser(wholeNumber(0, 65535)).default(8080),
    flag('--host <host>', 'the address to listen on').default('127.0.0.1'),
    flag('--backend <name>', 'auto uses a hardware GPU if there is one').choices(BACKEND_CHOICES).default('auto'),
    flag('--workers <count>', 'how many workers each device gets (default: by cores)').argParser(wholeNumber(1, 256)),
    flag('--batch-size <size>', 'the most input in one batch (default: by device)').argParser(size),
    flag('--root <dir>', 'a folder that path inputs may read; can be repeated').argParser(repeated),
    flag('--spool-dir <dir>', 'where uploads and unread hits wait').default(tmpdir(), 'the temporary folder'),
    flag('--data-dir <dir>', 'where rule sets and jobs are kept (default: nothing outlasts the process)'),
    flag('--rules-dir <dir>', 'a folder of rule files, loaded at the start as read-only sets'),
    flag('--gitleaks-default <file>', 'the rules that extend.useDefault means (default: the set named gitleaks)'),
    flag('--fingerprint-key <key>', 'makes fingerprints HMACs with this key'),
    flag('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info'),
    ...clusterFlags(),
    ...s3Flags(),
    ...limitFlags(Object.keys(LIMITS) as (keyof Limits)[]),
  ];
  const command = program.command('serve').description('Starts the HTTP service.');
  for (const option of options) command.addOption(option);
  command.action((flags: ServeFlags) => {
    const isFromVariable = command.getOptionValueSource('root') === 'env';
    const roots = (flags.root ?? []).flatMap((root) => (isFromVariable ? root.split(delimiter).filter(Boolean) : root));
    return serve(flags, roots);
  });
}

async function serve(flags: ServeFlags, roots: string[]): Promise<void> {
  // Loaded late, so that `--help` and a mistyped flag answer at once.
  const [{ pino, destination }, { buildApp }, { Service }] = await Promise.all([
    import('pino'),
    import('../app.js'),
    import('../service.js'),
  ]);
  const log = pino({ level: flags.logLevel }, destination(LOG_BUFFER));
  // Before jobs resume, so that an early signal is a clean stop too.
  const stopping = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  const service = await Service.start({ ...flags, roots, limits: flags }, log);
  try {
    const { kind, devices, reason } = service.backend;
    for (const { info, pool } of devices)
      log.info(
        { backend: kind, device: info.name, software: info.isSoftware, workers: pool.size },
        `Scanning with the ${kind} backend, because ${reason}`,
      );
    if (!flags.dataDir) log.warn('Without --data-dir, no rule set or job will outlast this process');
    const app = await buildApp(service, log);
    await app.listen({ port: flags.port, host: flags.host });
    if (!/^(127\.|::1$)/.test((app.server.address() as AddressInfo).address)) {
      log.warn('Listening beyond loopback without authentication: anyone who can connect can scan every --root');
    }
    await stopping;
    log.info('Stopping');
    const deadline = setTimeout(
      () => app.server.closeAllConnections(),
      Math.min(flags.drainTimeout + LAST_WORDS_MS, longestFor('drainTimeout')),
    );
    // The port stays open meanwhile, so that callers and probes get a 503 rather than a refusal.
    await service.drain();
    // A connection that was busy at first would otherwise stay open until its keep-alive ran out.
    const sweeper = setInterval(() => app.server.closeIdleConnections(), 50);
    await app.close();
    clearTimeout(deadline);
    clearInterval(sweeper);
  } finally {
    await service.close();
  }
}
