/** Something that outlives its owner for as long as a scan still reads it. */
export class Shared {
  /** The owner is the first. */
  private users = 1;

  constructor(private readonly dispose: () => void) {}

  retain(): void {
    this.users++;
  }

  release(): void {
    if (--this.users === 0) this.dispose();
  }
}

/** Keeps things until its signal aborts. */
export class Lease {
  private readonly kept: Shared[] = [];

  constructor(readonly signal: AbortSignal) {
    signal.addEventListener('abort', () => this.kept.splice(0).forEach((shared) => shared.release()), { once: true });
  }

  keep(shared: Shared): void {
    this.signal.throwIfAborted();
    shared.retain();
    this.kept.push(shared);
  }
}
