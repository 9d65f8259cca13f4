/** The skips of one top-level input, of which a summary can hold only so many. */
import type { Skip } from '../../protocol/skip.js';

export const MAX_SKIPS = 1000;

export class SkipList {
  readonly kept: Skip[] = [];
  private readonly seen = new Set<string>();

  constructor(
    private readonly name: string,
    private readonly isExcluded: ((name: string) => boolean) | undefined,
  ) {}

  /** Keeps one for each name and code, since a cut in a gzip stream also cuts the tar within it. */
  add(skip: Skip): void {
    const { kept, seen, name } = this;
    const key = `${skip.code} ${skip.input}`;
    if (seen.has(key) || this.isExcluded?.(skip.input)) return;
    if (kept.length < MAX_SKIPS || skip.input === name) {
      seen.add(key);
      kept.push(skip);
    } else if (!seen.has(skip.code)) {
      // One for each code, so that a caller who tolerates some codes still learns of the others.
      seen.add(skip.code);
      kept.push({
        input: name,
        code: skip.code,
        message: `More members than the ${MAX_SKIPS} listed were not fully scanned.`,
      });
    }
  }
}
