/**
 * One run of a job, or in a cluster of a part of one: from its last checkpoint to its end, or until the service stops.
 *
 * An input that was left unfinished is scanned again from its start, since matches and line numbers depend on all
 * that comes before them. Hits have one order, so those that were committed are simply the first so many. An archive
 * is one input here, and its skips come after all its ranges, so no commit falls among them.
 */
import { unlessAborted } from '../../base/abort.js';
import type { Roots } from '../../inputs/files/roots.js';
import { inputsOf, type Input, type Inputs, type ScanItem, type SkipItem } from '../../inputs/input.js';
import type { Buckets } from '../../inputs/s3/buckets.js';
import type { Hit } from '../../protocol/hit.js';
import type { Totals } from '../../protocol/summary.js';
import type { Compiled } from '../../rules/compile.js';
import type { Scan } from '../../scan/scan.js';
import type { Scanner } from '../../scan/scanner.js';
import { addTotals, noTotals, summaryOf } from '../../scan/totals.js';
import type { Datasets } from '../datasets/datasets.js';
import type { CapUse, Checkpoint, JobSpec, Place } from '../store/job-record.js';
import type { RuleSetStore } from '../store/rule-sets.js';
import type { ResultWriter } from '../store/store.js';
import { Cap } from './cap.js';
import { identify, seek, type Identity } from './resume.js';

const COMMIT_INTERVAL_MS = 100;
/** On a slow disk, a job scans at least this many times as long as it commits. */
const SCAN_TO_COMMIT_RATIO = 4;
/** How long a stopping job may take to reach a place where it can commit. */
export const STOP_PATIENCE_MS = 2000;

export interface JobHost extends Pick<Scanner, 'scan' | 'backend' | 'limits'> {
  readonly ruleSets: RuleSetStore;
  readonly datasets: Datasets;
  readonly roots: Roots;
  readonly buckets: Buckets;
}

export interface RunContext {
  readonly host: JobHost;
  readonly request: Omit<JobSpec, 'inputs'>;
  readonly rules: () => Promise<Compiled>;
  readonly checkpoint: Checkpoint | undefined;
  /** With a place, they begin as `seek` needs them. */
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
    await new Run(context).toEnd();
  } finally {
    await context.writer.close();
  }
}

/** Keeps the datasets that a job reads from going with their names. After a restart, one may have gone already. */
export function holdDatasets(inputs: JobSpec['inputs'], { datasets }: JobHost, signal: AbortSignal): void {
  for (const input of inputs) if ('dataset' in input) datasets.hold(input.dataset, signal);
}

class Run {
  /** What earlier runs found, without any input that this one scans again. */
  private base: Totals;
  /** Counts the hits of all runs. */
  private cap: Cap;
  /** The place in the first input that an earlier run reached. */
  private resumed: Place | undefined;
  /** Of the input in hand. */
  private beginning: { settled: Totals; capUsed: CapUse; identity: Identity } | undefined;
  private hitEvents = 0;
  private ordinal = -1;
  /** The top-level input in hand, and the positions in it of the member in hand and of the next. */
  private top: Input | undefined;
  private memberAt = 0;
  private nextMemberAt = 0;
  private commitAt = performance.now() + COMMIT_INTERVAL_MS;

  constructor(private readonly context: RunContext) {
    this.base = noTotals(context.host.backend.kind);
    this.cap = new Cap(context.request.options);
  }

  async toEnd(): Promise<void> {
    const { host, request, checkpoint, writer, signal } = this.context;
    const { ruleset, options, hints } = request;
    const { set } = await unlessAborted(this.context.rules(), signal);
    const inputs = checkpoint ? await this.resume(checkpoint) : oneByOne(this.context.inputsFrom());
    const scan: Scan = host.scan(
      {
        set,
        setName: ruleset,
        inputs,
        options,
        hints,
        isOrdered: true,
        beforeRange: (input, start, end) => this.beforeRange(scan, input, start, end),
      },
      signal,
    );
    for await (const found of scan.findings()) {
      if (Array.isArray(found)) await writer.stage('hit', this.newAmong(found));
      else if ('code' in found) await writer.stage('skip', [found]);
    }
    await writer.finish(summaryOf(this.totalsWith(scan), ruleset));
  }

  private async resume(checkpoint: Checkpoint): Promise<Inputs> {
    const { place, settled, totals, capUsed } = checkpoint;
    const { inputs, isContinued } = await seek(
      oneByOne(this.context.inputsFrom(place)),
      checkpoint,
      this.context.signal,
    );
    this.base = isContinued ? settled : { ...totals, inputs: Math.max(totals.inputs, settled.inputs + 1) };
    this.ordinal = isContinued ? place.ordinal - 1 : place.ordinal;
    this.resumed = isContinued ? place : undefined;
    const used = capUsed?.[isContinued ? 'settled' : 'totals'] ?? this.base.hitsByRule;
    this.cap = new Cap(this.context.request.options, used);
    return inputs;
  }

  /** Leaves out the hits that earlier runs committed, and those for which they used up a cap. */
  private newAmong(hits: readonly Hit[]): Hit[] {
    return hits.filter((hit) => this.cap.admits(hit) && ++this.hitEvents > (this.resumed?.hitEvents ?? 0));
  }

  private async beforeRange(scan: Scan, input: Input, start: number, end: number): Promise<void> {
    const { writer, stopping, onCommit } = this.context;
    const isDue = stopping.aborted || performance.now() >= this.commitAt;
    const top = input.origin ?? input;
    const isNew = top !== this.top;
    if (start === 0) this.memberAt = isNew ? 0 : this.nextMemberAt;
    this.nextMemberAt = this.memberAt + end + 1;
    if (isNew) {
      if (this.top) this.resumed = undefined;
      this.top = top;
      this.ordinal++;
      this.hitEvents = 0;
      // Most small files pass without a commit inside them, and adding up totals for each would be dear.
      if (!isDue && top === input && end === input.content.length) return;
      this.beginning = {
        settled: this.totalsWith(scan),
        capUsed: this.cap.used,
        identity: (top.times ?? top.object) ? await identify(top) : {},
      };
    }
    if (!isDue) return;
    const { resumed, ordinal, hitEvents } = this;
    const position = this.memberAt + start;
    if (!resumed || (position > resumed.position && hitEvents >= resumed.hitEvents)) {
      const began = performance.now();
      const { settled, capUsed, identity } = this.beginning!;
      const place = { index: top.index, part: top.part, name: top.name, ...identity, ordinal, position, hitEvents };
      await writer.commit({
        place,
        settled,
        totals: this.totalsWith(scan),
        capUsed: { settled: capUsed, totals: this.cap.used },
      });
      await onCommit();
      const now = performance.now();
      this.commitAt = now + Math.max(COMMIT_INTERVAL_MS, SCAN_TO_COMMIT_RATIO * (now - began));
    }
    stopping.throwIfAborted();
  }

  private totalsWith(scan: Scan): Totals {
    const summary = scan.summarize();
    return addTotals(this.base, { ...summary, truncatedRules: [...summary.truncatedRules, ...this.cap.truncated] });
  }
}

async function* oneByOne(items: AsyncIterable<ScanItem>): AsyncGenerator<Input | SkipItem> {
  for await (const item of items) yield* item.type === 'files' ? inputsOf(item) : [item];
}
