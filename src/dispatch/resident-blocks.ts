/**
 * Which blocks of datasets are on a device, and with which worker. A block that does not fit evicts the coldest of
 * other datasets, but never those of its own: a scan of more than fits would then find none of it there.
 */
import { GiB } from '../base/limits.js';
import type { Block } from '../inputs/placement.js';
import type { Tuning } from '../protocol/tuning.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { BlockSize } from './blocks.js';
import type { Device } from './device.js';
import type { Worker } from './worker.js';

interface HeldBlock extends Pick<Block, 'key' | 'dataset' | 'bytes' | 'length'> {
  readonly device: Device;
  readonly worker: Worker;
  /** How many batches have run on it. Until one has, it is still being read. */
  uses: number;
}

/** This much of the budget is kept for the buffers of running batches. */
const WORKING_SHARE = 1 / 4;
const MAX_WORKING_BYTES = GiB;
const MIN_BLOCKS_PER_BUDGET = 16;
/** A block is hot from so many uses on, the first of which loaded it. */
const HOT_USES = 3;
const EVICT_TIMEOUT_MS = 30_000;

export class ResidentBlocks {
  /** By key, from the coldest on. */
  private readonly holdings = new Map<string, HeldBlock>();
  /** Per dataset, how many of its planned blocks have each key. */
  private readonly current = new Map<string, Map<string, number>>();
  private readonly devices: readonly Device[];
  private mayHoldStale = false;

  constructor(
    devices: readonly Device[],
    private readonly tuning: () => Tuning,
  ) {
    this.devices = devices.filter(({ kind }) => kind === 'gpu');
    for (const { pool } of this.devices) {
      pool.on('ended', (worker) => this.forget((holding) => holding.worker === worker));
      pool.on('change', () => this.evictStale());
    }
  }

  get isAvailable(): boolean {
    return this.devices.length > 0;
  }

  /** Nothing where no device keeps blocks. */
  get blockSize(): BlockSize | undefined {
    if (!this.isAvailable) return undefined;
    const { blockBytes, segmentBytes, marginBytes } = this.tuning();
    const limits = this.devices.map(({ ledger, info }) =>
      Math.min(ledger.budget / MIN_BLOCKS_PER_BUDGET, info.maxBufferBytes / 2),
    );
    return { maxBytes: Math.ceil(Math.min(blockBytes, ...limits)), segmentBytes, marginBytes };
  }

  /** Only planned blocks are loaded. One that is removed leaves the device, unless another has its key. */
  replan(dataset: string, added: readonly Block[], removed: readonly Block[]): void {
    const counts = this.current.get(dataset) ?? new Map<string, number>();
    this.current.set(dataset, counts);
    for (const { key } of added) counts.set(key, (counts.get(key) ?? 0) + 1);
    for (const { key } of removed) {
      if (counts.get(key) === 1) counts.delete(key);
      else counts.set(key, counts.get(key)! - 1);
    }
    this.mayHoldStale ||= removed.length > 0;
    this.evictStale();
  }

  drop(dataset: string): void {
    this.current.delete(dataset);
    this.mayHoldStale = true;
    this.evictStale();
  }

  residentBytes(dataset: string): number {
    const held = [...this.holdings.values()].filter(
      (it) => it.dataset === dataset && it.uses > 0 && this.isCurrent(it),
    );
    return held.reduce((total, { bytes }) => total + bytes, 0);
  }

  holds({ key }: Block): boolean {
    return this.holdings.has(key);
  }

  hotBlockCount(dataset: string): number {
    return [...this.holdings.values()].filter((it) => it.dataset === dataset && it.uses >= HOT_USES).length;
  }

  /** The idle worker that has the block or is to load it. `never`: it must be scanned from its sources. */
  workerFor(block: Block, device: Device, set: RuleSet): Worker | 'later' | 'never' {
    const { pool, ledger } = device;
    const holding = this.holdings.get(block.key);
    if (block.isUnusable) return 'never';
    if (holding) return pool.available.includes(holding.worker) ? holding.worker : 'later';
    if (!this.isCurrent(block)) return 'never';

    const working = Math.max(
      Math.min(WORKING_SHARE * ledger.budget, MAX_WORKING_BYTES),
      set.tables.byteLength + block.length,
    );
    const lacking = ledger.resident + block.length + working - ledger.budget;
    if (lacking > 0) {
      const victims = this.coldest(device, lacking, (it) => it.dataset !== block.dataset || !this.isCurrent(it));
      if (!victims) return 'never';
      this.evict(victims);
      return 'later';
    }
    // Spread evenly, so that every core helps to resolve the next scan.
    return pool.available.toSorted((a, b) => ledger.residentWith(a) - ledger.residentWith(b))[0] ?? 'later';
  }

  /** The ledger has granted the worker room for the block. */
  noteLoading({ key, dataset, bytes, length }: Block, device: Device, worker: Worker): void {
    this.holdings.set(key, { key, dataset, bytes, length, device, worker, uses: 0 });
  }

  noteRun(block: Block, wasRead: boolean): void {
    const holding = this.holdings.get(block.key);
    if (!holding) return;
    this.holdings.delete(block.key);
    this.holdings.set(block.key, holding);
    holding.uses++;
    this.mayHoldStale ||= !this.isCurrent(holding);
    if (wasRead) return;
    block.isUnusable = true;
    this.forget((it) => it === holding);
  }

  /** For a batch that has no other way to get its buffers. */
  makeRoom(device: Device): void {
    this.evict(this.coldest(device, 1, () => true) ?? []);
  }

  private isCurrent({ dataset, key }: Pick<Block, 'dataset' | 'key'>): boolean {
    return this.current.get(dataset)?.has(key) ?? false;
  }

  private coldest(device: Device, bytes: number, mayGo: (holding: HeldBlock) => boolean): HeldBlock[] | undefined {
    const victims: HeldBlock[] = [];
    let freed = 0;
    for (const holding of this.holdings.values()) {
      if (holding.device !== device || !mayGo(holding)) continue;
      victims.push(holding);
      if ((freed += holding.length) >= bytes) return victims;
    }
    return undefined;
  }

  private evictStale(): void {
    if (!this.mayHoldStale) return;
    const stale = [...this.holdings.values()].filter((holding) => !this.isCurrent(holding));
    this.mayHoldStale = stale.length > 0;
    this.evict(stale);
  }

  /** Only what idle workers hold goes now. Their pool reports a change when it has. */
  private evict(victims: readonly HeldBlock[]): void {
    for (const { device, worker } of victims) {
      if (!device.pool.available.includes(worker)) continue;
      const own = new Set(victims.filter((victim) => victim.worker === worker));
      const free = async (): Promise<void> => {
        await worker.run({ type: 'evict', keys: [...own].map(({ key }) => key) }, undefined, EVICT_TIMEOUT_MS);
        this.forget((holding) => own.has(holding));
      };
      // A worker that ends instead has freed them too.
      device.pool.lend(worker, free).catch(() => undefined);
    }
  }

  private forget(isGone: (holding: HeldBlock) => boolean): void {
    for (const holding of this.holdings.values()) {
      if (!isGone(holding)) continue;
      this.holdings.delete(holding.key);
      holding.device.ledger.unload(holding.worker, holding.length);
    }
  }
}
