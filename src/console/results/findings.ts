/**
 * Reads a scan's events. Hits gather in a plain array and are handed on a few times a second, so the cost of drawing does
 * not grow with their rate.
 */
import { ApiError, type Hit, type ScanEvent, type Skip, type Summary } from '../../client/index.js';
import { breathe } from '../breathe.js';
import { recentBatches } from '../recent-batches.js';
import { compareHits } from './filter.js';

/** Without a summary it is never `complete`. */
export interface Ending {
  readonly status: Summary['status'];
  readonly summary?: Summary;
  readonly error?: unknown;
}

export interface Findings {
  /** By input and place. */
  readonly hits: readonly Hit[];
  /** How many came after the page was full. */
  readonly dropped: number;
  readonly skips: readonly Skip[];
  readonly ending?: Ending | undefined;
}

export const NO_FINDINGS: Findings = { hits: [], dropped: 0, skips: [] };

/** These bound the page's memory. Later hits are only counted. */
const MAX_HITS = 250_000;
const MAX_REVEALED_CHARS = 100_000_000;
const PUBLISH_EVERY_MS = 150;
const BUSY_AT_MOST_MS = 10;

/** Never fails: a failure is an ending. */
export async function gather(
  events: Promise<AsyncIterable<ScanEvent>>,
  signal: AbortSignal,
  onProgress?: (findings: Findings) => void,
): Promise<Findings & { ending: Ending }> {
  const [hits, skips]: [Hit[], Skip[]] = [[], []];
  let [dropped, revealedChars] = [0, 0];
  let ending: Ending | undefined;
  let timer: number | undefined;
  // Nearly sorted already, which the engine's sort makes use of.
  const soFar = (): Findings => ({ hits: [...hits.sort(compareHits)], dropped, skips: [...skips] });
  const publish = (): void => {
    timer = undefined;
    onProgress?.(soFar());
  };
  try {
    let busySince = performance.now();
    for await (const event of await events) {
      if (event.type === 'telemetry') recentBatches.add(event);
      else if (event.type === 'skip') skips.push(event);
      else if (event.type === 'summary')
        ending = { status: event.status, summary: event, error: event.error && new ApiError(event.error) };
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
    ending ??= signal.aborted ? { status: 'cancelled' } : { status: 'failed', error };
  }
  clearTimeout(timer);
  // The client throws if a stream ends without its summary.
  const { summary } = ending!;
  // A summary lists only the first thousand skips, while the stream has given every one.
  return { ...soFar(), ending: ending!, ...(summary && !summary.unlistedSkips && { skips: summary.skipped }) };
}

export const ranToItsEnd = (ending: Ending | undefined): boolean =>
  ending?.status === 'complete' || ending?.status === 'partial';

/** Whether every match in that input is among the hits. Only then can the page mask them all. */
export function listsEveryMatch({ ending, dropped, skips }: Findings, input: string): boolean {
  if (!ending?.summary || !ranToItsEnd(ending)) return false;
  const { suppressed, truncatedRules } = ending.summary;
  return dropped + suppressed + truncatedRules.length === 0 && !skips.some((skip) => skip.input === input);
}
