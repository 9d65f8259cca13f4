/** The numbered states of something that changes. What a change leaves behind is cleaned up once nobody holds an earlier state. */
import { RefCount } from './ref-count.js';

interface Generation {
  readonly users: RefCount;
  cleanUp?: () => void;
}

export class Generations {
  /** From the oldest that is held to the current one. */
  private readonly kept: Generation[] = [];

  constructor(private oldest = 0) {
    this.begin();
  }

  get current(): number {
    return this.oldest + this.kept.length - 1;
  }

  /** Returns whether it was still there. */
  hold(number: number, signal: AbortSignal): boolean {
    const generation = this.kept[number - this.oldest];
    generation?.users.retainUntil(signal);
    return generation !== undefined;
  }

  advance(cleanUp: () => void): void {
    const last = this.kept.at(-1)!;
    this.begin();
    this.end(last, cleanUp);
  }

  /** There will be no other. */
  close(cleanUp: () => void): void {
    this.end(this.kept.at(-1)!, cleanUp);
  }

  private begin(): void {
    const users = new RefCount(() => {
      for (; this.kept[0]?.users.isUnused; this.oldest++) this.kept.shift()!.cleanUp!();
    });
    this.kept.push({ users });
  }

  private end(generation: Generation, cleanUp: () => void): void {
    generation.cleanUp = cleanUp;
    generation.users.release();
  }
}
