/**
 * Hands work to idle workers. A batch is put together only when a worker is free, from whatever has arrived by then,
 * so nothing waits while a device is idle and small scans share batches exactly when it is busy.
 */
import { EventEmitter } from 'node:events';
import { ServiceError } from '../base/errors.js';
import { bytesIn } from '../protocol/piece.js';
import type { BatchTelemetry } from '../protocol/telemetry.js';
import type { Tuning } from '../protocol/tuning.js';
import type { Done, FollowTask } from '../protocol/worker.js';
import type { RuleSet } from '../rules/rule-set.js';
import { runBatch, type BatchEnd } from './batch-run.js';
import { assembleBatch, budgetExceeded, type Batch } from './batcher.js';
import { assembleBlock } from './block-batcher.js';
import { leastMemory } from './demand.js';
import type { Device } from './device.js';
import { Pace } from './pace.js';
import { mayWait, type QueuedScan } from './queued-scan.js';
import type { ResidentBlocks } from './resident-blocks.js';
import { SearchedBatch } from './searched-batch.js';
import { MAX_WORKERS_LOST, superviseRun, workersLost } from './setbacks.js';
import { SliceQueue, type NextSlice } from './slice-queue.js';
import { Turns } from './turns.js';
import type { Worker } from './worker.js';

interface Follow {
  readonly set: RuleSet;
  readonly task: FollowTask;
  readonly signal: AbortSignal;
  readonly resolve: (done: Done<FollowTask>) => void;
  readonly reject: (error: Error) => void;
  workersLost: number;
}

/**
 * So many scans go to a worker without waiting for the turn to end. Otherwise the HTTP thread would read a whole burst
 * of requests, and then idle while one worker scanned them all. Fewer would not be worth a batch.
 */
export const BURST_SCANS = 32;
/** While scans keep arriving, fewer wait this long for more. Planning and sending a batch costs as much as several scans. */
const GATHER_MS = 2;

export class Queue extends EventEmitter<{ batch: [BatchTelemetry, readonly QueuedScan[]]; requeue: [] }> {
  private readonly turns = new Turns();
  /** The scans that it holds are out of the turns, so they neither age nor make others' batches smaller. */
  private readonly pace = new Pace((scan) => this.offer(scan));
  /** They hold up results that are otherwise ready, so they go first. A scan has at most one. */
  private readonly follows: Follow[] = [];
  /** They have had their turn, so only the search of a resident block goes before them. */
  private readonly slices = new SliceQueue();
  private readonly fitting = new WeakSet<RuleSet>();
  private batches = 0;
  /** The scans that have joined since workers were last given work. */
  private arrivals = 0;
  private isWaking = false;

  constructor(
    readonly devices: readonly Device[],
    private readonly residentBlocks: ResidentBlocks,
    private readonly dispatchTimeoutMs: number,
  ) {
    super();
    this.setMaxListeners(0);
    for (const { pool } of devices) pool.on('change', () => this.wake());
  }

  /** The scans that may have more work, whether or not a worker has some of it now. */
  get length(): number {
    return this.turns.length;
  }

  /** Those of them that no worker is busy with. */
  get waiting(): number {
    return [...this.turns.inOrder()].filter(({ history }) => history.running === 0).length;
  }

  /** Refuses a rule set that no batch could hold, before a scan begins. */
  checkFits(set: RuleSet, { segmentBytes, marginBytes }: Tuning): void {
    if (this.fitting.has(set)) return;
    for (const { kind, ledger, info } of this.devices) {
      if (kind === 'cpu') continue;
      const needed = leastMemory(set, segmentBytes, marginBytes) + ledger.staging;
      const { maxBufferBytes } = info;
      if (needed > ledger.limit) throw budgetExceeded(needed, ledger.limit);
      if (set.tables.byteLength > maxBufferBytes)
        throw budgetExceeded(needed, maxBufferBytes, "the device's largest buffer");
    }
    this.fitting.add(set);
  }

