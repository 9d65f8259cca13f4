/** What scans with very many hits cost the scans beside them, and the service when nobody reads them. */
import { writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MiB } from '../../src/base/limits.js';
import { makeLog } from '../logs.js';
import { rounded, type Figure, type Result } from '../report.js';
import { scanOf, type Rig, type Work } from '../rig.js';
import { timeScan } from '../server.js';

const HITS = 500_000;
const DENSE_SCANS = 4;
const UNREAD_SCANS = 40;
const LARGE_BYTES = 40_000_000;
const SMALL_BYTES = 4000;
const DOMAIN = 'listed.example';
/** Long enough for the dense scans to fill the workers' queues. */
const HEAD_START_MS = 500;
const MAX_UNREAD_SECONDS = 20;
/** In a second, over all processes. */
const IDLE_CPU_MS = 50;

type Ask = () => Promise<IncomingMessage>;

/** Runs `measure` while dense scans run, each of which starts again when it ends. */
async function beside<T>(dense: Ask, hits: number, measure: () => Promise<T>): Promise<T> {
  let isMeasuring = true;
  async function repeat(): Promise<void> {
    while (isMeasuring) await timeScan(dense, hits);
  }
  const measuring = sleep(HEAD_START_MS)
    .then(measure)
    .finally(() => (isMeasuring = false));
  const [result] = await Promise.all([measuring, ...Array.from({ length: DENSE_SCANS }, repeat)]);
  return result;
}

async function besideDenseScans(rig: Rig, dense: Work): Promise<void> {
  const server = await rig.server('tested');
  const denseHits = await rig.check(server, dense);
  const [log, path] = [makeLog(LARGE_BYTES, 0, [DOMAIN]), join(rig.folder, 'sparse.log')];
  writeFileSync(path, log);
  await server.putRules('bench-domain', [{ id: 'domain', literal: DOMAIN }]);
  const small = log.subarray(0, SMALL_BYTES);

  async function timesOf(ask: Ask, content: Buffer): Promise<Figure> {
    const hits = content.toString('latin1').split(DOMAIN).length - 1;
    const values: number[] = [];
    while (values.length < rig.settings.runs) values.push(await timeScan(ask, hits));
    return { values, unit: 'ms' };
  }
  const askLarge: Ask = () => server.request('POST', '/v1/scan', { ruleset: 'bench-domain', inputs: [{ path }] });
  const askSmall: Ask = () => server.request('POST', '/v1/scan/bench-domain', [small], small.length);
  const timeBoth = async (): Promise<[Figure, Figure]> => [
    await timesOf(askLarge, log),
    await timesOf(askSmall, small),
  ];

  await timeBoth();
  const alone = await timeBoth();
  const shared = await beside(() => dense.ask(server), denseHits, timeBoth);
  const resultOf = (i: 0 | 1): Result => ({ measured: shared[i], peer: { name: 'alone', ...alone[i] } });
  await rig.report.add('40 MB beside four dense scans', async () => ({ ...resultOf(0), atMost: 10 }));
  await rig.report.add('4 KB beside four dense scans', async () => resultOf(1));
}

/** On a service of its own, since a peak is never forgotten. */
async function unread(rig: Rig, dense: Work): Promise<Result> {
  const server = await rig.start('tested');
  const responses: Promise<IncomingMessage>[] = [];
  const peak = (): Figure => ({ values: [server.peakMemory() / MiB], unit: 'MiB' });
  try {
    await rig.check(server, dense);
    const [peer, before] = [{ name: 'one that is read', ...peak() }, server.cpuTime().allMs];
    for (let i = 0; i < UNREAD_SCANS; i++) responses.push(dense.ask(server));
    const answers = Promise.all(responses);
    let [seconds, cpuMs, isIdle] = [0, before, false];
    for (; !isIdle && seconds < MAX_UNREAD_SECONDS; seconds++) {
      await Promise.race([sleep(1000), answers.then(() => sleep(1000))]);
      const earlier = cpuMs;
      isIdle = (cpuMs = server.cpuTime().allMs) - earlier < IDLE_CPU_MS;
    }
    const note = `${isIdle ? 'idle' : 'still busy'} after ${seconds} s and ${rounded((cpuMs - before) / 1000)} s of CPU time`;
    return { measured: peak(), peer, note };
  } finally {
    for (const response of responses)
      response.then(
        (message) => message.destroy(),
        () => undefined,
      );
    await server.stop();
  }
}

export async function sharing(rig: Rig): Promise<void> {
  const dense = scanOf('built-in pii', await rig.corpus.accessLog(HITS));
  await besideDenseScans(rig, dense);
  await rig.report.add('peak memory, forty dense scans unread', () => unread(rig, dense));
}
