/** A worker's side of the protocol: keeps the rule sets that it was sent, and runs one task at a time. */
import { asError } from '../base/errors.js';
import { MiB } from '../base/limits.js';
import { whenResting } from '../base/rest.js';
import { SourceReader, type SpoolFds } from '../protocol/source.js';
import { DEFAULT_TUNING } from '../protocol/tuning.js';
import { emptyReport, noMeasures, type Done, type FromWorker, type TaskMessage } from '../protocol/worker.js';
import type { Haystack } from '../regex/haystack.js';
import { searchBatch } from './batch.js';
import type { Matches } from './context/field-names.js';
import type { DeviceFinder } from './device-finder.js';
import type { Finder } from './finder.js';
import { runFollow } from './follow-task.js';
import { HostSearcher } from './host-search.js';
import { Matchers } from './matchers.js';

/** Automata of other sets than the one in use are dropped when together they pass this. */
const MAX_IDLE_MATCHER_BYTES = 64 * MiB;

/**
 * At rest, automata are kept for the next scan, since building them again takes longer than most scans: this much of the
 * last set that has any, and of earlier ones what then fits in a smaller total.
 */
const RESTING_MATCHER_BYTES = { last: 10 * MiB, earlier: 5 * MiB };

export function shrinkForRest(latestFirst: readonly Matchers[]): void {
  let kept = 0;
  for (const matchers of latestFirst) {
    matchers.shrinkTo(RESTING_MATCHER_BYTES[kept === 0 ? 'last' : 'earlier'] - kept);
    kept += matchers.memoryBytes;
  }
}

export class Executor {
  /** In the order of their last use. */
  private readonly sets = new Map<string, Matchers>();
  private readonly reader: SourceReader;
  /** For batches that the queue gives to a GPU. */
  device: DeviceFinder | undefined;

  constructor(
    private readonly finder: Finder,
    spoolFds: SpoolFds,
    private readonly send: (message: FromWorker) => void,
    private readonly onDispatched: () => void,
  ) {
    this.reader = new SourceReader(spoolFds);
    whenResting(() => shrinkForRest([...this.sets.values()].reverse()));
  }

  answer(message: TaskMessage): void {
    this.run(message)
      .finally(() => this.reader.close())
      .then(
        (done) => this.send({ type: 'done', done }),
        (error: unknown) => this.send({ type: 'failed', reason: asError(error).stack ?? String(error) }),
      );
  }

  private async run({ task, set, forget }: TaskMessage): Promise<Done> {
    const { finder, reader } = this;
    for (const digest of forget) this.sets.delete(digest);
    if (task.type === 'batch') {
      return searchBatch(task, this.matchersFor(set!), finder, this.device, reader, () => {
        this.onDispatched();
        if (task.block) this.send({ type: 'searched' });
      });
    }
    if (task.type === 'follow') return runFollow(task, this.matchersFor(set!), reader);
    return { outcome: await finder.probe(), measures: noMeasures(), report: emptyReport() };
  }

  private readonly search = (matchers: Matchers, text: Haystack): Matches =>
    new HostSearcher(this.finder.findOnHost, matchers, DEFAULT_TUNING, Infinity).matchesIn(text, Infinity);

  private matchersFor(set: NonNullable<TaskMessage['set']>): Matchers {
    if (typeof set !== 'string') this.sets.set(set.digest, new Matchers(set, this.search));
    const matchers = this.sets.get(typeof set === 'string' ? set : set.digest)!;
    this.sets.delete(matchers.set.digest);
    const idle = [...this.sets.values()];
    this.sets.set(matchers.set.digest, matchers);
    if (idle.reduce((bytes, other) => bytes + other.memoryBytes, 0) > MAX_IDLE_MATCHER_BYTES) {
      for (const other of idle) other.clear();
    }
    return matchers;
  }
}
