/**
 * Times tasks that each keep a thread busy, and leaves out their waits for a core: a busy machine does not make a task
 * costlier. Node.js 20 cannot tell one thread's CPU time, so the tasks that are running share the process's.
 */
const TICK_MS = 100;

interface Reading {
  readonly wallMs: number;
  readonly cpuMs: number;
}

function readProcess(): Reading {
  const { user, system } = process.cpuUsage();
  return { wallMs: performance.now(), cpuMs: (user + system) / 1000 };
}

export class WorkClock {
  private running = 0;

  constructor(private readonly read = readProcess) {}

  /** Calls `onTimeout` once the task has worked for `limitMs`. Call the result once, when the task has ended. */
  start(limitMs: number, onTimeout: () => void): () => void {
    let [leftMs, last] = [limitMs, this.read()];
    const timer = setInterval(
      () => {
        const now = this.read();
        leftMs -= Math.min(now.wallMs - last.wallMs, (now.cpuMs - last.cpuMs) / this.running);
        last = now;
        if (leftMs > 0) return;
        clearInterval(timer);
        onTimeout();
      },
      Math.min(TICK_MS, limitMs),
    );
    this.running++;
    return () => {
      this.running--;
      clearInterval(timer);
    };
  }
}
