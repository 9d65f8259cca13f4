/**
 * A thread that ends its reading process if that takes too much memory or outlives the service. A limit on the heap
 * would not count buffers, and the main thread may be stuck in a library.
 */
import { parentPort, workerData } from 'node:worker_threads';

const INTERVAL_MS = 20;
let timer: NodeJS.Timeout | undefined;

parentPort!.on('message', (maxMemory: number | undefined) => {
  clearInterval(timer);
  if (maxMemory === undefined) return;
  timer = setInterval(() => {
    if (process.memoryUsage.rss() > maxMemory || process.ppid !== workerData) process.kill(process.pid, 'SIGKILL');
  }, INTERVAL_MS);
});
