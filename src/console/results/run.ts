/** A scan or job as the page shows it: its findings, the filter, the current hit, and whether matches are revealed. */
import { batch, computed, signal } from '@preact/signals';
import type { Hit, SarifLog, ScanEvent } from '../../client/index.js';
import { suffixesOf } from '../namesakes.js';
import { Action } from '../ui/requests.js';
import { compareHits, ListFilter } from './filter.js';
import { gather, NO_FINDINGS, ranToItsEnd, type Findings } from './findings.js';

export interface Source {
  /** It can run again, to get the matched text. */
  readonly canRepeat: boolean;
  /** What was scanned, if it was text from the editor. */
  readonly text?: string | undefined;
  /** Those of its first inputs. */
  readonly names: readonly string[];
  /** The form has been changed since. */
  isOutdated?(): boolean;
  /** The input that a hit is in, if the page has it. */
  fileOf?(hit: Hit): Blob | undefined;
  events(reveal: boolean, signal: AbortSignal): Promise<AsyncIterable<ScanEvent>>;
  sarif(reveal: boolean, signal: AbortSignal): Promise<SarifLog>;
}

const totalOf = ({ hits, dropped }: Findings): number => hits.length + dropped;

export class Run {
  readonly source = signal<Source>();
  readonly findings = signal(NO_FINDINGS);
  readonly hits = computed(() => this.findings.value.hits);
  readonly dropped = computed(() => this.findings.value.dropped);
  readonly skips = computed(() => this.findings.value.skips);
  readonly ending = computed(() => this.findings.value.ending);
  readonly isRunning = computed(() => this.source.value !== undefined && this.ending.value === undefined);
  readonly isRevealed = signal(false);
  readonly hasText = computed(() => this.hits.value[0]?.text !== undefined);
  /** The second scan, which brings the matched text. */
  readonly revealing = new Action();

  private readonly suffixes = computed(() => suffixesOf(this.source.value?.names ?? []));
  /** The name of a hit's input, told apart from its namesakes. */
  readonly inputOf = ({ input, inputIndex }: Hit): string => input + (this.suffixes.value[inputIndex] ?? '');

  readonly filter = new ListFilter(this.inputOf);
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

  /** Every scan starts masked. */
  start(source: Source): void {
    this.stop();
    const reading = (this.reading = new AbortController());
    batch(() => {
      this.filter.clear();
      this.revealing.forgetError();
      this.picked.value = undefined;
      this.isRevealed.value = false;
      this.source.value = source;
      this.findings.value = NO_FINDINGS;
    });
    const show = (findings: Findings): void => {
      if (this.reading === reading) this.findings.value = findings;
    };
    void gather(source.events(false, reading.signal), reading.signal, show).then(show);
  }

  stop(): void {
    this.reading?.abort();
    this.revealing.stop();
  }

  /** The service sends matched text only on request, so the first reveal scans again. Until that works, nothing changes. */
  reveal(isWanted: boolean): void {
    const source = this.source.value;
    if (!isWanted || !source?.canRepeat || this.hasText.value) {
      this.revealing.stop();
      this.isRevealed.value = isWanted;
      return;
    }
    this.revealing.run(async (signal) => {
      const findings = await gather(source.events(true, signal), signal);
      signal.throwIfAborted();
      if (!ranToItsEnd(findings.ending)) throw findings.ending.error;
      if (totalOf(findings) < totalOf(this.findings.value))
        throw new Error('A second scan finds fewer hits, so the content or the rules have changed. Scan again first.');
      batch(() => {
        this.findings.value = findings;
        this.isRevealed.value = true;
      });
    });
  }
}
