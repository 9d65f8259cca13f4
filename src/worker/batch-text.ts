/** Reads a batch's inputs into a buffer, with padding between them. */
import { asError } from '../base/errors.js';
import { firstWhere } from '../base/search.js';
import { PADDING } from '../protocol/batch-layout.js';
import type { Unreadable } from '../protocol/piece.js';
import type { Source, SourceReader } from '../protocol/source.js';

/** Bytes of an input from `start` to `end`, where position 0 of the batch stands for `origin`. */
export interface TextRange {
  readonly source: Source;
  readonly origin: number;
  readonly start: number;
  readonly end: number;
}

export class BatchText {
  /** By range. */
  readonly faults: (Unreadable | undefined)[] = [];
  readMs = 0;
  /** All of it, once it is kept on the host. */
  private held: Uint8Array | undefined;

  constructor(
    readonly ranges: readonly TextRange[],
    private readonly reader: SourceReader,
  ) {}

  keepIn(text: Uint8Array): void {
    this.write(text, 0);
    this.held = text;
  }

  /** Fills `target` with the batch from `position` on. */
  readonly write = (target: Uint8Array, position: number): void => {
    if (this.held) {
      target.set(this.held.subarray(position, position + target.length));
      return;
    }
    const startedAt = performance.now();
    const { ranges } = this;
    let filled = 0;
    for (let i = firstWhere(ranges, ({ origin, end }) => end - origin >= position); i < ranges.length; i++) {
      const { source, origin, start, end } = ranges[i]!;
      const from = Math.max(0, start - origin - position);
      const to = Math.min(target.length, end - origin - position);
      if (from > to) break;
      try {
        this.reader.read(source, origin + position + from, target.subarray(from, to));
        target.fill(PADDING, filled, from);
        filled = to;
      } catch (error) {
        // Spooled bytes can be gone too, once their scan is cancelled, and that must not fail its batch-mates.
        this.faults[i] = { type: 'unreadable', message: asError(error).message };
      }
    }
    target.fill(PADDING, filled);
    this.readMs += performance.now() - startedAt;
  };
}
