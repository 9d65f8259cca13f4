/**
 * A node's claim on a part. The part's key holds its commits, and each write to it names the revision of the one
 * before. So once another node has claimed the part, nothing more of this run can count, however late it wakes.
 */
import { randomUUID } from 'node:crypto';
import type { Summary, Totals } from '../../protocol/summary.js';
import { isPast, type Checkpoint } from '../store/job-record.js';
import type { ResultWriter } from '../store/store.js';
import { readLog, SeriesWriter, type Span } from './events.js';
import { workName } from './head.js';
import type { Entry } from './nats/bucket.js';
import type { Storage } from './nats/storage.js';

/** Stored as JSON, so changing it needs a new format version. */
export interface PartState {
  /** Makes each claim's writes its own. */
  readonly run: string;
  /** How many runs have begun, and were not handed back, since the last commit. */
  readonly strikes: number;
  readonly commits: number;
  readonly spans: readonly Span[];
  readonly checkpoint?: Checkpoint | undefined;
  /** The times are those of its last run, by `Date.now()`. */
  readonly result?: { readonly totals: Totals; readonly from: number; readonly to: number };
}

export class Displaced extends Error {
  constructor() {
    super('Another node has taken the part over');
  }
}

const partKey = (id: string, part: number): string => workName(id, `part.${part}`);

export function readPart({ jobs }: Storage, id: string, part: number): Promise<Entry<PartState> | undefined> {
  return jobs.get<PartState>(partKey(id, part));
}

export class Claim {
  private constructor(
    private readonly storage: Storage,
    private readonly key: string,
    private entry: Entry<PartState>,
  ) {}

  static async take(storage: Storage, id: string, part: number): Promise<Claim> {
    for (;;) {
      const before = await readPart(storage, id, part);
      const was = before?.value ?? { strikes: 0, commits: 0, spans: [] };
      const state = { ...was, run: randomUUID(), strikes: was.strikes + 1 };
      const entry = await storage.jobs.swap(partKey(id, part), state, before);
      if (entry) return new Claim(storage, partKey(id, part), entry);
    }
  }

  get state(): PartState {
    return this.entry.value;
  }

  /** Notes that this run did not end in a crash. */
  release(): Promise<void> {
    return this.write({ strikes: this.state.strikes - 1 });
  }

  /** Throws if the part has been taken over. */
  confirm(): Promise<void> {
    return this.write({});
  }

  /** Continues from the last commit. Its objects' names begin with `prefix`, and `scanStart` says when the scan began. */
  writer(prefix: string, scanStart: () => number): ResultWriter {
    const { objects, link } = this.storage;
    let earlier = this.state.spans;
    let series = new SeriesWriter(objects, prefix);
    const commit = async (change: Partial<PartState>): Promise<void> => {
      const spans = [...earlier, ...(await series.flush())];
      await this.write({ ...change, spans, commits: this.state.commits + 1, strikes: 1 });
    };
    return {
      get seq() {
        return series.seq;
      },
      committed: () => readLog(objects, { spans: earlier }, 0),
      stage: (lines) => series.add(lines),
      commit: async (checkpoint) => {
        if (isPast(checkpoint.place, this.state.checkpoint?.place)) return commit({ checkpoint });
        [earlier, series] = [this.state.spans, new SeriesWriter(objects, prefix)];
      },
      finish: (summary: Summary) => {
        const result = { totals: summary, from: Math.max(scanStart(), link.upSince), to: Date.now() };
        return commit({ checkpoint: undefined, result });
      },
      close: () => Promise.resolve(),
    };
  }

  private async write(change: Partial<PartState>): Promise<void> {
    const entry = await this.storage.jobs.swap(this.key, { ...this.state, ...change }, this.entry);
    if (!entry) throw new Displaced();
    this.entry = entry;
  }
}
