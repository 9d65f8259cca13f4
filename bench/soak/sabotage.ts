/** Loaded into the service by `--sabotage`. It adds a fault for each of the soak's checks, which must then all fail. */
import { spawn } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { openSync, writeFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { KiB, MiB } from '../../src/base/limits.js';
import { Ledger } from '../../src/dispatch/ledger.js';
import { Pool } from '../../src/dispatch/pool.js';
import { Queue } from '../../src/dispatch/queue.js';
import { Spool } from '../../src/inputs/spool/spool.js';
import { Admission } from '../../src/scan/admission.js';

const kept: unknown[] = [];
/** The soak has taken its idle levels before the first. */
let posts = 0;

const isBroken = (): boolean => posts > 0;

function firstTime(): () => boolean {
  let calls = 0;
  return () => isBroken() && ++calls === 1;
}

/** Runs `fault` before each call of a method, and skips the call if it returns true. */
function before<T extends object>(prototype: T, method: keyof T, fault: (self: T) => unknown): void {
  const original = prototype[method] as (...args: unknown[]) => unknown;
  Reflect.set(prototype, method, function (this: T, ...args: unknown[]) {
    return fault(this) === true ? undefined : original.apply(this, args);
  });
}

function breakService(): void {
  subscribe('http.server.request.start', (message) => {
    const { request, response } = message as { request: IncomingMessage; response: ServerResponse };
    if (request.method !== 'POST') return;
    if (++posts === 1) leakOnce();
    // The first drops hits without a word, and the second answers with a 500.
    if (request.url?.includes('name=tiny.txt') && posts % 5 === 0) request.url += '&countOnly=true';
    if (request.url?.includes('name=tiny.txt') && posts % 5 === 1) {
      const writeHead = response.writeHead.bind(response);
      response.writeHead = () => writeHead(500);
    }
  });
  const isFirstAdmission = firstTime();
  before(Admission.prototype, 'admit', (admission) => isFirstAdmission() && admission.readmit());
  before(Spool.prototype, 'free', isBroken);
  before(Ledger.prototype, 'close', isBroken);
  const realWaiting = Object.getOwnPropertyDescriptor(Queue.prototype, 'waiting')!;
  Object.defineProperty(Queue.prototype, 'waiting', {
    get(this: Queue) {
      return (realWaiting.get!.call(this) as number) + Number(isBroken());
    },
  });
  before(Pool.prototype, 'giveBack' as keyof Pool, firstTime());
}

function leakOnce(): void {
  setInterval(() => kept.push(Buffer.alloc(12 * MiB, 1)), 1000).unref();
  const path = join(tmpdir(), 'left-behind');
  writeFileSync(path, '');
  openSync(path, 'r');
  // It ends with the service, and the pipe to it is a socket.
  const child = spawn('cat', { stdio: ['pipe', 'ignore', 'ignore'] });
  child.unref();
  process.emitWarning('The service is being sabotaged');
  process.on('exit', () => (process.exitCode = 1));
}

// By the clock, so that it shows on a slow machine too.
setInterval(() => kept.push(new Array<number>(32 * KiB).fill(0)), 1000).unref();
if (basename(dirname(process.argv[1] ?? '')) === 'gpu') {
  const { Buffers } = await import('../../src/gpu/buffers.js');
  before(Buffers.prototype, 'evict', () => true);
} else if (isMainThread) breakService();
