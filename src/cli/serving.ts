/** Runs the service until a signal stops it. */
import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import type { Server } from 'node:http';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { Server as TlsServer } from 'node:tls';
import { setImmediate } from 'node:timers/promises';
import type { Logger } from 'pino';
import { asError } from '../base/errors.js';
import { KiB, MAX_TIMER_MS, MiB, type Limits } from '../base/limits.js';
import { restWhenQuiet, stopMemoryReducer, whenResting } from '../base/rest.js';
import { keepSpeedSteady, optimiseLater } from '../base/steady.js';
import { Access, type AccessSettings } from '../service/access/access.js';
import { addressesFor } from '../service/access/address.js';
import { readCertificate, type TlsSettings } from '../service/access/tls.js';
import type { Service, Settings } from '../service/service.js';

export interface ServeFlags
  extends Limits, AccessSettings, TlsSettings, Omit<Settings, 'roots' | 'limits' | 'dataDir'> {
  dataDir?: string | false;
  port: number;
  host: string;
  root?: string[];
  logLevel: string;
}

/** Lines are gathered and written in the background. If nobody reads them, those past the maximum are lost. */
const LOG_BUFFER = { sync: false, minLength: 48 * KiB, maxWrite: 64 * KiB, maxLength: 64 * MiB, periodicFlush: 25 };
/** How long answers that are under way get after the scans have ended. */
const ANSWER_GRACE_MS = 1000;

export async function serve(flags: ServeFlags, roots: string[]): Promise<void> {
  keepSpeedSteady();
  optimiseLater();
  const access = new Access(flags);
  const certificate = readCertificate(flags);
  const [address, ...otherAddresses] = await addressesFor(flags.host, access.keyCount > 0);
  // Loaded late, so that a fault in the settings above is reported at once.
  const [{ pino, destination }, { buildApp }, { Service }] = await Promise.all([
    import('pino'),
    import('../../routes/app.js'),
    import('../service/service.js'),
  ]);
  // Given strings, it would copy and measure all the lines that wait, for each new one.
  const lines = destination({ ...LOG_BUFFER, contentMode: 'buffer' });
  const log = pino({ level: flags.logLevel }, { write: (line) => lines.write(Buffer.from(line) as unknown as string) });
  // Before jobs resume, so that an early signal is a clean stop too.
  const canReload = flags.apiKeysFile !== undefined || certificate !== undefined;
  const stopSignals = ['SIGINT', 'SIGTERM', ...(canReload ? [] : ['SIGHUP'])];
  const stopping = Promise.race(stopSignals.map((signal) => once(process, signal)));
  const dataDir = await dataDirOf(flags);
  stopMemoryReducer();
  const service = await Service.start({ ...flags, roots, dataDir, limits: flags }, log);
  try {
    service.warmUp();
    const { kind, devices, reason } = service.backend;
    for (const { info, pool } of devices)
      log.info(
        { backend: kind, device: info.name, software: info.isSoftware, workers: pool.size },
        `Scanning with the ${kind} backend, because ${reason}`,
      );
    if (dataDir) log.info({ dataDir }, `The data folder is ${dataDir}`);
    else log.warn('With --no-data-dir, what this process stores on its disk is lost when it stops');
    describeKeys(access, log);
    hideSecrets(flags, service);
    const app = await buildApp(service, log, access, certificate);
    if (canReload)
      process.on('SIGHUP', () => {
        hideSecrets(flags, service);
        reload(flags, access, app.server, log);
      });
    await app.listen({ port: flags.port, host: address! });
    const stopOthers = alsoListen(app.server, otherAddresses);
    whenResting(() => service.spool.dropMemory());
    const resting = restWhenQuiet();
    service.queue.on('batch', ({ bytes }) => resting.noteScanned(bytes));
    await stopping;
    // Requests that were read before the signal may still be waiting for their burst.
    await setImmediate();
    log.info('Stopping');
    const deadline = setTimeout(
      () => app.server.closeAllConnections(),
      Math.min(flags.drainTimeout + ANSWER_GRACE_MS, MAX_TIMER_MS),
    );
    // The port stays open meanwhile, so that callers and probes get a 503 rather than a refusal.
    await service.drain();
    // A connection that was busy at first would otherwise stay open until its keep-alive ran out.
    const sweeper = setInterval(() => app.server.closeIdleConnections(), 50);
    const othersClosed = stopOthers();
    await app.close();
    await othersClosed;
    clearTimeout(deadline);
    clearInterval(sweeper);
  } finally {
    await service.close();
  }
}

async function dataDirOf({ dataDir, nats, port }: ServeFlags): Promise<string | undefined> {
  if (dataDir === false) return undefined;
  if (dataDir) return dataDir;
  const { data } = (await import('env-paths')).default('hitstream', { suffix: '' });
  // Several nodes of a cluster may run on one machine.
  return nats ? join(data, `node-${port}`) : data;
}

/** Hands the connections at more addresses to `server`, as far as they can be bound. */
function alsoListen(server: Server, addresses: readonly string[]): () => Promise<unknown> {
  const { port } = server.address() as AddressInfo;
  const listeners = addresses.map((address) =>
    createServer({ allowHalfOpen: true, noDelay: true }, (socket) => server.emit('connection', socket))
      .on('error', () => undefined)
      .listen(port, address),
  );
  return () => Promise.all(listeners.map((listener) => new Promise((resolve) => listener.close(resolve))));
}

/** Keeps the service's own secret files out of scans, where one key's holder could read the other keys. */
function hideSecrets({ apiKeysFile, tlsKey, natsCreds, natsKey }: ServeFlags, { roots }: Service): void {
  for (const path of [apiKeysFile, tlsKey, natsCreds, natsKey])
    if (path !== undefined && existsSync(path)) roots.hide([realpathSync(path)]);
}

function describeKeys({ keyCount, weakKeys }: Access, log: Logger): void {
  log.info({ keys: keyCount }, keyCount > 0 ? 'Requests need an API key' : 'Without API keys, only loopback is served');
  if (weakKeys.length > 0) log.warn({ names: weakKeys }, 'Some API keys are short enough to be guessed');
}

function reload(settings: TlsSettings, access: Access, server: Server, log: Logger): void {
  try {
    access.loadKeys();
    describeKeys(access, log);
  } catch (error) {
    log.error({ reason: asError(error).message }, 'The keys stay as they were');
  }
  try {
    const certificate = readCertificate(settings);
    if (certificate && server instanceof TlsServer) server.setSecureContext(certificate);
  } catch (error) {
    log.error({ reason: asError(error).message }, 'The certificate stays as it was');
  }
  log.info('Reloading has ended');
}
