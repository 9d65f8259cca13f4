/** Seeded choices, so that each caller of a soak sends the same requests again. */
import { hash } from 'node:crypto';

export class Random {
  private draws = 0;

  constructor(private readonly seed: string) {}

  /** From 0 up to, but without, `bound`. */
  below(bound: number): number {
    return hash('sha256', `${this.seed} ${this.draws++}`, 'buffer').readUIntLE(0, 6) % bound;
  }

  /** Each power of two in the range is as likely as the next. */
  size(least: number, most: number): number {
    return Math.floor(least * (most / least) ** (this.below(1000) / 1000));
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)]!;
  }

  /** Eight lower-case letters and digits. */
  word(): string {
    return this.below(36 ** 8)
      .toString(36)
      .padStart(8, 'a');
  }
}
