/**
 * The entry point of a thread that runs 7-Zip, built to WebAssembly. 7-Zip blocks on its standard input and output, so
 * it cannot share an input thread. It sees no real file, and starts afresh after any failure.
 */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';
import type { SevenZipModule, SevenZipModuleFactory, SevenZipModuleOptions } from '7z-wasm';
import { copyShared } from '../../../base/buffers.js';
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
const { input, answer, outputs, outputsInUse } = workerData as SevenZipChannel;
const send = (message: FromSevenZip): void => parentPort!.postMessage(message);

let errors = '';
/** The output in hand. The input thread has been told of its bytes up to `start`, and they go on to `end`. */
let [output, start, end] = [0, 0, 0];
let unread = input.subarray(0, 0);
let [readsAhead, isAsked] = [false, false];
let heapBytes = 0;
let last: { readonly sevenZip: SevenZipModule; uses: number } | undefined;

function flush(): void {
  if (end > start) send({ type: 'write', output, start, end });
  start = end;
}

function ask(): void {
  Atomics.store(answer, 0, UNANSWERED);
  send({ type: 'read' });
  isAsked = true;
}

function awaitAnswer(): void {
  while (Atomics.load(answer, 0) === UNANSWERED) Atomics.wait(answer, 0, UNANSWERED);
  [unread, isAsked] = [input.subarray(0, Atomics.load(answer, 0)), false];
}

const read: Transfer = (bytes) => {
  if (unread.length === 0 && !isAsked) {
    flush();
    ask();
  }
  if (isAsked) awaitAnswer();
  const length = copyShared(unread, bytes);
  unread = unread.subarray(length);
  if (readsAhead && length > 0 && unread.length === 0) ask();
  return length;
};

const write: Transfer = (bytes) => {
  for (let at = 0; at < bytes.length;) {
    while (Atomics.load(outputsInUse, 0) === outputs.length) Atomics.wait(outputsInUse, 0, outputs.length);
    const count = copyShared(bytes.subarray(at), outputs[output]!.subarray(end));
    at += count;
    if ((end += count) < outputs[output]!.length) break;
    Atomics.add(outputsInUse, 0, 1);
    flush();
    [output, start, end] = [(output + 1) % outputs.length, 0, 0];
  }
  return bytes.length;
};

const complain: Transfer = (bytes) => {
  if (errors.length < MAX_ERRORS_LENGTH) errors += Buffer.from(bytes).toString();
  return bytes.length;
};

async function startSevenZip(): Promise<SevenZipModule> {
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

async function run(command: ToSevenZip): Promise<void> {
  const { args, file } = command;
  if (file || !last) last = { sevenZip: await startSevenZip(), uses: 0 };
  const { sevenZip } = last;
  if (file) sevenZip.FS.write(sevenZip.FS.open(ARCHIVE_PATH, 'w'), file, 0, file.length, 0, true);
  [errors, output, start, end, readsAhead] = ['', 0, 0, 0, command.readsAhead];
  let isSuccess = false;
  try {
    // Its typings leave out the exit status.
    isSuccess = (sevenZip.callMain as (args: string[]) => unknown)([...args]) === 0 && errors.trim() === '';
  } catch (error) {
    // 7-Zip itself gives up on some damage by throwing.
    errors += asError(error).message;
  }
  flush();
  if (isAsked) awaitAnswer();
  // It would say so itself, had it read them.
  if (isSuccess && unread.length > 0) [isSuccess, errors] = [false, 'There are data after the end'];
  if (file || !isSuccess || heapBytes > REUSABLE_BYTES || ++last.uses === MAX_USES) last = undefined;
  unread = input.subarray(0, 0);
  send({ type: 'exit', isSuccess, errors });
}

parentPort!.on('message', (command: ToSevenZip) => void run(command));
