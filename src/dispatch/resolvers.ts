/**
 * The workers that resolve what a GPU finds. Each thread compiles its own copy of that code and builds its own automata,
 * which takes a second or two of CPU time: more than most scans have to resolve. So the others only read, and hand their
 * candidates on, until the resolvers fall behind and more join them.
 */
import { SHARES_PER_SLICE } from '../protocol/worker.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { Pool } from './pool.js';
import type { Worker } from './worker.js';

const FIRST_SHARE = 1 / 4;
const LEAST_COUNT = 3;
/** Several then warm up at once, and leave most cores to the scan. */
const JOIN_EVERY_MS = 100;
/** Few candidates can still be much work. After this wait, one joins for each slice. */
const MOST_WAIT_MS = 400;
/** A resolver that reads a batch is away for long. So one stays idle for this many batches that will be handed on. */
const BATCHES_PER_RESOLVER = 3;

export class Resolvers {
  /** How many running batches will be handed on. */
  expected = 0;
  private count: number;
  private joinedAt = 0;
  /** While all are busy with long slices, nothing else would make the queue ask again. */
  private nextLook: NodeJS.Timeout | undefined;

  constructor(private readonly pool: Pool) {
    this.count = Math.min(pool.size, Math.max(LEAST_COUNT, Math.ceil(FIRST_SHARE * pool.size)));
  }

  /** They are the pool's oldest workers. */
  has(worker: Worker): boolean {
    let left = this.count;
    for (const other of this.pool.workers) if (other === worker || --left === 0) return other === worker;
    return false;
  }

  get hasIdle(): boolean {
    return this.idle.length > 0;
  }

  /** A resolver if possible, or else another worker. Work that `mayWait` leaves some resolvers idle. */
  pick(set: RuleSet, mayWait: boolean): Worker | undefined {
    const { pool, idle } = this;
    const kept = mayWait ? Math.ceil(this.expected / BATCHES_PER_RESOLVER) : 0;
    const choices = idle.length > kept ? idle : pool.available.filter((worker) => !idle.includes(worker));
    // The one that was used last has warm caches.
    return choices.findLast((worker) => worker.holds(set)) ?? choices.at(-1);
  }

  /** Returns how many there are, now that so many shares wait for them, the first `since` then. */
  countFor(shares: number, since: number): number {
    if (this.count === this.pool.size) return this.count;
    const now = performance.now();
    const isBehind = shares >= SHARES_PER_SLICE * this.count && now - this.joinedAt >= JOIN_EVERY_MS;
    if (isBehind || now - since >= MOST_WAIT_MS) {
      this.joinedAt = now;
      this.count++;
    }
    this.nextLook ??= setTimeout(() => {
      this.nextLook = undefined;
      this.pool.emit('change');
    }, JOIN_EVERY_MS).unref();
    return this.count;
  }

  private get idle(): Worker[] {
    return this.pool.available.filter((worker) => this.has(worker));
  }
}