  /**
   * Call when a scan may have work ready. Calls in one turn of the event loop add up to one batch, or a few in a burst.
   * With `mayRunNow`, its work may be taken before the call returns.
   */
  offer(scan: QueuedScan, mayRunNow = false): void {
    if (this.pace.holds(scan)) return;
    if (this.turns.join(scan) && ++this.arrivals === BURST_SCANS) {
      if (mayRunNow) this.dispatch();
      else queueMicrotask(() => this.dispatch());
    }
    this.wake();
  }

  withdraw(scan: QueuedScan): void {
    this.pace.forget(scan);
    this.slices.withdraw(scan);
    this.turns.leave(scan);
  }

  follow(set: RuleSet, task: FollowTask, signal: AbortSignal): Promise<Done<FollowTask>> {
    signal.throwIfAborted();
    let onAbort: () => void;
    return new Promise<Done<FollowTask>>((resolve, reject) => {
      signal.addEventListener('abort', (onAbort = () => reject(signal.reason as Error)));
      this.follows.push({ set, task, signal, resolve, reject, workersLost: 0 });
      this.wake();
    }).finally(() => signal.removeEventListener('abort', onAbort));
  }

  private wake(): void {
    if (this.isWaking) return;
    this.isWaking = true;
    const wokenAt = performance.now();
    let seen = 1;
    const look = (): void => {
      if (this.arrivals > seen && performance.now() - wokenAt < GATHER_MS) {
        seen = this.arrivals;
        setImmediate(look);
        return;
      }
      this.isWaking = false;
      this.dispatch();
    };
    setImmediate(look);
  }

  private dispatch(): void {
    this.arrivals = 0;
    if (!this.devices.some(({ pool }) => pool.isUsable)) {
      const error = new ServiceError('unavailable', 'No worker can be started; the cause is in the service log.');
      for (const scan of this.turns.inOrder()) scan.fail(error);
      this.slices.failAll(error);
      for (const follow of this.follows.splice(0)) follow.reject(error);
    }
    // One task to each device in turn, until none takes any more.
    let open = this.devices.map((device) => ({ device, passedOver: new Set<QueuedScan>() }));
    while (open.length > 0) open = open.filter(({ device, passedOver }) => this.dispatchTo(device, passedOver));
  }

  /** Returns whether it is worth trying again at once. Scans whose blocks cannot run yet are `passedOver`. */
  private dispatchTo(device: Device, passedOver: Set<QueuedScan>): boolean {
    const [follow] = this.follows;
    const { pool, resolvers } = device;
    const { available, isDownToReserve } = pool;
    if (available.length === 0) return false;
    if (follow) {
      const worker = resolvers.pick(follow.set, false)!;
      void pool.lend(worker, () => this.runFollow(worker, this.follows.shift()!));
      return true;
    }
    const mayRun = (scan: QueuedScan): boolean => !isDownToReserve || scan.history.running === 0;
    const slice = this.slices.next(device, mayRun);
    const hasSlicesEnough = this.slices.hasEnoughFor(device);
    const isDue = (scan: QueuedScan): boolean =>
      !passedOver.has(scan) && mayRun(scan) && (!hasSlicesEnough || (!slice && !mayWait(scan)));
    const lead = this.turns.next(isDue);
    if (lead) {
      const batch = this.assemble(device, lead, slice !== undefined);
      if (batch instanceof SearchedBatch) this.slices.add(batch);
      else if (typeof batch === 'object') this.lend(device, batch.worker, lead, () => this.run(device, batch));
      if (batch === 'later') passedOver.add(lead);
      // A blocked scan keeps its turn, so smaller ones cannot take all the memory that comes free.
      if (typeof batch === 'object' || !slice) return batch !== 'blocked';
    }
    return slice !== undefined && this.startSlice(device, slice);
  }

