/** The entry point of an input thread, which lists folders and unpacks archives. */
import { parentPort } from 'node:worker_threads';
import { asError, ServiceError } from '../../base/errors.js';
import type { FromThread, Report, Task, ToThread } from '../../protocol/input-thread.js';
import type { Extractor } from '../archives/extractor.js';
import { list } from '../folders/list.js';

const send = (message: FromThread): void => parentPort!.postMessage(message);
const extractors = new Map<number, Promise<Extractor>>();

async function perform(id: number, task: Task): Promise<void> {
  const report = (report: Report): void => send({ type: 'report', id, report });
  if (task.type === 'list') return report({ type: 'listed', listings: list(task) });
  // Loaded late, so that listing a folder without archives starts sooner.
  const starting = import('../archives/extractor.js').then(({ Extractor }) => new Extractor(task, report));
  extractors.set(id, starting);
  await starting.then((extractor) => extractor.run()).finally(() => extractors.delete(id));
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
    () => send({ type: 'ended', id }),
    (error: unknown) => {
      const code = error instanceof ServiceError ? error.code : undefined;
      send({ type: 'ended', id, error: { code, message: asError(error).message } });
    },
  );
});
send({ type: 'ready' });
