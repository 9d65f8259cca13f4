/** One run of a job, or in a cluster of a shard of one: from its last checkpoint to its end, or until the service stops. */
import { unlessAborted } from '../../base/abort.js';
import type { ScanItem } from '../../inputs/input.js';
import type { RootsAndBuckets } from '../../inputs/open.js';
import { DEFAULT_DECODINGS } from '../../protocol/decodings.js';
import { FORMATS } from '../../protocol/signatures.js';
import type { Totals } from '../../protocol/summary.js';
import type { Compiled } from '../../rules/compile.js';
import type { ScanPosition } from '../../scan/position.js';
import type { Scan } from '../../scan/scan.js';
import type { Scanner } from '../../scan/scanner.js';
import { addTotals, noTotals, summaryOf } from '../../scan/totals.js';
import type { Datasets } from '../datasets/datasets.js';
import { withoutSkips } from '../store/event-lines.js';
import { isPast, type Checkpoint, type JobSpec, type Place } from '../store/job-record.js';
import type { RuleSetStore } from '../store/rule-sets.js';
import type { ResultWriter } from '../store/store.js';
import { identify, resume, type Start } from './resume.js';

const COMMIT_INTERVAL_MS = 100;
/** On a slow disk, a job scans at least this many times as long as it commits. */
const SCAN_TO_COMMIT_RATIO = 4;
/** How long a stopping job may take to reach a place where it can commit. */
export const STOP_PATIENCE_MS = 2000;

export interface JobHost extends Pick<Scanner, 'scan' | 'backend' | 'limits' | 'renderers'>, RootsAndBuckets {
  readonly ruleSets: RuleSetStore;
  readonly datasets: Datasets;
}

export interface RunContext {
  readonly id: string;
  readonly host: JobHost;
  readonly request: Omit<JobSpec, 'inputs'>;
  readonly rules: () => Promise<Compiled>;
  readonly checkpoint: Checkpoint | undefined;
  /** With a place, they begin as `resume` describes. */
  readonly inputsFrom: (place?: Place) => AsyncGenerator<ScanItem>;
  /** The run closes it. */
  readonly writer: ResultWriter;
  /** Ends the run at once. */
  readonly signal: AbortSignal;
  /** Ends it at the next place where it can commit. */
  readonly stopping: AbortSignal;
  readonly onCommit: () => unknown;
}

/** Resolves when the summary is stored. If it throws, the results stand at their last commit. */
export async function runJob(context: RunContext): Promise<void> {
  try {
    await scanToEnd(context);
  } finally {
    await context.writer.close();
  }
}

/** Keeps the datasets that a job reads as they were when it came. */
export function holdDatasets(inputs: JobSpec['inputs'], { datasets }: JobHost, signal: AbortSignal): void {
  for (const input of inputs) if ('dataset' in input) datasets.hold(input.dataset, signal);
}

async function scanToEnd(context: RunContext): Promise<void> {
  const { host, request, checkpoint, writer, signal, stopping } = context;
  const { ruleset, hints } = request;
  const options = request.hasSetDefaults ? request.options : { decode: DEFAULT_DECODINGS, ...request.options };
  const { set } = await unlessAborted(context.rules(), signal);
  const start: Start = checkpoint
    ? await resume(checkpoint, context.inputsFrom(checkpoint.place), () => writer.committed(), signal)
    : { inputs: context.inputsFrom(), totals: noTotals(host.backend.kind), ordinal: 0 };
  const { inputs, capUsed, knownHits, from } = start;
  const totals = (): Totals => addTotals(start.totals, scan.summarize());
  let commitAt = performance.now() + COMMIT_INTERVAL_MS;

  async function save({ input, ordinal, position, resume }: ScanPosition): Promise<void> {
    const began = performance.now();
    const { index, part, name, formats = FORMATS } = input;
    const place = {
      index,
      part,
      name,
      ...identify(input),
      ordinal: start.ordinal + ordinal,
      position,
      resume,
      formats,
    };
    const hasKnownHits = scan.status.knownHits > 0;
    if (isPast(place, checkpoint?.place) && !hasKnownHits) {
      await writer.commit({ place, totals: withoutSkips(totals()), capUsed: { totals: scan.status.capUsed } });
      await context.onCommit();
      const now = performance.now();
      commitAt = now + Math.max(COMMIT_INTERVAL_MS, SCAN_TO_COMMIT_RATIO * (now - began));
    }
    stopping.throwIfAborted();
  }

  const output = { mediaType: 'application/x-ndjson', isOrdered: true, seq: writer.seq, capUsed, knownHits } as const;
  const checkpoints = { from, save, isDue: () => stopping.aborted || performance.now() >= commitAt };
  const origin = { ...request.origin, job: context.id };
  const scan: Scan = host.scan({ set, setName: ruleset, inputs, options, hints, origin, output, checkpoints }, signal);
  for await (const lines of scan.output()) await writer.stage(lines);
  await writer.finish(summaryOf(totals(), ruleset));
}
