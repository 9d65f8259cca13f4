/** `npm run bench:soak`: a long mix of good, cut and malformed requests, after which the service must be as it was. */
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, Option } from 'commander';
import { DAY_MS, MiB } from '../src/base/limits.js';
import { duration, wholeNumber } from '../src/cli/flags.js';
import { BACKEND_CHOICES } from '../src/dispatch/backend-choice.js';
import { Server } from './server.js';
import { Caller, jsonRequest } from './soak/caller.js';
import { checksOf, type Measured } from './soak/checks.js';
import { RULE_SET, RULES } from './soak/content.js';
import { writeFiles } from './soak/files.js';
import { ask, Gauges, sum, type Holdings } from './soak/gauges.js';
import { Random } from './soak/random.js';
import { removeLeftovers } from './soak/stored.js';
import { MIX, Tally, Traffic } from './soak/traffic.js';
import { printTable } from './table.js';

const WARM_UP_SHARE = 0.3;
const SAMPLES = 60;
/** Workers keep their device buffers until a sweep, once a minute, finds their rule sets unused for five minutes. */
const [COLD_AFTER_MS, SWEEP_MS] = [301_000, 60_000];
const SETTLE_MS = 20_000;

const flags = new Command('npm run bench:soak --')
  .addOption(new Option('--backend <name>', 'the backend').choices(BACKEND_CHOICES).default('auto'))
  .option('--duration <time>', 'how long requests are sent, such as 90s', duration(DAY_MS), 600_000)
  .option('--concurrency <count>', 'how many callers send them', wholeNumber(1, 256), 8)
  .option('--seed <text>', 'decides what each caller sends', '1')
  .addOption(new Option('--only <kind...>', 'the kinds of request').choices(Object.keys(MIX)))
  .addOption(
    new Option('--sabotage', 'put faults into the service, and succeed only if every check then fails').implies({
      duration: 60_000,
    }),
  )
  .parse()
  .opts<{ backend: string; duration: number; concurrency: number; seed: string; only?: string[]; sabotage?: true }>();

const scratch = mkdtempSync(join(tmpdir(), 'hitstream-soak-'));
const [root, probes, writable] = [join(scratch, 'root'), join(scratch, 'probes'), join(scratch, 'writable')];
const key = randomBytes(24).toString('hex');
const tally = new Tally();

function startServer(): Promise<Server> {
  for (const folder of [root, writable]) mkdirSync(folder);
  ask(probes, { id: 0, skipMs: 0 });
  const preloads = [`--require=${JSON.stringify(fileURLToPath(new URL('./soak/probe.cjs', import.meta.url)))}`];
  if (flags.sabotage) preloads.push(`--import=${new URL('./soak/sabotage.js', import.meta.url).href}`);
  const env = {
    HITSTREAM_API_KEY: key,
    NODE_OPTIONS: ['--expose-gc', ...preloads].join(' '),
    SOAK_PROBES: probes,
    TMPDIR: writable,
  };
  return Server.start(flags.backend, ['--root', root, '--data-dir', join(writable, 'data'), '--job-ttl', '2m'], {
    // Not its bundle, since sabotage changes the modules.
    main: fileURLToPath(new URL('../src/cli/program.js', import.meta.url)),
    env,
    onLog: (line) => tally.onLog(line),
    onStderr: (line) => tally.complain(line),
  });
}

async function soak(server: Server): Promise<Measured> {
  const files = writeFiles(root, new Random(flags.seed));
  const target = { url: server.url, key, files, onRequest: (status?: number) => tally.onRequest(status) };
  const traffic = new Traffic(target, tally, flags.only ?? Object.keys(MIX), flags);
  const overseer = new Caller(target, new Random(flags.seed));
  const gauges = new Gauges(server, overseer, probes, writable);

  await overseer.read(jsonRequest('PUT', `/v1/rulesets/${RULE_SET}`, { rules: RULES }), 201);
  while ((await gauges.holdings())['busy workers']! > 0) await sleep(200);
  const fresh = await gauges.insides();
  const idle = await gauges.holdings();

  /** Waits until all but `spared` are back at their idle level, for at most `ms`. */
  async function rest(ms: number, spared?: string): Promise<Holdings> {
    for (const end = Date.now() + ms; ;) {
      await removeLeftovers(overseer);
      const now = await gauges.holdings();
      if (Date.now() > end || Object.keys(now).every((name) => name === spared || now[name]! <= idle[name]!))
        return now;
      await sleep(500);
    }
  }

  async function load(phase: string, ms: number): Promise<number[]> {
    const samples: number[] = [];
    const end = Date.now() + ms;
    const sampler = setInterval(() => {
      const byProcess = gauges.residentBytes();
      if (samples.push(sum(byProcess)) % (SAMPLES / 6) > 0) return;
      const resident = byProcess.map((bytes) => Math.round(bytes / MiB)).join(' + ');
      console.log(`${phase}: ${tally.requests} requests, ${resident} MiB resident`);
    }, ms / SAMPLES);
    await traffic.send(() => Date.now() < end && server.isRunning).finally(() => clearInterval(sampler));
    await rest(SETTLE_MS, 'device bytes');
    return samples.slice(0, SAMPLES);
  }

  if (!flags.sabotage) await traffic.fillCaches();
  const warmBytes = await load('warm-up', WARM_UP_SHARE * flags.duration);
  const warm = await gauges.insides();
  const soakedBytes = await load('soak', (1 - WARM_UP_SHARE) * flags.duration);
  const soaked = await gauges.insides(COLD_AFTER_MS);
  console.log('Waiting for the service to come to rest');
  const rested = await rest(SWEEP_MS + SETTLE_MS);
  if (rested['stored files']! > idle['stored files']!) console.error(`Stored: ${gauges.storedFiles().join(' ')}`);
  if (rested['open files']! > idle['open files']!) console.error(`Open: ${gauges.openFiles().join(' ')}`);
  const { deviceBuffers } = await gauges.insides();
  overseer.hangUp();
  const exit = await Promise.race([server.stop(), sleep(SETTLE_MS, 'none', { ref: false })]);
  return {
    holdings: [idle, rested],
    heaps: [warm, soaked],
    deviceBuffers: [fresh.deviceBuffers, deviceBuffers],
    residentBytes: [warmBytes, soakedBytes],
    tally,
    exit,
  };
}

let server: Server | undefined;
try {
  server = await startServer();
  console.log(`${server.description}; ${flags.concurrency} callers; seed ${flags.seed}`);
  const checks = checksOf(await soak(server));
  printTable([...tally.actions].map(([kind, counts]) => ({ kind, ...counts })));
  printTable(checks.map(({ passes, ...check }) => ({ ...check, result: passes ? 'pass' : 'FAIL' })));
  const failures = checks.filter(({ passes }) => !passes).length;
  console.log(`${tally.requests} requests; ${failures} of ${checks.length} checks failed`);
  process.exitCode = failures === (flags.sabotage ? checks.length : 0) ? 0 : 1;
} finally {
  await server?.stop('SIGKILL');
  rmSync(scratch, { recursive: true, force: true });
}
