/** The entry point of a GPU's owner. Its argument is its `OwnerSettings`, as JSON. */
import { readdir } from 'node:fs/promises';
import { asError } from '../base/errors.js';
import { giveWay } from '../base/priority.js';
import { restWhenQuiet, stopMemoryReducer } from '../base/rest.js';
import type { FromOwner, OwnerAnswers, OwnerSettings, OwnerTask, ToOwner } from '../protocol/owner.js';
import { readInbox } from './inbox.js';

const send = (message: FromOwner): void => void process.send?.(message);
const fail = (error: unknown): void => send({ type: 'failed', reason: asError(error).message });
const { fds, adapter } = JSON.parse(process.argv[2]!) as OwnerSettings;

process.on('disconnect', () => process.exit());
// These reach the whole process group, and the service lets running scans finish before it ends its owners.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => undefined);

// The pool's threads read, and this thread keeps them all going. The driver's are not there yet.
for (const id of await readdir('/proc/self/task').catch(() => [])) if (Number(id) !== process.pid) giveWay(Number(id));

try {
  // Imported here, so that a Dawn that does not load on this system is reported like any other reason.
  const { openDevice } = await import('./device.js');
  const { Kernels } = await import('./kernels.js');
  const { measureDevice } = await import('./probe.js');
  const { Searches } = await import('./searches.js');

  const { device, info } = await openDevice(adapter);
  void device.lost.then(({ message }) => fail(`the device was lost: ${message}`));
  const kernels = new Kernels(device, (report) => send({ type: 'kernels', kernels: report }));
  await kernels.warmUp();
  const searches = new Searches(device, info, kernels, fds);

  async function perform(task: OwnerTask): Promise<OwnerAnswers[OwnerTask['type']]> {
    if (task.type === 'probe') return measureDevice(device, task.maxBytes, info.isSoftware);
    if (task.type === 'clear') kernels.clear();
    else await (task.type === 'release' ? searches.release(task.worker) : searches.evict(task.keys));
    return undefined;
  }

  async function serve(message: ToOwner): Promise<void> {
    if (message.type === 'task') {
      send({ type: 'answer', id: message.id, answer: await perform(message.task) });
      return;
    }
    const { worker, request } = message;
    await searches.answer(worker, request, (answer) => send({ type: 'worker', worker, answer }));
  }

  stopMemoryReducer();
  restWhenQuiet();
  readInbox((message) => void serve(message).catch(fail));
  send({ type: 'ready', info, pid: process.pid });
} catch (error) {
  fail(error);
}
