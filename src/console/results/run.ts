/**
 * A scan or job as its events arrive. Hits gather in a plain array and are published a few times a second, so the cost
 * of drawing does not grow with their rate.
 */
import { batch, computed, signal } from '@preact/signals';
import type { Hit, SarifLog, ScanEvent, Skip, Summary } from '../../client/index.js';
import { breathe } from '../breathe.js';
import { recentBatches } from '../recent-batches.js';
import { compareHits, ListFilter } from './filter.js';

export interface Source {
  /** It can run again, to get the matched text. */
  readonly canRepeat: boolean;
  /** What was scanned, if it was text from the editor. */
  readonly text?: string | undefined;
  /** The form has been changed since. */
  isOutdated?(): boolean;
  /** The input that a hit is in, if the page has it. */
  fileOf?(hit: Hit): Blob | undefined;
  events(reveal: boolean, signal: AbortSignal): Promise<AsyncIterable<ScanEvent>>;
  sarif(reveal: boolean, signal: AbortSignal): Promise<SarifLog>;
}

/** Without a summary it is never `complete`. */
export interface Ending {
  readonly status: Summary['status'];
  readonly summary?: Summary;
  readonly error?: unknown;
}

/** These bound the page's memory. Later hits are only counted. */
const MAX_HITS = 250_000;
const MAX_REVEALED_CHARS = 100_000_000;
const PUBLISH_EVERY_MS = 150;
const BUSY_AT_MOST_MS = 10;

export class Run {
  readonly source = signal<Source>();
  /** By input and place. */
  readonly hits = signal<readonly Hit[]>([]);
  /** Those that came after the page was full. */
  readonly dropped = signal(0);
  readonly skips = signal<readonly Skip[]>([]);
  readonly ending = signal<Ending>();
  readonly isRunning = computed(() => this.source.value !== undefined && this.ending.value === undefined);
  readonly isRevealed = signal(false);
  readonly hasText = computed(() => this.hits.value[0]?.text !== undefined);

  readonly filter = new ListFilter();
  readonly shown = computed(() => this.filter.apply(this.hits.value, this.isRevealed.value));
  readonly picked = signal<Hit>();
  /** The picked hit's place in `shown`, or else the first. */
  readonly currentIndex = computed(() => {
    const picked = this.picked.value;
    const index = picked ? this.shown.value.findIndex((hit) => compareHits(hit, picked) === 0) : 0;
    return Math.max(0, index);
  });
  readonly current = computed(() => this.shown.value[this.currentIndex.value]);

  private reading: AbortController | undefined;

  start(source: Source): void {
    this.filter.clear();
    this.picked.value = undefined;
    void this.read(source);
  }

  stop(): void {
    this.reading?.abort();
  }

  /** The service sends matched text only on request, so the first reveal scans again. */
  reveal(isRevealed: boolean): void {
    const source = this.source.value;
    this.isRevealed.value = isRevealed;
    if (isRevealed && source?.canRepeat && !this.hasText.value) void this.read(source);
  }

  private async read(source: Source): Promise<void> {
    this.stop();
    const reading = (this.reading = new AbortController());
    const [hits, skips]: [Hit[], Skip[]] = [[], []];
    let [dropped, revealedChars] = [0, 0];
    let ending: Ending | undefined;
    let timer: number | undefined;
    const publish = (): void => {
      clearTimeout(timer);
      timer = undefined;
      if (this.reading !== reading) return;
      batch(() => {
        this.source.value = source;
        // Nearly sorted already, which the engine's sort makes use of.
        this.hits.value = [...hits.sort(compareHits)];
        // A summary lists only the first thousand, while the stream has given every one.
        this.skips.value = ending?.summary && !ending.summary.unlistedSkips ? ending.summary.skipped : [...skips];
        this.dropped.value = dropped;
        this.ending.value = ending;
      });
    };

    publish();
    try {
      let busySince = performance.now();
      for await (const event of await source.events(this.isRevealed.value, reading.signal)) {
        if (event.type === 'telemetry') recentBatches.add(event);
        else if (event.type === 'skip') skips.push(event);
        else if (event.type === 'summary') ending = { status: event.status, summary: event };
        else if (hits.length >= MAX_HITS || revealedChars > MAX_REVEALED_CHARS) dropped++;
        else {
          hits.push(event);
          revealedChars += (event.text?.length ?? 0) + (event.lineText?.length ?? 0);
        }
        timer ??= setTimeout(publish, PUBLISH_EVERY_MS);
        if (performance.now() - busySince > BUSY_AT_MOST_MS) {
          await breathe();
          busySince = performance.now();
        }
      }
    } catch (error) {
      ending ??= reading.signal.aborted ? { status: 'cancelled' } : { status: 'failed', error };
    }
    publish();
  }
}
