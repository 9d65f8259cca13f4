/**
 * The feed limit: how fast a bare program moves files from the page cache to the device, through mapped staging buffers.
 * Usage: node dist/bench/feed.js RUNS FILE...   It prints a `Feed` as JSON. It uses nothing of the service.
 */
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { openSync, read, readSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';

export interface Feed {
  readonly bytes: number;
  /** The fastest way, and its runs. */
  readonly way: string;
  readonly ms: number[];
  /** The best time of each way. */
  readonly trials: Record<string, number>;
}

/** A feeder moves every `shares`-th piece, from the `share`-th on. */
interface Pass {
  readonly pieceBytes: number;
  readonly share: number;
  readonly shares: number;
}

const PIECE_MIB = [4, 16];
const MAX_PIECE_BYTES = Math.max(...PIECE_MIB) * 2 ** 20;
const CORES = availableParallelism();
const RINGS = { readSync: 3, 'fs.read': 2 * CORES };
type Reading = keyof typeof RINGS;

async function feed(reading: Reading, paths: readonly string[]): Promise<void> {
  const { create, globals } = await import('webgpu');
  const { GPUBufferUsage: usage, GPUMapMode: mode } = globals as typeof globalThis;
  // Dawn aborts the process once its instance is collected.
  const { gpu } = Object.assign(globalThis, { gpu: create([]) });
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('no WebGPU adapter was found');
  const device = await adapter.requestDevice();
  // An invalid copy is skipped, which would look fast.
  device.onuncapturederror = ({ error }): never => {
    throw new Error(error.message);
  };
  const files = paths.map((path) => ({ fd: openSync(path, 'r'), size: statSync(path).size }));
  const ring = Array.from({ length: RINGS[reading] }, () => ({
    staging: device.createBuffer({
      size: MAX_PIECE_BYTES,
      usage: usage.MAP_WRITE | usage.COPY_SRC,
      mappedAtCreation: true,
    }),
    target: device.createBuffer({ size: MAX_PIECE_BYTES, usage: usage.COPY_DST | usage.STORAGE }),
  }));
  const readOnPool = promisify(read);

  async function move({ pieceBytes, share, shares }: Pass): Promise<void> {
    const pieces = files
      .flatMap(({ fd, size }) =>
        Array.from({ length: Math.ceil(size / pieceBytes) }, (_, i) => ({
          fd,
          offset: i * pieceBytes,
          length: Math.min(pieceBytes, size - i * pieceBytes),
        })),
      )
      .filter((_, i) => i % shares === share)
      .values();
    const turns = ring.map(async ({ staging, target }) => {
      for (const { fd, offset, length } of pieces) {
        const padded = 4 * Math.ceil(length / 4);
        const range = new Uint8Array(staging.getMappedRange(0, padded));
        const count =
          reading === 'readSync'
            ? readSync(fd, range, 0, length, offset)
            : (await readOnPool(fd, range, 0, length, offset)).bytesRead;
        if (count !== length) throw new Error('a file was cut short');
        staging.unmap();
        const encoder = device.createCommandEncoder();
        encoder.copyBufferToBuffer(staging, 0, target, 0, padded);
        device.queue.submit([encoder.finish()]);
        // It can be mapped again only when the copy has ended.
        await staging.mapAsync(mode.WRITE);
      }
    });
    await Promise.all(turns);
  }

  process.on('message', (pass: Pass) => void move(pass).then(() => process.send!('moved')));
  process.on('disconnect', () => process.kill(process.pid));
  process.send!('ready');
}

async function measure(runs: number, paths: readonly string[]): Promise<Feed> {
  const env = { ...process.env, UV_THREADPOOL_SIZE: String(CORES) };
  const start = (reading: Reading): ChildProcess =>
    fork(new URL(import.meta.url), [reading, ...paths], { env }).on('exit', () => process.exit(2));
  const [pooled, several] = [start('fs.read'), Array.from({ length: CORES }, () => start('readSync'))];
  await Promise.all([pooled, ...several].map((child) => once(child, 'message')));

  async function time(feeders: readonly ChildProcess[], mib: number): Promise<number> {
    const startedAt = performance.now();
    const moved = feeders.map((child, share) => {
      child.send({ pieceBytes: mib * 2 ** 20, share, shares: feeders.length } satisfies Pass);
      return once(child, 'message');
    });
    await Promise.all(moved);
    return performance.now() - startedAt;
  }
  const teams = new Map([[`one process, fs.read on ${CORES} threads`, [pooled]]]);
  for (const count of [1, 0.75, 0.5].map((part) => Math.ceil(part * CORES)))
    teams.set(`${count} × readSync with a device each`, several.slice(0, count));
  const tried = [];
  for (const [team, feeders] of teams) {
    for (const mib of PIECE_MIB) {
      const run = (): Promise<number> => time(feeders, mib);
      tried.push({ way: `${team}, ${mib} MiB pieces`, run, best: Math.min(await run(), await run()) });
    }
  }
  const { way, run } = tried.toSorted((a, b) => a.best - b.best)[0]!;
  const ms: number[] = [];
  while (ms.length < runs) ms.push(await run());
  const bytes = paths.reduce((total, path) => total + statSync(path).size, 0);
  return { bytes, way, ms, trials: Object.fromEntries(tried.map((one) => [one.way, one.best])) };
}

const [first = '', ...paths] = process.argv.slice(2);
if (first in RINGS) await feed(first as Reading, paths);
else process.stdout.write(`${JSON.stringify(await measure(Number(first), paths))}\n`, () => process.exit());
