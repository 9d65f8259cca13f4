/** Measures what the service holds: from `/proc`, its folders, its metrics and the probes inside it. Linux only. */
import { mkdirSync, readdirSync, readFileSync, readlinkSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from '../server.js';
import type { Caller } from './caller.js';
import type { Answer, Question } from './probe.cjs';

/** How long after the last answer the probes count as having all answered. */
const QUIET_MS = 2000;

export type Holdings = Record<string, number>;

export interface Insides {
  readonly httpHeapBytes: number;
  /** Threads come and go, so their sum says little. */
  readonly largestOtherHeapBytes: number;
  readonly deviceBuffers: number;
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export function ask(probesDir: string, question: Question): void {
  mkdirSync(probesDir, { recursive: true });
  writeFileSync(join(probesDir, 'draft'), JSON.stringify(question));
  renameSync(join(probesDir, 'draft'), join(probesDir, 'question'));
}

/** Nothing, if the process or the file has just gone. */
function unlessGone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code!)) return [];
    throw error;
  }
}

export class Gauges {
  private questions = 0;

  constructor(
    private readonly server: Server,
    private readonly caller: Caller,
    private readonly probesDir: string,
    /** All that the service may write to. */
    private readonly writableDir: string,
  ) {}

  /** By process, the service's first. */
  residentBytes(): number[] {
    return this.server.processes().map(({ residentBytes }) => residentBytes);
  }

  /** Without the cache of compiled sets, which outlasts them up to its own limit. */
  storedFiles(): string[] {
    for (;;) {
      const [paths] = unlessGone(() => [readdirSync(this.writableDir, { recursive: true, encoding: 'utf8' })]);
      if (paths) return paths.filter((path) => !path.startsWith('data/compiled'));
    }
  }

  openFiles(): string[] {
    return filesAmong(this.server.processes().flatMap(({ pid }) => descriptorsOf(pid)));
  }

  /** Each of these must be the same whenever the service is idle. */
  async holdings(): Promise<Holdings> {
    const lines = (await this.caller.read({ method: 'GET', path: '/metrics' }, 200)).split('\n');
    const metric = (name: string): number => {
      const samples = lines.filter((line) => line.split(/[ {]/)[0] === `hitstream_${name}`);
      if (samples.length === 0) throw new Error(`there is no metric ${name}`);
      return sum(samples.map((line) => Number(line.split(' ').at(-1))));
    };
    const processes = this.server.processes();
    const open = processes.flatMap(({ pid }) => descriptorsOf(pid));
    const spool = open.filter(({ target }) => target.endsWith('.spool (deleted)'));
    return {
      processes: processes.length,
      'open files': filesAmong(open).length,
      sockets: open.filter(({ target }) => target.startsWith('socket:')).length,
      'spool bytes': sum(spool.flatMap(({ path }) => unlessGone(() => [statSync(path).size]))),
      'stored files': this.storedFiles().length,
      admitted: metric('admitted'),
      queued: metric('queue_depth'),
      'busy workers': metric('workers') - metric('workers_idle'),
      'device bytes': metric('device_memory_used_bytes'),
    };
  }

  async insides(skipMs = 0): Promise<Insides> {
    const id = ++this.questions;
    ask(this.probesDir, { id, skipMs });
    const least = this.server.processes().length;
    let answers: Answer[] = [];
    for (let count = -1; count < answers.length || answers.length < least;) {
      if (!this.server.isRunning) throw new Error('the service has ended');
      count = answers.length;
      await sleep(QUIET_MS);
      answers = readdirSync(this.probesDir)
        .filter((name) => name.endsWith('.json'))
        .map((name) => JSON.parse(readFileSync(join(this.probesDir, name), 'utf8')) as Answer)
        .filter((answer) => answer.id === id);
    }
    const largestHeap = (isHttp: boolean): number =>
      Math.max(...answers.flatMap(({ isHttpThread, heapBytes }) => (isHttpThread === isHttp ? heapBytes : [])));
    return {
      httpHeapBytes: largestHeap(true),
      largestOtherHeapBytes: largestHeap(false),
      deviceBuffers: sum(answers.map(({ deviceBuffers }) => deviceBuffers)),
    };
  }
}

function descriptorsOf(pid: number): { path: string; target: string }[] {
  const paths = unlessGone(() => readdirSync(`/proc/${pid}/fd`)).map((fd) => `/proc/${pid}/fd/${fd}`);
  return paths.flatMap((path) => unlessGone(() => [{ path, target: readlinkSync(path) }]));
}

function filesAmong(descriptors: readonly { target: string }[]): string[] {
  return descriptors.map(({ target }) => target).filter((target) => target.startsWith('/') && !isDrivers(target));
}

/** Graphics drivers open devices and shared memory as they please. */
function isDrivers(target: string): boolean {
  return target.startsWith('/dev/') || target.startsWith('/memfd:');
}
