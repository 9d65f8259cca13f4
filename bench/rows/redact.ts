/** Redacting beside scanning the same bytes, in turns, so that both meet the same machine. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http, { type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { GiB, KiB, MiB } from '../../src/base/limits.js';
import { accessLog, makeLog } from '../logs.js';
import { median, percentile } from '../ranks.js';
import { rateOf, rounded, type Result } from '../report.js';
import type { Rig } from '../rig.js';
import { readEvents, send, type Server } from '../server.js';
import { withBareServer } from './requests.js';
import { MAX_MEMORY_GROWTH } from './scaling.js';

const [MAX_UPLOAD_BYTES, MAX_LOG_BYTES, LOG_LINE_BYTES] = [192 * MiB, 64 * MiB, 83];
const [SMALL_BYTES, SMALL_BODIES, SMALL_ROUNDS] = [4 * KiB, 64, 3];
const LIVE_LINES = 30;
const TOKEN = ['ghp', 'Zx8Qw3Lk9Vb2Nm5Rt7Yp1Hs4Df6Gj0CaEuIo'].join('_');

async function msOf(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

async function lengthOf(response: IncomingMessage): Promise<number> {
  let length = 0;
  await once(
    response.on('data', (chunk: Buffer) => (length += chunk.length)),
    'end',
  );
  return length;
}

async function digestOf(response: IncomingMessage): Promise<{ digest: string; length: number }> {
  const [hash, length] = [createHash('sha1'), lengthOf(response)];
  response.on('data', (chunk: Buffer) => hash.update(chunk));
  return { length: await length, digest: hash.digest('hex') };
}

async function besideScan(rig: Rig, set: string, content: Buffer): Promise<Result> {
  const chunks = Array.from({ length: Math.ceil(content.length / MiB) }, (_, i) =>
    content.subarray(i * MiB, (i + 1) * MiB),
  );
  const ask = (to: Server, route: string): Promise<IncomingMessage> =>
    to.request('POST', `/v1/${route}/${set}`, chunks, content.length);
  const server = await rig.server('tested');
  const { hits } = await readEvents(await ask(server, 'scan'));
  const [own, cpu] = await Promise.all(
    [server, await rig.server('cpu')].map(async (to) => digestOf(await ask(to, 'redact'))),
  );
  if (own!.digest !== cpu!.digest) throw new Error("the output is not the CPU backend's");
  const runs = await rig.repeat(async () => ({
    scan: await msOf(async () => readEvents(await ask(server, 'scan'))),
    redact: await msOf(async () => {
      if ((await lengthOf(await ask(server, 'redact'))) !== own!.length) throw new Error('a run had another length');
    }),
  }));
  const rate = (route: 'scan' | 'redact'): Result['measured'] =>
    rateOf(
      content.length,
      runs.map((run) => run[route]),
    );
  const shares = await withBareServer('http', (url) => {
    const time = (path: string): Promise<number> =>
      msOf(async () => lengthOf(await send('POST', url + path, chunks, content.length)));
    return rig.repeat(async () => (await time('')) / (await time('echo')));
  });
  const bare = `a bare server that sends as much back keeps ${rounded(median(shares))} of its speed`;
  const note = `${hits} hits in ${Math.round(content.length / MiB)} MiB; ${bare}`;
  return { measured: rate('redact'), peer: { name: 'scanning', ...rate('scan') }, atLeast: 0.7, note };
}

/** Logs with a token in each MiB. Source code can hold a damaged archive in base64, which would end a redaction. */
function withFewHits(bytes: number): Buffer {
  const content = Buffer.alloc(bytes, makeLog(Math.min(bytes, 16 * MiB), 0, ['listed.example']));
  for (let at = MiB / 2; at + KiB < bytes; at += MiB) content.write(` ${TOKEN} `, at);
  return content;
}

