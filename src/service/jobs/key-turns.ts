/** Which API key's job starts next: that of the key with the fewest running, and then of the one that has waited longest. */

export class KeyTurns {
  private readonly keys = new Map<string | undefined, { running: number; lastStart: number }>();
  private starts = 0;

  /** Below 0 if `a` goes first. */
  compare(a: string | undefined, b: string | undefined): number {
    const lastStart = (key: string | undefined): number => this.keys.get(key)?.lastStart ?? 0;
    return this.running(a) - this.running(b) || lastStart(a) - lastStart(b);
  }

  /** More jobs of a key with a limit in bytes a second would be no faster, and would keep others' from starting. */
  mayStart(key: string | undefined, isPaced: boolean): boolean {
    return !isPaced || this.running(key) === 0;
  }

  start(key: string | undefined): void {
    this.keys.set(key, { running: this.running(key) + 1, lastStart: ++this.starts });
  }

  end(key: string | undefined): void {
    this.keys.get(key)!.running--;
  }

  private running(key: string | undefined): number {
    return this.keys.get(key)?.running ?? 0;
  }
}
