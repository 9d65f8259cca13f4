/**
 * The entry point of a thread that runs 7-Zip, built to WebAssembly. 7-Zip blocks on its standard input and output, so
 * it cannot share an input thread. It sees no real file, and starts afresh after any failure.
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';
import type { SevenZipModule, SevenZipModuleFactory, SevenZipModuleOptions } from '7z-wasm';
import { asError } from '../../../base/errors.js';
import { KiB, MiB } from '../../../base/limits.js';
import { instantiatorOf } from '../../../base/wasm.js';
import {
  ARCHIVE_PATH,
  UNANSWERED,
  type FromSevenZip,
  type SevenZipChannel,
  type ToSevenZip,
} from '../../../protocol/seven-zip.js';

type Transfer = (bytes: Uint8Array) => number;

/** Room for the largest dictionary of any program's presets. */
const MAX_MEMORY_BYTES = 512 * MiB;
const MAX_ERRORS_LENGTH = 64 * KiB;
/** Any number that Emscripten's own devices do not have. */
const DEVICE_MAJOR = 80;

/** Starting 7-Zip takes as long as unpacking some MiB. It is used again while small, and each use leaves a little on its stack. */
const [REUSABLE_BYTES, MAX_USES] = [64 * MiB, 50];

const require = createRequire(import.meta.url);
const load = require('7z-wasm') as SevenZipModuleFactory;
const options: Partial<SevenZipModuleOptions> & { instantiateWasm: unknown } = {
  noFSInit: true,
  printErr: () => undefined,
  instantiateWasm: instantiatorOf(readFileSync(require.resolve('7z-wasm/7zz.wasm'))),
};
const { bytes: shared, answer } = workerData as SevenZipChannel;
const send = (message: FromSevenZip): void => parentPort!.postMessage(message);

function ask(type: 'read' | 'write', length: number): number {
  Atomics.store(answer, 0, UNANSWERED);
  send({ type, length });
  while (Atomics.load(answer, 0) === UNANSWERED) Atomics.wait(answer, 0, UNANSWERED);
  return Atomics.load(answer, 0);
}

let errors = '';
let written = 0;
let heapBytes = 0;
let last: { readonly sevenZip: SevenZipModule; uses: number } | undefined;

function flush(): void {
  if (written > 0) ask('write', written);
  written = 0;
}

const read: Transfer = (bytes) => {
  flush();
  const length = ask('read', Math.min(bytes.length, shared.length));
  bytes.set(shared.subarray(0, length));
  return length;
};

const write: Transfer = (bytes) => {
  for (let at = 0; at < bytes.length;) {
    const part = bytes.subarray(at, at + shared.length - written);
    shared.set(part, written);
    at += part.length;
    if ((written += part.length) === shared.length) flush();
  }
  return bytes.length;
};

const complain: Transfer = (bytes) => {
  if (errors.length < MAX_ERRORS_LENGTH) errors += Buffer.from(bytes).toString();
  return bytes.length;
};

async function start(): Promise<SevenZipModule> {
  const sevenZip = await load({ ...options });
  const { FS } = sevenZip;
  // Opened in this order, they are the descriptors 0, 1 and 2. The usual ones move a byte at a time.
  for (const [fd, transfer] of [read, write, complain].entries()) {
    const device = FS.makedev(DEVICE_MAJOR, fd);
    const call = (_: unknown, heap: Int8Array, at: number, length: number): number => {
      heapBytes = heap.buffer.byteLength;
      if (heapBytes > MAX_MEMORY_BYTES) throw new RangeError('Out of memory.');
      return transfer(new Uint8Array(heap.buffer, heap.byteOffset + at, length));
    };
    FS.registerDevice(device, { read: call, write: call });
    FS.mkdev(`/dev/standard${fd}`, 0o666, device);
    FS.open(`/dev/standard${fd}`, fd === 0 ? 'r' : 'w');
  }
  return sevenZip;
}

async function run({ args, file }: ToSevenZip): Promise<void> {
  if (file || !last) last = { sevenZip: await start(), uses: 0 };
  const { sevenZip } = last;
  if (file) sevenZip.FS.write(sevenZip.FS.open(ARCHIVE_PATH, 'w'), file, 0, file.length, 0, true);
  errors = '';
  let isSuccess = false;
  try {
    // Its typings leave out the exit status.
    isSuccess = (sevenZip.callMain as (args: string[]) => unknown)([...args]) === 0 && errors.trim() === '';
  } catch (error) {
    // 7-Zip itself gives up on some damage by throwing.
    errors += asError(error).message;
  }
  flush();
  if (file || !isSuccess || heapBytes > REUSABLE_BYTES || ++last.uses === MAX_USES) last = undefined;
  send({ type: 'exit', isSuccess, errors });
}

parentPort!.on('message', (command: ToSevenZip) => void run(command));
