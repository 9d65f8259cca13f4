/** The entry point of a GPU worker process. Its arguments are the spool's descriptors and, optionally, an adapter. */
import { constants, getPriority, setPriority } from 'node:os';
import { asError } from '../base/errors.js';
import type { FromWorker, ToWorker } from '../protocol/worker.js';
import { Executor } from '../worker/executor.js';

const send = (message: FromWorker): void => void process.send?.(message);
const [spoolFds, adapter] = process.argv.slice(2);

// Workers poll on every core, and the one HTTP thread that all callers share must not wait behind them.
setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
process.on('disconnect', () => process.exit());
// These reach the whole process group, and the service lets running scans finish before it ends its workers.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => undefined);

try {
  // Imported here, so that a Dawn that does not load on this system is reported like any other reason.
  const { openDevice } = await import('./device.js');
  const { Kernels } = await import('./kernels.js');
  const { GpuFinder } = await import('./finder.js');
  const { device, info } = await openDevice(adapter);
  void device.lost.then(({ message }) => send({ type: 'failed', reason: `the device was lost: ${message}` }));
  let clearing = 0;
  const kernels = new Kernels(device, (report) => send({ type: 'kernels', kernels: report, clearing }));
  await kernels.warmUp();
  const executor = new Executor(new GpuFinder(device, info, kernels), spoolFds!.split(',').map(Number), send);
  process.on('message', (message: ToWorker) => {
    if (message.type === 'task') {
      executor.answer(message);
    } else {
      clearing = message.clearing;
      kernels.clear();
    }
  });
  send({ type: 'ready', info });
} catch (error) {
  send({ type: 'failed', reason: asError(error).message });
}
