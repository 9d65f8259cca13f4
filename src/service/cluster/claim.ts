/**
 * A node's claim on a shard. The shard's key holds its commits, and each write to it names the revision of the one
 * before. So once another node has claimed the shard, every later write of this run is refused.
 */
import { randomUUID } from 'node:crypto';
import type { Summary, Totals } from '../../protocol/summary.js';
import { isPast, type Checkpoint } from '../store/job-record.js';
import type { ResultWriter } from '../store/store.js';
import { readLog, SeriesWriter, type EventRange } from './events.js';
import { workName } from './head.js';
import type { Versioned } from './nats/bucket.js';
import type { Storage } from './nats/storage.js';

/** Stored as JSON, so changing it needs a new format version. */
export interface ShardState {
  /** A random id, so that no two claims write the same value. */
  readonly run: string;
  /** How many runs have begun, and were not handed back, since the last commit. */
  readonly strikes: number;
  readonly commits: number;
  readonly spans: readonly EventRange[];
  readonly checkpoint?: Checkpoint | undefined;
  /** The times are those of its last run, by `Date.now()`. */
  readonly result?: { readonly totals: Totals; readonly from: number; readonly to: number };
}

export class Displaced extends Error {
  constructor() {
    super('Another node has taken the part over');
  }
}

const shardKey = (id: string, shard: number): string => workName(id, `part.${shard}`);

export function readShard({ jobs }: Storage, id: string, shard: number): Promise<Versioned<ShardState> | undefined> {
  return jobs.get<ShardState>(shardKey(id, shard));
}

export class Claim {
  private constructor(
    private readonly storage: Storage,
    private readonly key: string,
    private stored: Versioned<ShardState>,
  ) {}

  static async take(storage: Storage, id: string, shard: number): Promise<Claim> {
    for (;;) {
      const before = await readShard(storage, id, shard);
      const was = before?.value ?? { strikes: 0, commits: 0, spans: [] };
      const state = { ...was, run: randomUUID(), strikes: was.strikes + 1 };
      const stored = await storage.jobs.swap(shardKey(id, shard), state, before);
      if (stored) return new Claim(storage, shardKey(id, shard), stored);
    }
  }

  get state(): ShardState {
    return this.stored.value;
  }

  /** Notes that this run did not end in a crash. */
  release(): Promise<void> {
    return this.write({ strikes: this.state.strikes - 1 });
  }

  /** Throws if the shard has been taken over. */
  confirm(): Promise<void> {
    return this.write({});
  }

  /** Continues from the last commit. Its objects' names begin with `prefix`. `scanStart` is when the scan began. */
  writer(prefix: string, scanStart: () => number): ResultWriter {
    const { objects, link } = this.storage;
    let earlier = this.state.spans;
    let series = new SeriesWriter(objects, prefix);
    const commit = async (change: Partial<ShardState>): Promise<void> => {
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

  private async write(change: Partial<ShardState>): Promise<void> {
    const stored = await this.storage.jobs.swap(this.key, { ...this.state, ...change }, this.stored);
    if (!stored) throw new Displaced();
    this.stored = stored;
  }
}