  /** Returns whether a worker took it. */
  private startSlice(device: Device, { batch, shares }: NextSlice): boolean {
    const { scan } = batch;
    const worker = device.resolvers.pick(scan.options.set, false);
    if (!worker) return false;
    const run = (): Promise<BatchEnd> => batch.run(worker, shares, (whole) => this.emit('batch', whole, [scan]));
    this.lend(device, worker, scan, () => this.account([scan], run));
    if (batch.shares === 0) this.slices.remove(batch);
    return true;
  }

  /** With `isAhead`, a slice could run instead, and only a block that is on the card may go before them. */
  private assemble(device: Device, lead: QueuedScan, isAhead: boolean): ReturnType<typeof assembleBlock> {
    const worker = device.resolvers.pick(lead.options.set, mayWait(lead));
    if (!worker) return 'later';
    const assembly = { turns: this.turns, residentBlocks: this.residentBlocks, timeoutMs: this.dispatchTimeoutMs };
    try {
      const ofBlock = assembleBlock(device, worker, lead, assembly, !isAhead);
      if (typeof ofBlock === 'object' || ofBlock === 'blocked') return ofBlock;
      if (isAhead) return 'empty';
      const batch = assembleBatch(device, worker, lead, assembly);
      if (batch !== 'empty') return batch;
      if (ofBlock === 'later') return 'later';
    } catch (error) {
      lead.fail(error);
    }
    this.turns.leave(lead);
    return 'empty';
  }

  private lend({ pool }: Device, worker: Worker, scan: QueuedScan, work: () => Promise<void>): void {
    pool.lend(worker, work).catch((error: unknown) => scan.fail(error));
  }

  private run(device: Device, batch: Batch): Promise<void> {
    const scans = batch.taken.map(({ scan }) => scan);
    const queuedMs = this.turns.waitedMs(scans[0]!);
    this.turns.served(scans, batch.plan.unhinted.agePriorityWork);
    if (batch.taken.filter(({ scan, pieces }) => this.pace.charge(scan, bytesIn(pieces))).length > 0)
      for (const scan of [...this.turns.inOrder()]) if (this.pace.holds(scan)) this.turns.leave(scan);
    const { residentBlocks, dispatchTimeoutMs: timeoutMs } = this;
    const context = { residentBlocks, batchId: ++this.batches, queuedMs, timeoutMs };
    return this.account(scans, () => runBatch(device, batch, context));
  }

  /** Charges the first scan for a worker's time, and sees to what follows from the work. */
  private async account(scans: readonly QueuedScan[], work: () => Promise<BatchEnd>): Promise<void> {
    const startedAt = performance.now();
    const { history } = scans[0]!;
    const expectedMs = history.lastMs;
    this.turns.charge(scans[0]!, expectedMs);
    for (const { history } of scans) history.running++;
    const outcome = await work();
    for (const { history } of scans) history.running--;
    history.lastMs = performance.now() - startedAt;
    this.turns.charge(scans[0]!, history.lastMs - expectedMs);
    if (outcome instanceof SearchedBatch) {
      if (!scans[0]!.isAbandoned) this.slices.add(outcome);
    } else if (typeof outcome === 'object') {
      this.emit('batch', outcome, scans);
    } else {
      if (!outcome) this.emit('requeue');
      // A scan keeps small pieces back until its running work ends, even if that gives it no results.
      for (const scan of scans) if (!scan.isAbandoned) this.offer(scan);
    }
  }

  private async runFollow(worker: Worker, follow: Follow): Promise<void> {
    if (follow.signal.aborted) return;
    const done = await superviseRun(worker, () => follow.signal.aborted, worker.run(follow.task, follow.set));
    if (done) follow.resolve({ ...done, measures: { ...done.measures, requeues: follow.workersLost } });
    else if (++follow.workersLost < MAX_WORKERS_LOST) this.follows.push(follow);
    else follow.reject(workersLost());
  }
}
