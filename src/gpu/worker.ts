/** The entry point of a GPU worker process. Its one argument is the spool's descriptor. */
import { asError } from '../errors.js';
import { Executor } from '../work/executor.js';
import type { TaskMessage, WorkerMessage } from '../work/tasks.js';

const send = (message: WorkerMessage): void => void process.send?.(message);

process.on('disconnect', () => process.exit());
// These reach the whole process group, and the service lets running scans finish before it ends its workers.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => undefined);

try {
  // Imported here, so that a Dawn that does not load on this system is reported like any other reason.
  const { openDevice, withErrorsThrown } = await import('./device.js');
  const { compileKernels } = await import('./kernels.js');
  const { GpuFinder } = await import('./finder.js');
  const { device, info } = await openDevice();
  void device.lost.then(({ message }) => send({ failed: `the device was lost: ${message}` }));
  const kernels = await withErrorsThrown(device, () => compileKernels(device));
  const executor = new Executor(new GpuFinder(device, kernels), Number(process.argv[2]));
  process.on('message', (message: TaskMessage) => void executor.answer(message).then(send));
  send({ ready: info });
} catch (error) {
  send({ failed: asError(error).message });
}
