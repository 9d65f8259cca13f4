/** The HTTP thread's share of the service's CPU time, on work with many hits or many files. */
import type { IncomingMessage } from 'node:http';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { medianBy } from '../ranks.js';
import { rounded, type Result } from '../report.js';
import { requestOf, scanOf, type Rig, type Work } from '../rig.js';
import { timeScan, type Server } from '../server.js';

const HITS = 400_000;
const FILES = 30_000;
const MAX_PERCENT = 10;
/** The kernel counts in ticks of 10 ms, so a run repeats its scan until one tick is at most half a percent. */
const MIN_CPU_MS = 2000;
const POLL_MS = 100;

/** Submits, waits for the end, and then reads the events. The job before it is deleted, to spare the disk. */
function asJob(scan: Work, body: object): Work {
  let last: string | undefined;
  async function ask(server: Server): Promise<IncomingMessage> {
    if (last) await fetch(server.url + last, { method: 'DELETE' });
    const { id } = (await json(await server.request('POST', '/v1/jobs', body))) as { id: string };
    last = `/v1/jobs/${id}`;
    while ((await server.get<{ state: string }>(last)).state !== 'done') await sleep(POLL_MS);
    return server.request('GET', `${last}/hits`);
  }
  return { ...scan, ask };
}

async function shareOf(rig: Rig, work: Work, same: Work, planted: number): Promise<Result> {
  const server = await rig.server('tested');
  const hits = await rig.check(server, work, same);
  if (hits < planted) throw new Error(`only ${hits} of ${planted} hits were found`);
  const runs: { percent: number; threadMs: number; allMs: number; ms: number }[] = [];
  while (runs.length < rig.settings.runs) {
    const [before, startedAt] = [server.cpuTime(), performance.now()];
    let [now, scans] = [before, 0];
    for (; now.allMs - before.allMs < MIN_CPU_MS; scans++, now = server.cpuTime())
      await timeScan(() => work.ask(server), hits);
    const [threadMs, allMs] = [(now.threadMs - before.threadMs) / scans, (now.allMs - before.allMs) / scans];
    runs.push({ percent: (100 * threadMs) / allMs, threadMs, allMs, ms: (performance.now() - startedAt) / scans });
  }
  const { threadMs, allMs, ms } = medianBy(runs, ({ percent }) => percent);
  return {
    measured: { values: runs.map(({ percent }) => percent), unit: '%' },
    atMost: MAX_PERCENT,
    note: `${rounded(threadMs)} of ${rounded(allMs)} ms of CPU time in ${rounded(ms)} ms, ${hits} hits`,
  };
}

export async function httpThread(rig: Rig): Promise<void> {
  const add = (name: string, work: Work, same: Work, planted: number): Promise<void> =>
    rig.report.add(`HTTP thread: ${name}`, () => shareOf(rig, work, same, planted));

  const log = await rig.corpus.accessLog(HITS);
  const logScan = scanOf('built-in pii', log);
  await add('400,000 hits as NDJSON', logScan, logScan, HITS);
  await add('400,000 hits as a job', asJob(logScan, requestOf('built-in pii', log)), logScan, HITS);

  const files = await rig.corpus.tinyFiles(FILES);
  const [scan, request] = [scanOf('gitleaks', files), requestOf('gitleaks', files)];
  await add('30,000 files of 1 KB', scan, scan, files.tokens);
  await add('30,000 files as a job', asJob(scan, request), scan, files.tokens);

  const server = await rig.server('tested');
  await text(await server.request('PUT', '/v1/datasets/tiny', { inputs: request.inputs }));
  const ask: Work['ask'] = (to) => to.request('POST', '/v1/scan', { ...request, inputs: [{ dataset: 'tiny' }] });
  await add('30,000 files as a dataset', { ...scan, ask }, scan, files.tokens);
  await fetch(`${server.url}/v1/datasets/tiny`, { method: 'DELETE' });
}
