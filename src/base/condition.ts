/** Lets code wait until something is true. Whoever may have made it true calls `notify`. */
export class Condition {
  private readonly waiters: (() => void)[] = [];

  async until(isMet: () => boolean): Promise<void> {
    while (!isMet()) await new Promise<void>((resolve) => this.waiters.push(resolve));
  }

  notify(): void {
    for (const wake of this.waiters.splice(0)) wake();
  }
}
