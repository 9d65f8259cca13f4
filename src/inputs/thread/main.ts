/** The entry point of an input thread, which lists folders and unpacks archives. */
import { parentPort } from 'node:worker_threads';
import { asError, ServiceError } from '../../base/errors.js';
import { restWhenIdle } from '../../base/rest.js';
import type { FromThread, Task, ToThread } from '../../protocol/input-thread.js';
import type { FromExtractor } from '../../protocol/unpacking.js';
import type { Extractor } from '../archives/extractor.js';
import { list } from '../folders/list.js';
import { look } from '../folders/looks.js';

const send = (message: FromThread): void => parentPort!.postMessage(message);
const extractors = new Map<number, Promise<Extractor>>();

async function perform(id: number, task: Task): Promise<unknown[]> {
  if (task.type === 'list') return list(task);
  if (task.type === 'look') return look(task);
  const report = (report: FromExtractor): void => send({ type: 'report', id, report });
  // Loaded late, so that listing a folder without archives starts sooner.
  const starting = import('../archives/extractor.js').then(({ Extractor }) => new Extractor(task, report));
  extractors.set(id, starting);
  await starting.then((extractor) => extractor.run()).finally(() => extractors.delete(id));
  return [];
}

parentPort!.on('message', (received: ToThread) => {
  const { id } = received;
  if (received.type === 'continue') {
    extractors.get(id)?.then(
      (extractor) => extractor.receive(received.message),
      () => undefined,
    );
    return;
  }
  perform(id, received.task).then(
    (results) => send({ type: 'done', id, results }),
    (error: unknown) => {
      const code = error instanceof ServiceError ? error.code : undefined;
      send({ type: 'failed', id, code, message: asError(error).message });
    },
  );
});
restWhenIdle(parentPort!);
send({ type: 'ready' });
