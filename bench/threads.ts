/** Runs a module on threads of its own. */
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/** One thread per task, which is its `workerData`. Each answers with one message. */
export function onThreads<Answer>(module: string, tasks: readonly unknown[]): Promise<Answer[]> {
  return Promise.all(
    tasks.map(async (workerData) => {
      const worker = new Worker(new URL(module, import.meta.url), { workerData });
      const [answer] = (await once(worker, 'message')) as [Answer];
      await worker.terminate();
      return answer;
    }),
  );
}

/** Deals items out like cards. */
export function deal<T>(items: readonly T[], hands: number): T[][] {
  return Array.from({ length: Math.min(hands, items.length) }, (_, hand) => items.filter((_, i) => i % hands === hand));
}
