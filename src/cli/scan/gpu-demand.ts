/** Says when a GPU is worth starting beside the CPU: that takes a core for a second or two, and the scan has to outlast it. */
import { availableParallelism } from 'node:os';
import { MiB } from '../../base/limits.js';

/** What the cores scan in about that time. */
const ENOUGH_BYTES = 256 * MiB * availableParallelism();
/** A pipe, git or an archive shows its size only as it is read. After this long, a start is a small part of the scan. */
const PATIENCE_MS = 4000;

export class GpuDemand {
  private want: (() => void) | undefined;
  readonly wanted = new Promise<void>((resolve) => (this.want = resolve));
  private readonly timer = setTimeout(() => this.check(), PATIENCE_MS).unref();
  private waitingBytes = 0;
  private recentBytes = 0;

  /** Time alone is a reason only if `busyBytes` were scanned in it. A live stream takes long, and little work. */
  constructor(private readonly busyBytes = 0) {}

  listed(bytes: number): void {
    this.waitingBytes += bytes;
    if (this.waitingBytes >= ENOUGH_BYTES) this.want?.();
  }

  scanned(bytes: number): void {
    this.waitingBytes -= bytes;
    this.recentBytes += bytes;
  }

  close(): void {
    clearTimeout(this.timer);
    this.want = undefined;
  }

  private check(): void {
    if (this.recentBytes >= this.busyBytes) this.want?.();
    else this.timer.refresh();
    this.recentBytes = 0;
  }
}
