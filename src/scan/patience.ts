/** One timer for the scans that begin in the same millisecond, which a timer cannot tell apart anyway. */
export interface Impatient {
  /** Called when the time is up, even if it has left by then. */
  fail(): void;
}

export class Patience {
  private last: Wait | undefined;

  constructor(private readonly ms: number) {}

  /** `now` is by `performance.now()`. */
  join(scan: Impatient, now: number): Wait {
    if (!this.last?.isOpenAt(now)) this.last = new Wait(now, this.ms);
    return this.last.add(scan);
  }
}

export class Wait {
  private scans: Impatient[] = [];
  private left = 0;
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly startedAt: number,
    ms: number,
  ) {
    this.timer = setTimeout(() => this.scans.forEach((scan) => scan.fail()), ms);
  }

  isOpenAt(now: number): boolean {
    return this.scans.length > 0 && now - this.startedAt < 1;
  }

  add(scan: Impatient): this {
    this.scans.push(scan);
    return this;
  }

  /** Once for each scan. */
  leave(): void {
    if (++this.left < this.scans.length) return;
    clearTimeout(this.timer);
    this.scans = [];
  }
}
