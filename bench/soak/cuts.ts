/** Connections that end at each stage of a request. */
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { MEDIA_TYPES } from '../../src/protocol/render.js';
import { jsonRequest, withHeaders, type Caller, type Request } from './caller.js';
import { freshRules } from './content.js';
import { anyListing, anyUpload, denseUpload, JOB_UPLOAD, listed, SCAN_UPLOAD } from './requests.js';
import { anyJob, hitsRequest, startJob } from './stored.js';

/** What it stores has one of a few names, so that callers meet there and little is left over. */
export function anyRequest(caller: Caller): Request {
  const { random } = caller;
  const name = `shared-${random.below(2)}`;
  const make = random.pick<() => Request>([
    () => anyUpload(caller, SCAN_UPLOAD).request,
    () => anyUpload(caller, SCAN_UPLOAD).request,
    () => listed('/v1/scan', anyListing(caller)).request,
    () => listed('/v1/scan', anyListing(caller), { rules: freshRules(random) }).request,
    () => listed('/v1/scan', { inputs: [{ dataset: name }], hits: [] }).request,
    () => anyJob(caller).request,
    () => jsonRequest('PUT', `/v1/rulesets/${name}`, { rules: freshRules(random) }),
    () => jsonRequest('PUT', `/v1/datasets/${name}`, { inputs: anyListing(caller).inputs }),
    () => anyUpload(caller, `/v1/datasets/${name}/inputs`).request,
  ]);
  return withHeaders(make(), { accept: random.pick(MEDIA_TYPES) });
}

export function wireOf(caller: Caller, request: Request): Buffer {
  return Buffer.concat([caller.headOf(request), request.body ?? Buffer.alloc(0)]);
}

export function write(socket: Socket, bytes: Buffer): Promise<unknown> {
  return new Promise((resolve) => socket.write(bytes, resolve));
}

/** Resolves with the first bytes of the answer, or with none if the connection ends or `ms` pass. Reads no more. */
export function firstBytes(socket: Socket, ms: number): Promise<string> {
  return new Promise((resolve) => {
    const finish = (bytes?: unknown): void => {
      clearTimeout(timer);
      socket.pause();
      resolve(Buffer.isBuffer(bytes) ? bytes.toString('latin1') : '');
    };
    const timer = setTimeout(finish, ms);
    socket.once('data', finish).once('close', finish);
  });
}

/** After a short while: by a reset, by closing, or by closing only the sending side at first. */
async function cut({ random }: Caller, socket: Socket): Promise<void> {
  await sleep(random.size(1, 60));
  const way = random.below(3);
  if (way === 0 && !socket.destroyed && socket.writable) socket.resetAndDestroy();
  if (way === 1) await firstBytes(socket.end(), 50);
  socket.destroy();
}

async function sendAndCut(caller: Caller, bytes: Buffer, waitMs = 0): Promise<void> {
  const socket = await caller.connect();
  // A service that has refused the request, or is busy with an earlier one, may not take it all.
  await Promise.race([write(socket, bytes), sleep(1000)]);
  if (waitMs > 0) await firstBytes(socket, waitMs);
  await cut(caller, socket);
}

function cutInHead(caller: Caller): Promise<void> {
  const head = caller.headOf(anyRequest(caller));
  return sendAndCut(caller, head.subarray(0, caller.random.below(head.length + 1)));
}

function cutInBody(caller: Caller): Promise<void> {
  const request = anyRequest(caller);
  return sendAndCut(caller, wireOf(caller, request).subarray(0, -1 - caller.random.below(request.body!.length)));
}

function cutInAnswer(caller: Caller): Promise<void> {
  const { request } = denseUpload(caller, SCAN_UPLOAD);
  return sendAndCut(caller, wireOf(caller, withHeaders(request, { accept: caller.random.pick(MEDIA_TYPES) })), 5000);
}

function cutPipeline(caller: Caller): Promise<void> {
  const last = caller.random.oneIn(3) ? { method: 'GET', path: '/v1/telemetry' } : anyRequest(caller);
  return sendAndCut(caller, Buffer.concat([anyRequest(caller), last].map((request) => wireOf(caller, request))));
}

async function cutFollower(caller: Caller): Promise<void> {
  const job = await startJob(caller, denseUpload(caller, JOB_UPLOAD));
  const request = withHeaders(hitsRequest(job), { accept: caller.random.pick(MEDIA_TYPES) });
  await sendAndCut(caller, wireOf(caller, request), caller.random.size(1, 2000));
  await caller.delete(job);
}

export const CUTS = {
  'cut in the head': [2, cutInHead],
  'cut in the body': [6, cutInBody],
  'cut while it runs': [6, (caller: Caller) => sendAndCut(caller, wireOf(caller, anyRequest(caller)))],
  'cut in the answer': [1, cutInAnswer],
  'cut pipeline': [2, cutPipeline],
  'cut follower': [1, cutFollower],
} as const;