async function smallRequests(rig: Rig): Promise<Result> {
  const [server, agent] = [await rig.server('tested'), new http.Agent({ keepAlive: true })];
  const log = makeLog(SMALL_BODIES * SMALL_BYTES, 1, ['listed.example']);
  const bodies = Array.from({ length: SMALL_BODIES }, (_, i) => log.subarray(i * SMALL_BYTES, (i + 1) * SMALL_BYTES));
  async function ask(route: string, body: Buffer): Promise<void> {
    const request = http.request(`${server.url}/v1/${route}/secrets,pii`, { method: 'POST', agent }).end(body);
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const isRight = (await buffer(response)).includes(route === 'scan' ? '"status":"complete"' : '[ipv4-address]');
    if (!isRight) throw new Error(`a small ${route} got a wrong answer`);
  }
  async function run(): Promise<Record<'scan' | 'redact', number>> {
    const times = { scan: [] as number[], redact: [] as number[] };
    for (let round = 0; round < SMALL_ROUNDS; round++)
      for (const body of bodies)
        for (const route of ['scan', 'redact'] as const) times[route].push(await msOf(() => ask(route, body)));
    return { scan: median(times.scan), redact: median(times.redact) };
  }
  await run();
  const runs = await rig.repeat(run, Math.min(3, rig.settings.runs)).finally(() => agent.destroy());
  const peer = { name: 'scanning', values: runs.map(({ scan }) => scan), unit: 'ms p50' };
  return { measured: { values: runs.map((one) => one.redact), unit: 'ms p50' }, peer, atMost: 1.2 };
}

async function liveLines(rig: Rig): Promise<Result> {
  const request = http.request(`${(await rig.server('tested')).url}/v1/redact/secrets,pii`, {
    method: 'POST',
    agent: false,
  });
  const lines = [...accessLog(LIVE_LINES + 1)].join('').split(/(?<=\n)/);
  request.write(lines.pop());
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  const chunks = response[Symbol.asyncIterator]() as AsyncIterator<Buffer, Buffer>;
  const lineEnd = async (): Promise<void> => {
    while (!(await chunks.next()).value.includes('\n'));
  };
  await lineEnd();
  const times: number[] = [];
  for (const [i, line] of lines.entries()) {
    await sleep(i % 10);
    request.write(line);
    times.push(await msOf(lineEnd));
  }
  request.destroy();
  return {
    measured: { values: [percentile(times, 0.95)], unit: 'ms p95' },
    atMost: 100,
    note: `p50 ${rounded(median(times))} ms`,
  };
}

/** On a server of its own, since a peak is never lowered. */
async function flatMemory(rig: Rig): Promise<Result> {
  const server = await rig.start('tested');
  const block = Buffer.alloc(MiB, `${' '.repeat(127)}\n`);
  block.write(TOKEN);
  async function peakAfter(blocks: number): Promise<number> {
    const length = await lengthOf(await server.request('POST', '/v1/redact/few', Array<Buffer>(blocks).fill(block)));
    if (length !== blocks * (MiB - TOKEN.length + '[t]'.length)) throw new Error('the output had a wrong length');
    return server.peakMemory() / MiB;
  }
  try {
    await server.putRules('few', [{ id: 't', regex: 'ghp_\\w{36}' }]);
    const peer = { name: 'after 1 GiB', values: [await peakAfter(GiB / MiB)], unit: 'MiB' };
    return { measured: { values: [await peakAfter((5 * GiB) / MiB)], unit: 'MiB' }, peer, atMost: MAX_MEMORY_GROWTH };
  } finally {
    await server.stop();
  }
}

export async function redact(rig: Rig): Promise<void> {
  const { report, settings } = rig;
  await report.add('redacting an upload with few hits: secrets', () =>
    besideScan(rig, 'secrets', withFewHits(Math.min(settings.size, MAX_UPLOAD_BYTES))),
  );
  await report.add('redacting the access log: pii', async () => {
    const { paths } = await rig.corpus.accessLog(
      Math.ceil(Math.min(settings.size / 4, MAX_LOG_BYTES) / LOG_LINE_BYTES),
    );
    return besideScan(rig, 'pii', readFileSync(paths[0]!));
  });
  await report.add('redacting 4 KB, one connection', () => smallRequests(rig));
  await report.add('redacting a live stream, from a line to its answer', () => liveLines(rig));
  await report.add('peak memory, redacting 5 GiB', () => flatMemory(rig));
}
