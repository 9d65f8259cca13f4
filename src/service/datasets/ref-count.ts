/** Something that outlives its owner for as long as a scan still reads it. */

/** One listener serves all that a signal holds, however many archives and datasets that is. */
const heldBy = new WeakMap<AbortSignal, Set<RefCount>>();

export class RefCount {
  /** The owner is the first. */
  private users = 1;

  constructor(private readonly dispose: () => void) {}

  get isUnused(): boolean {
    return this.users === 0;
  }

  retain(): void {
    this.users++;
  }

  release(): void {
    if (--this.users === 0) this.dispose();
  }

  retainUntil(signal: AbortSignal): void {
    signal.throwIfAborted();
    const held = heldBy.get(signal) ?? new Set();
    if (held.has(this)) return;
    if (held.size === 0) signal.addEventListener('abort', () => held.forEach((one) => one.release()), { once: true });
    heldBy.set(signal, held.add(this));
    this.retain();
  }
}
