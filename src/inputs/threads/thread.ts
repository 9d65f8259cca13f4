/** The entry point of an input thread, which lists folders and unpacks archives. */
import { parentPort } from 'node:worker_threads';
import { asError, ServiceError } from '../../base/errors.js';
import { list } from '../folders/list.js';
import type { UnpackRun } from '../unpack/task.js';
import type { FromThread, Task, ToThread } from './messages.js';

const port = parentPort!;
const runs = new Map<number, Promise<UnpackRun>>();

async function perform(id: number, task: Task, send: (message: FromThread['message']) => void): Promise<void> {
  if (task.kind === 'list') {
    send({ kind: 'listed', listings: list(task) });
    return;
  }
  // Loaded late, so that listing a folder without archives starts sooner.
  const starting = import('../unpack/task.js').then(({ UnpackRun }) => new UnpackRun(task, send));
  runs.set(id, starting);
  try {
    await (await starting).run();
  } finally {
    runs.delete(id);
  }
}

port.on('message', ({ id, message }: ToThread) => {
  if (message.kind !== 'list' && message.kind !== 'unpack') {
    runs.get(id)?.then(
      (run) => run.receive(message),
      () => undefined,
    );
    return;
  }
  const send = (reply: FromThread['message']): void => port.postMessage({ id, message: reply });
  perform(id, message, send).then(
    () => send({ kind: 'ended' }),
    (error: unknown) => {
      const code = error instanceof ServiceError ? error.code : undefined;
      send({ kind: 'ended', error: { code, message: asError(error).message } });
    },
  );
});
port.postMessage('ready');
