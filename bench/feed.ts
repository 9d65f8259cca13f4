/**
 * The feed limit: how fast a bare program moves files from the page cache to the device, through mapped staging buffers.
 * Usage: node dist/bench/feed.js RUNS PATH...   It prints a `Feed` as JSON. It uses nothing of the service.
 * Folders are listed before the clock starts, and each of their files is opened while it runs.
 */
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, read, readdirSync, readSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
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

interface Part {
  readonly path: string;
  readonly offset: number;
  readonly length: number;
}

const bytesOf = (parts: readonly Part[]): number => parts.reduce((total, { length }) => total + length, 0);

function filesIn(path: string): Part[] {
  const stats = statSync(path);
  if (!stats.isDirectory()) return [{ path, offset: 0, length: stats.size }];
  return readdirSync(path, { withFileTypes: true })
    .filter((entry) => entry.isFile() || entry.isDirectory())
    .flatMap(({ name }) => filesIn(join(path, name)));
}

/** Large files are cut, and small ones share a piece. */
function piecesOf(files: readonly Part[], pieceBytes: number): Part[][] {
  const pieces: Part[][] = [];
  let room = 0;
  for (const { path, length: size } of files) {
    for (let offset = 0; offset < size;) {
      if (room === 0) {
        pieces.push([]);
        room = pieceBytes;
      }
      const length = Math.min(room, size - offset);
      pieces.at(-1)!.push({ path, offset, length });
      offset += length;
      room -= length;
    }
  }
  return pieces;
}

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
  const files = paths.flatMap(filesIn);
  const piecesBySize = new Map(PIECE_MIB.map((mib) => [mib * 2 ** 20, piecesOf(files, mib * 2 ** 20)]));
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
    const pieces = piecesBySize
      .get(pieceBytes)!
      .filter((_, i) => i % shares === share)
      .values();
    const turns = ring.map(async ({ staging, target }) => {
      for (const parts of pieces) {
        const padded = 4 * Math.ceil(bytesOf(parts) / 4);
        const range = new Uint8Array(staging.getMappedRange(0, padded));
        let at = 0;
        for (const { path, offset, length } of parts) {
          const fd = openSync(path, 'r');
          const count =
            reading === 'readSync'
              ? readSync(fd, range, at, length, offset)
              : (await readOnPool(fd, range, at, length, offset)).bytesRead;
          closeSync(fd);
          if (count !== length) throw new Error('a file was cut short');
          at += length;
        }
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
  function start(reading: Reading, threads = 1): ChildProcess {
    const env = { ...process.env, UV_THREADPOOL_SIZE: String(threads) };
    return fork(new URL(import.meta.url), [reading, ...paths], { env }).on('exit', () => process.exit(2));
  }
  const teams = new Map<string, ChildProcess[]>();
  for (const threads of new Set([CORES, Math.ceil(CORES / 2)]))
    teams.set(`one process, fs.read on ${threads} threads`, [start('fs.read', threads)]);
  const several = Array.from({ length: CORES }, () => start('readSync'));
  await Promise.all([...teams.values(), several].flat().map((child) => once(child, 'message')));

  async function time(feeders: readonly ChildProcess[], mib: number): Promise<number> {
    const startedAt = performance.now();
    const moved = feeders.map((child, share) => {
      child.send({ pieceBytes: mib * 2 ** 20, share, shares: feeders.length } satisfies Pass);
      return once(child, 'message');
    });
    await Promise.all(moved);
    return performance.now() - startedAt;
  }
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
  const bytes = bytesOf(paths.flatMap(filesIn));
  return { bytes, way, ms, trials: Object.fromEntries(tried.map((one) => [one.way, one.best])) };
}

const [first = '', ...paths] = process.argv.slice(2);
if (first in RINGS) await feed(first as Reading, paths);
else process.stdout.write(`${JSON.stringify(await measure(Number(first), paths))}\n`, () => process.exit());
