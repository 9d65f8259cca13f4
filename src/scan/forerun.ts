/**
 * Follows a member that is scanned before its turn to be joined. Giving up the bytes that joining will not need lets it
 * be unpacked further, so that several long compressed files each keep a core busy.
 */
import type { RangeEntry } from './entry.js';
import { Joiner } from './join.js';

export class Forerun {
  /** The pieces up to here can be joined without their bytes. */
  settledTo = 0;
  private readonly joiner = new Joiner();
  /** By their start. */
  private readonly finished = new Map<number, RangeEntry>();

  /** Takes pieces in any order, and returns whether `settledTo` has moved. It stays before one that needs more work. */
  add(entry: RangeEntry): boolean {
    const before = this.settledTo;
    this.finished.set(entry.start, entry);
    for (let next; (next = this.finished.get(this.settledTo)); this.settledTo = next.end) {
      const { start, end, result, table } = next;
      this.finished.delete(start);
      if (result?.type !== 'rows' || !this.joiner.passes({ ...result, start, end, table: table! })) break;
    }
    return this.settledTo > before;
  }
}
