/** Runs `hitstream serve` as a process of its own, and scans through it over HTTP. */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import http, { type IncomingMessage } from 'node:http';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { Hit } from '../src/protocol/hit.js';
import type { Summary } from '../src/protocol/summary.js';
import type { BatchTelemetry } from '../src/protocol/telemetry.js';
import type { Rule } from '../src/rules/rule.js';

export const MAIN = fileURLToPath(new URL('../src/cli/main.js', import.meta.url));

/** JSON, or bytes in chunks. */
export type Body = object | Iterable<Uint8Array>;

export async function send(method: string, url: string, body?: Body, length?: number): Promise<IncomingMessage> {
  const isBytes = body !== undefined && Symbol.iterator in body;
  const headers = {
    ...(body && { 'content-type': isBytes ? 'application/octet-stream' : 'application/json' }),
    accept: 'application/x-ndjson',
    ...(length !== undefined && { 'content-length': length }),
  };
  const request = http.request(url, { method, headers, agent: false });
  if (isBytes) Readable.from(body).pipe(request);
  else request.end(JSON.stringify(body));
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  if (response.statusCode! >= 300) throw new Error(`${method} ${new URL(url).pathname}: ${await text(response)}`);
  return response;
}

export interface Watch {
  /** The script to run instead of the command. */
  readonly main?: string;
  readonly env?: NodeJS.ProcessEnv;
  /** Each gets lines. The log's are those after the start. */
  readonly onLog?: (line: string) => void;
  readonly onStderr?: (line: string) => void;
}

interface ProcessStatus {
  readonly pid: number;
  readonly parent: number;
  readonly residentBytes: number;
  readonly peakBytes: number;
}

function parseStatus(status: string): ProcessStatus {
  const field = (name: string): number => parseInt(status.split(`\n${name}:`)[1] ?? '0');
  return {
    pid: field('Pid'),
    parent: field('PPid'),
    residentBytes: 1024 * field('VmRSS'),
    peakBytes: 1024 * field('VmHWM'),
  };
}

const TICK_MS = 10;

/** From a `stat` file of /proc: user and system time, and then those of the children that have ended. */
function cpuTimesIn(path: string): number[] {
  const stat = readFileSync(path, 'utf8');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields.slice(11, 15).map((ticks) => TICK_MS * Number(ticks));
}

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

export class Server {
  private constructor(
    private readonly child: ChildProcess,
    readonly url: string,
    /** The device, and how many workers use it. */
    readonly description: string,
  ) {}

