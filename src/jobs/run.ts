/**
 * One run of a job: from its last checkpoint to its end, or until the service stops.
 *
 * An input that was left unfinished is scanned again from its start, since matches and line numbers depend on all
 * that comes before them. Hits have one order, so those that were committed are simply the first so many. An archive
 * is one input here, and its skips come after all its ranges, so no commit falls among them.
 */
import { unlessAborted } from '../abort.js';
import type { Hit } from '../hits/hit.js';
import { walk } from '../inputs/files.js';
import type { Input, Inputs, Skip } from '../inputs/input.js';
import { s3RunAt } from '../inputs/s3/buckets.js';
import type { Scan } from '../queue/scan.js';
import type { Service } from '../service.js';
import type { JobRecords, ResultWriter } from '../store/store.js';
import type { CapUse, Checkpoint, JobSpec, Place, Totals } from './job.js';
import { identify, seek, type Identity } from './resume.js';
import { addTotals, noTotals, summaryOf } from './totals.js';

const COMMIT_INTERVAL_MS = 100;
/** On a slow disk, a job scans at least this many times as long as it commits. */
const SCAN_TO_COMMIT_RATIO = 4;

export type JobHost = Pick<Service, 'scan' | 'ruleSets' | 'datasets' | 'roots' | 'buckets' | 'backend' | 'limits'>;

export interface RunContext {
  readonly id: string;
  readonly host: JobHost;
  readonly records: JobRecords;
  /** Ends the run at once. */
  readonly signal: AbortSignal;
  /** Ends it at the next place where it can commit. */
  readonly stopping: AbortSignal;
  readonly onCommit: () => void;
}

/** Resolves when the job's summary is stored. If it throws, the job stands at its last commit. */
export async function runJob(context: RunContext): Promise<void> {
  const { id, host, records, signal } = context;
  const { spec, rulesKey } = await records.spec(id);
  holdDatasets(spec.inputs, host, signal);
  const writer = await records.writer(id);
  try {
    await new Run(context, spec, writer).toEnd(rulesKey);
  } finally {
    await writer.close();
  }
}

/** Keeps the datasets that a job reads from going with their names. After a restart, one may have gone already. */
export function holdDatasets(inputs: JobSpec['inputs'], { datasets }: JobHost, signal: AbortSignal): void {
  for (const input of inputs) if ('dataset' in input) datasets.hold(input.dataset, signal);
}

class Run {
  /** What earlier runs found, without any input that this one scans again. */
  private base: Totals;
  private readonly maxHitsPerRule: number;
  /** Per rule, the hits so far in all runs; kept only under a cap. */
  private seen = new Map<string, number>();
  /** A rule can pass the cap in all runs together without passing it in any one. */
  private readonly truncated = new Set<string>();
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

  constructor(
    private readonly context: RunContext,
    private readonly spec: JobSpec,
    private readonly writer: ResultWriter,
  ) {
    this.base = noTotals(context.host.backend.kind);
    this.maxHitsPerRule = spec.options.countOnly ? Infinity : (spec.options.maxHitsPerRule ?? Infinity);
  }

  async toEnd(rulesKey: string): Promise<void> {
    const { id, host, records, signal } = this.context;
    const { ruleset, options, hints } = this.spec;
    const { set } = await unlessAborted(host.ruleSets.byKey(rulesKey), signal);
    const checkpoint = await records.checkpoint(id);
    const inputs = checkpoint ? await this.resume(checkpoint) : this.inputsFrom();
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
      if (Array.isArray(found)) await this.writer.stage('hit', this.newAmong(found));
      else if ('code' in found) await this.writer.stage('skip', [found]);
    }
    await this.writer.finish(summaryOf(this.totalsWith(scan), ruleset));
  }

  private async resume(checkpoint: Checkpoint): Promise<Inputs> {
    const { place, settled, totals, capUsed } = checkpoint;
    const { inputs, isContinued } = await seek(this.inputsFrom(place), checkpoint, this.context.signal);
    this.base = isContinued ? settled : { ...totals, inputs: Math.max(totals.inputs, settled.inputs + 1) };
    this.ordinal = isContinued ? place.ordinal - 1 : place.ordinal;
    this.resumed = isContinued ? place : undefined;
    this.seen = new Map(Object.entries(capUsed?.[isContinued ? 'settled' : 'totals'] ?? this.base.hitsByRule));
    return inputs;
  }

  private async *inputsFrom(place?: Place): AsyncGenerator<Input | Skip> {
    const first = place?.index ?? 0;
    const { id, host, records, signal } = this.context;
    for (const [index, input] of this.spec.inputs.entries()) {
      if (index < first) continue;
      if ('skip' in input) {
        yield { input: input.name, ...input.skip };
        continue;
      }
      if ('content' in input) {
        yield { name: input.name, index, content: await records.content(id, input.content) };
        continue;
      }
      if ('dataset' in input) {
        const use = { name: input.name, index, firstPart: index === first ? place?.part : 0 };
        yield* await host.datasets.open(input.dataset, use, signal);
        continue;
      }
      if ('s3' in input) {
        if (index > first && 's3' in this.spec.inputs[index - 1]!) continue;
        const run = s3RunAt(this.spec.inputs, index);
        yield* host.buckets.read(
          run.map((next) => (next.index === first ? { ...next, from: place?.object?.key } : next)),
          signal,
        );
        continue;
      }
      yield* walk(host.roots, await host.roots.locate(input.path), input.name, index);
    }
  }

  /** Leaves out the hits that earlier runs committed, and those for which they used up a cap. */
  private newAmong(hits: readonly Hit[]): Hit[] {
    return hits.filter(({ ruleId, ruleset }) => {
      if (this.maxHitsPerRule < Infinity) {
        const key = ruleset === undefined ? ruleId : `${ruleset}\0${ruleId}`;
        const before = this.seen.get(key) ?? 0;
        if (before >= this.maxHitsPerRule) {
          this.truncated.add(ruleId);
          return false;
        }
        this.seen.set(key, before + 1);
      }
      return ++this.hitEvents > (this.resumed?.hitEvents ?? 0);
    });
  }

  private async beforeRange(scan: Scan, input: Input, start: number, end: number): Promise<void> {
    const { stopping, onCommit } = this.context;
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
        capUsed: Object.fromEntries(this.seen),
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
      await this.writer.commit({
        place,
        settled,
        totals: this.totalsWith(scan),
        capUsed: { settled: capUsed, totals: Object.fromEntries(this.seen) },
      });
      const now = performance.now();
      this.commitAt = now + Math.max(COMMIT_INTERVAL_MS, SCAN_TO_COMMIT_RATIO * (now - began));
      onCommit();
    }
    stopping.throwIfAborted();
  }

  private totalsWith(scan: Scan): Totals {
    const summary = scan.summarize();
    return addTotals(this.base, { ...summary, truncatedRules: [...summary.truncatedRules, ...this.truncated] });
  }
}
