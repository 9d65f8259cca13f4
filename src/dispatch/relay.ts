/**
 * The thread that starts a GPU's owner and carries its messages, so that those of workers pass the HTTP thread by.
 * The owner is a process, because Dawn polls its event loop and a fault in it aborts the process.
 */
import { fork } from 'node:child_process';
import { serialize } from 'node:v8';
import { parentPort, receiveMessageOnPort, workerData, type MessagePort } from 'node:worker_threads';
import { restTimer } from '../base/rest.js';
import {
  LENGTH_BYTES,
  type FromOwner,
  type OwnerSettings,
  type SearchRequest,
  type ToOwner,
  type ToRelay,
} from '../protocol/owner.js';

const KEPT_STDERR_LENGTH = 1000;
/** So many threads fill staging buffers as fast as the link takes them. More would stall on it, on cores that could resolve. */
const READERS = 8;

const settings = workerData as OwnerSettings;
const ports = new Map<number, MessagePort>();
const untilRest = restTimer();

const owner = fork(new URL('../gpu/owner.js', import.meta.url), [JSON.stringify(settings)], {
  stdio: ['pipe', 'ignore', 'pipe', 'ipc', ...settings.fds],
  serialization: 'advanced',
  // Every core is busy, so a collector that waited for helper threads would wait long.
  execArgv: [...process.execArgv, '--single-threaded-gc'],
  env: { ...process.env, UV_THREADPOOL_SIZE: String(READERS), ...settings.env },
});

// Drivers chatter, so this is shown only if the owner dies.
let stderr = '';
owner.stderr?.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-KEPT_STDERR_LENGTH)));
owner.on('error', (error) => (stderr += error.message));
owner.on('close', (code, signal) => {
  const reason = `${signal ?? `exit status ${code ?? 0}`} ${stderr}`.trim();
  parentPort!.postMessage({ type: 'failed', reason } satisfies FromOwner);
  // This ends the thread alone, and closes the workers' ports.
  process.exit();
});

owner.on('message', (message: FromOwner) => {
  untilRest.refresh();
  if (message.type !== 'worker') {
    parentPort!.postMessage(message);
    return;
  }
  const { answer } = message;
  const found = 'found' in answer ? answer.found : undefined;
  // They come as views of the whole message, and at any alignment.
  const own = found && { pairs: found.pairs.slice(), segments: found.segments.slice(), marks: found.marks.slice() };
  if (found) Object.assign(found, own);
  ports.get(message.worker)?.postMessage(answer, own && [own.pairs.buffer, own.segments.buffer, own.marks.buffer]);
});

// Its end is reported when it has closed.
owner.stdin?.on('error', () => undefined);

function send(message: ToOwner): void {
  const value = serialize(message);
  const length = Buffer.allocUnsafe(LENGTH_BYTES);
  length.writeUInt32LE(value.length);
  owner.stdin?.write(Buffer.concat([length, value]));
}

const forward = (worker: number, request: SearchRequest): void => send({ type: 'worker', worker, request });

parentPort!.on('message', (message: ToRelay) => {
  if (message.type === 'kill') {
    owner.kill('SIGKILL');
  } else if (message.type === 'connect') {
    const { worker, port } = message;
    ports.set(worker, port);
    port.on('message', (request: SearchRequest) => forward(worker, request));
    port.on('close', () => ports.delete(worker));
  } else {
    // A task that clears up after a worker must not overtake that worker's last request.
    for (const [worker, port] of ports) {
      const waiting = receiveMessageOnPort(port);
      if (waiting) forward(worker, waiting.message as SearchRequest);
    }
    send(message);
  }
});