  static async start(backend: string, flags: string[] = [], watch: Watch = {}): Promise<Server> {
    const { main = MAIN, env, onLog, onStderr } = watch;
    // As `npm start` does.
    const args = ['--v8-pool-size=0', main, 'serve', '--port', '0', '--backend', backend, '--no-data-dir', ...flags];
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'pipe'], env: { ...process.env, ...env } });
    createInterface(child.stderr).on('line', onStderr ?? console.error);
    let description = '';
    for await (const line of createInterface(child.stdout)) {
      const { msg, device, workers } = JSON.parse(line) as { msg: string; device?: string; workers: number };
      if (device) description = `${device}; ${workers} workers`;
      const url = /listening at (\S+)/.exec(msg)?.[1];
      if (!url) continue;
      setImmediate(() => (onLog ? createInterface(child.stdout).on('line', onLog) : child.stdout.resume()));
      return new Server(child, url, description);
    }
    throw new Error(`the ${backend} backend did not start`);
  }

  /** Leaves out rules that RE2 rejects. */
  async putRules(name: string, rules: readonly Rule[]): Promise<void> {
    await text(await this.request('PUT', `/v1/rulesets/${name}?skipInvalid=true`, { rules }));
  }

  async putRuleFile(name: string, format: string, file: Uint8Array): Promise<void> {
    await text(await this.request('PUT', `/v1/rulesets/${name}?format=${format}`, [file]));
  }

  request(method: string, path: string, body?: Body, length?: number): Promise<IncomingMessage> {
    return send(method, this.url + path, body, length);
  }

  async get<T>(path: string): Promise<T> {
    return (await fetch(this.url + path)).json() as Promise<T>;
  }

  /** The service and its workers. Linux only. */
  processes(): ProcessStatus[] {
    const all = readdirSync('/proc').flatMap((entry) => {
      try {
        return /^\d+$/.test(entry) ? parseStatus(readFileSync(`/proc/${entry}/status`, 'utf8')) : [];
      } catch {
        return [];
      }
    });
    const family = all.filter(({ pid }) => pid === this.child.pid);
    for (const { pid } of family) family.push(...all.filter(({ parent }) => parent === pid));
    return family;
  }

  /** The sum of their highest resident sizes. */
  peakMemory(): number {
    return sum(this.processes().map(({ peakBytes }) => peakBytes));
  }

  /** The sum of their resident sizes now, in which shared libraries count once for each. */
  memory(): number {
    return sum(this.processes().map(({ residentBytes }) => residentBytes));
  }

  /** The CPU time so far of the HTTP thread, and of all threads of the service and its workers. */
  cpuTime(): { threadMs: number; allMs: number } {
    const main = this.child.pid!;
    return {
      threadMs: sum(cpuTimesIn(`/proc/${main}/task/${main}/stat`).slice(0, 2)),
      allMs: sum(this.processes().flatMap(({ pid }) => cpuTimesIn(`/proc/${pid}/stat`))),
    };
  }

  get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** Returns the exit status, or the signal that ended it. */
  async stop(signal?: NodeJS.Signals): Promise<number | string> {
    this.child.kill(signal);
    if (this.isRunning) await once(this.child, 'exit');
    return this.child.exitCode ?? this.child.signalCode!;
  }
}

export interface Listeners {
  readonly allowsSkips?: boolean | undefined;
  /** By default `complete`. Any other ending is an error. */
  readonly status?: Summary['status'] | undefined;
  readonly onHit?: ((hit: Hit) => void) | undefined;
  /** Gets whole lines, as they came. */
  readonly onLines?: (lines: Buffer) => void;
  readonly onBatch?: (batch: BatchTelemetry) => void;
}

/** Reads a stream of events to its end. Those without a listener are received but not parsed. */
export async function readEvents(response: Readable, listeners: Listeners = {}): Promise<Summary> {
  const { onHit, onBatch, onLines, status = 'complete' } = listeners;
  let last: Buffer = Buffer.alloc(0);
  const partial: Buffer[] = [];
  // Only listeners need text, and decoding it all would take as long as a dense scan.
  for await (const chunk of response as AsyncIterable<Buffer>) {
    const end = chunk.lastIndexOf('\n');
    if (end < 0) {
      partial.push(chunk);
      continue;
    }
    const hasListener = (onHit ?? onBatch) !== undefined;
    const from = hasListener || onLines || end === 0 ? -1 : chunk.lastIndexOf('\n', end - 1);
    last = Buffer.concat([...(from < 0 ? partial : []), chunk.subarray(from + 1, end)]);
    partial.splice(0, Infinity, chunk.subarray(end + 1));
    onLines?.(last);
    for (const line of hasListener ? last.toString().split('\n') : []) {
      if (line.includes('"type":"hit"')) onHit?.(JSON.parse(line) as Hit);
      else if (line.includes('"type":"telemetry"')) onBatch?.(JSON.parse(line) as BatchTelemetry);
    }
  }
  const summary = JSON.parse(last.subarray(last.lastIndexOf('\n') + 1).toString()) as Summary;
  if (summary.status !== status && !(listeners.allowsSkips && summary.status === 'partial')) {
    const { error, skipped } = summary;
    throw new Error(`a scan was ${summary.status}: ${JSON.stringify(error ?? skipped.slice(0, 3))}`);
  }
  return summary;
}

/** The milliseconds from the request to the summary of a scan that must have this many hits. */
export async function timeScan(ask: () => Promise<IncomingMessage>, hits: number): Promise<number> {
  const startedAt = performance.now();
  const summary = await readEvents(await ask());
  if (summary.hits !== hits) throw new Error(`a scan had ${summary.hits} hits, not ${hits}`);
  return performance.now() - startedAt;
}
