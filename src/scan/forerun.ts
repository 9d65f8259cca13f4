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

  /** Takes the pieces in order, and returns whether `settledTo` has moved. It stays before one that needs more work. */
  add({ start, end, result, table }: RangeEntry): boolean {
    if (start !== this.settledTo || result?.type !== 'rows') return false;
    if (this.joiner.passes({ ...result, start, end, table: table! })) this.settledTo = end;
    return this.settledTo > start;
  }
}
