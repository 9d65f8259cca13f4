/** What one top-level input may unpack to, over all its nesting. Once it is spent, every parser stops. */
import { describeLimit, type Limits } from '../../base/limits.js';

/** Real entries differ from each other, so they do not pack smaller than this. */
const DENSE_ENTRY_BYTES = 8;

export function describeUnpackLimit(limits: Limits): string {
  return `${describeLimit(limits, 'maxUnpacked')} and ${describeLimit(limits, 'maxUnpackRatio')}`;
}

export class Budget {
  isSpent = false;
  private bytes = 0;
  private entries = 0;
  private allowed: number;

  constructor(
    private readonly limits: Limits,
    /** The input's length: at least `wanted`, unless it ends before that. */
    private readonly lengthOnceAt: (wanted: number) => Promise<number>,
    private readonly onSpent: (message: string) => void,
  ) {
    this.allowed = limits.maxUnpacked;
  }

  /** Returns how many of the bytes are within the limit. */
  async spend(bytes: number): Promise<number> {
    if (this.isSpent) return 0;
    const { limits } = this;
    const before = this.bytes;
    this.bytes += bytes;
    if (this.bytes > this.allowed) {
      // An upload's size is not known yet, and how fast it arrives must not change the answer.
      const length = await this.lengthOnceAt(Math.ceil(this.bytes / limits.maxUnpackRatio));
      this.allowed = Math.max(this.allowed, length * limits.maxUnpackRatio);
    }
    if (this.bytes <= this.allowed) return bytes;
    this.end(describeUnpackLimit(limits));
    return this.allowed - before;
  }

  /** Counts a header, or anything else that takes memory or time however few its bytes. Returns whether to go on. */
  async countEntry(): Promise<boolean> {
    if (this.isSpent) return false;
    const { limits } = this;
    const leastLength = ++this.entries * DENSE_ENTRY_BYTES;
    if (this.entries > limits.maxMembers) {
      this.end(describeLimit(limits, 'maxMembers'));
    } else if (this.entries > limits.maxDenseMembers && (await this.lengthOnceAt(leastLength)) < leastLength) {
      this.end(describeLimit(limits, 'maxDenseMembers'));
    }
    return !this.isSpent;
  }

  private end(limit: string): void {
    this.isSpent = true;
    this.onSpent(`Unpacking it passed ${limit}.`);
  }
}
