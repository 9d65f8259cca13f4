/** The rows where HTTP itself is much of the work. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { GiB, KiB, MiB } from '../../src/base/limits.js';
import type { Latencies, Load } from '../load-thread.js';
import { median, percentile } from '../ranks.js';
import { rateOf, rounded, type Figure } from '../report.js';
import { nameOf, type Rig, type Work } from '../rig.js';
import { send } from '../server.js';
import { deal, onThreads } from '../threads.js';

const ROUTE = `/v1/scan/${nameOf('gitleaks')}`;
const MAX_UPLOAD = GiB;
const SMALL_BYTES = 4 * KiB;
const SMALL_BODIES = 128;
const BODIES_PER_HIT = 16;
const WINDOW_MS = 500;
/** For the load's threads to start. */
const LEAST_WARM_UP_MS = 1500;

function uploadOf(key: string, chunks: readonly Uint8Array[]): Work {
  const bytes = chunks.reduce((total, chunk) => total + chunk.length, 0);
  return { set: 'gitleaks', key, bytes, ask: (server) => server.request('POST', ROUTE, chunks, bytes) };
}

export async function withBareServer<T>(
  kind: 'http' | 'fastify' | 'relay',
  use: (url: string) => Promise<T>,
): Promise<T> {
  const script = new URL(kind === 'relay' ? '../relay-server.js' : '../bare-server.js', import.meta.url);
  const child = fork(script, [kind], { stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
  child.stdout!.resume();
  try {
    const [port] = (await once(child, 'message')) as [number];
    return await use(`http://127.0.0.1:${port}/`);
  } finally {
    child.kill();
  }
}

/** This process is the client of both servers, and has the body in memory. */
export function upload(rig: Rig): Promise<void> {
  return rig.report.add('one streamed upload: gitleaks', async () => {
    const { paths } = await rig.corpus.joined(rig.settings.size);
    const chunks: Buffer[] = [];
    for (const path of paths) {
      if (chunks.length * MiB >= MAX_UPLOAD) break;
      const content = readFileSync(path);
      for (let at = 0; at < content.length; at += MiB) chunks.push(content.subarray(at, at + MiB));
    }
    const [server, work] = [await rig.server('tested'), uploadOf('upload', chunks)];
    const timed = await rig.time(server, work);

    const ms = await withBareServer('http', async (url) => {
      async function run(): Promise<number> {
        const startedAt = performance.now();
        await text(await send('POST', url, chunks, work.bytes));
        return performance.now() - startedAt;
      }
      await run();
      return rig.repeat(run);
    });
    const peer = { name: 'bare node:http', ...rateOf(work.bytes, ms) };
    const note = `${Math.round(work.bytes / MiB)} MiB`;
    return { ...timed, peer, atLeast: 0.6, ceiling: await rig.ceilingOf(server), note };
  });
}

/** Stretches from all over the source. A few get a made-up token, so that some scans have a hit to deliver. */
async function smallBodies(rig: Rig): Promise<Uint8Array[]> {
  const content = readFileSync((await rig.corpus.joined(rig.settings.size)).paths[0]!);
  const step = Math.floor((content.length - SMALL_BYTES) / SMALL_BODIES);
  return Array.from({ length: SMALL_BODIES }, (_, i) => {
    const body = Buffer.alloc(SMALL_BYTES, content.subarray(i * step, i * step + SMALL_BYTES));
    if (i % BODIES_PER_HIT === 0) body.write(` ghp_${String(i).padStart(36, 'aB3')} `, SMALL_BYTES / 2);
    return body;
  });
}

type Target = Pick<Load, 'url' | 'bodies' | 'hits'>;

async function smallScansOf(rig: Rig): Promise<Target> {
  const [server, bodies] = [await rig.server('tested'), await smallBodies(rig)];
  const hits: number[] = [];
  for (const [i, body] of bodies.entries()) hits.push(await rig.check(server, uploadOf(`small ${i}`, [body])));
  return { url: server.url + ROUTE, bodies, hits };
}

async function underLoad(rig: Rig, target: Target, connections: number): Promise<Latencies> {
  const windows = rig.settings.runs;
  const common = { ...target, windows, windowMs: WINDOW_MS };
  const startsAt = Date.now() + Math.max(rig.settings.warmUp, LEAST_WARM_UP_MS);
  const shares = deal(Array.from({ length: connections }), Math.ceil(rig.cores / 4));
  const loads = shares.map((share): Load => ({ ...common, startsAt, connections: share.length }));
  const answers = await onThreads<Latencies>('./load-thread.js', loads);
  return Array.from({ length: windows }, (_, window) => answers.flatMap((answer) => answer[window]!));
}

function tailOf(latencies: Latencies): string {
  return `p99 ${rounded(percentile(latencies.flat(), 0.99))} ms`;
}

export function smallScans(rig: Rig): Promise<void> {
  return rig.report.add('4 KB scans, 64 connections', async () => {
    const perSecond = (latencies: Latencies): Figure => ({
      values: latencies.map((window) => (1000 * window.length) / WINDOW_MS),
      unit: 'a second',
    });
    const target = await smallScansOf(rig);
    const own = await underLoad(rig, target, 64);
    const hits = target.hits.map(() => 0);
    const bare = await withBareServer('fastify', (url) => underLoad(rig, { ...target, url, hits }, 64));
    const relay = await withBareServer('relay', (url) => underLoad(rig, { ...target, url, hits }, 64));
    const share = median(perSecond(relay).values) / median(perSecond(bare).values);
    return {
      measured: perSecond(own),
      peer: { name: 'bare Fastify', ...perSecond(bare) },
      atLeast: 0.5,
      note: `${tailOf(own)}; a server that only logs and hands bodies to a thread gets ${rounded(share)}`,
    };
  });
}

export function latency(rig: Rig): Promise<void> {
  return rig.report.add('4 KB scans, one connection', async () => {
    const latencies = await underLoad(rig, await smallScansOf(rig), 1);
    return { measured: { values: latencies.map(median), unit: 'ms p50' }, atMost: 2, note: tailOf(latencies) };
  });
}
