/**
 * The searches of resident blocks that a card has yet to finish. Each holds a worker that could be resolving, so only
 * enough are begun to keep the card busy.
 */

/** So many always may wait, since one starts only a round trip after another has ended. */
const LEAST_SEARCHES = 2;
const MOST_MS = 6;

export class PendingSearches {
  private readonly searches = new Set<{ readonly ms: number }>();

  constructor(private readonly onRoom: () => void) {}

  get isFull(): boolean {
    let ms = 0;
    for (const search of this.searches) ms += search.ms;
    return this.searches.size >= LEAST_SEARCHES && ms >= MOST_MS;
  }

  /** Returns what removes it, which may be called again. */
  add(expectedMs: number): () => void {
    const search = { ms: expectedMs };
    this.searches.add(search);
    return () => {
      if (this.searches.delete(search)) this.onRoom();
    };
  }
}
