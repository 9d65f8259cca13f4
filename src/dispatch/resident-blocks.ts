/**
 * Which blocks of datasets are on which device. A block that does not fit evicts the coldest of
 * other datasets, but never those of its own: a scan of more than fits would then find none of it there.
 */
import { GiB } from '../base/limits.js';
import type { Block } from '../inputs/placement.js';
import { lineCountsIn, totalWordsFor } from '../protocol/launch.js';
import type { Tuning } from '../protocol/tuning.js';
import type { RuleSet } from '../rules/rule-set.js';
import type { BlockSize } from './blocks.js';
import type { Device } from './device.js';

interface HeldBlock extends Pick<Block, 'key' | 'dataset' | 'bytes' | 'length'> {
  readonly device: Device;
  /** They depend on the bytes alone, so they are worked out once. */
  readonly lineCounts: Uint32Array;
  /** How many batches have run on it. Until one has, it is still being read. */
  uses: number;
  running: number;
  isLeaving: boolean;
}

/** This much of the budget is kept for the buffers of running batches. */
const WORKING_SHARE = 1 / 4;
const MAX_WORKING_BYTES = 2 * GiB;
const MIN_BLOCKS_PER_BUDGET = 16;
/** A block is hot from so many uses on, the first of which loaded it. */
const HOT_USES = 3;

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
    for (const device of this.devices) {
      device.on('reset', () => this.forget((holding) => holding.device === device));
      device.pool.on('change', () => this.tidy(device));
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
      Math.min(ledger.limit / MIN_BLOCKS_PER_BUDGET, info.maxBufferBytes / 2),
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

  /** `never`: it must be scanned from its sources. */
  when(block: Block, device: Device, set: RuleSet): 'now' | 'later' | 'never' {
    const holding = this.holdings.get(block.key);
    if (block.isUnusable) return 'never';
    if (holding) return holding.device === device && holding.uses > 0 && !holding.isLeaving ? 'now' : 'later';
    if (!this.isCurrent(block)) return 'never';
    const lacking =
      block.length + Math.max(workingBytesOf(device), set.tables.byteLength + block.length) - device.ledger.working;
    if (lacking <= 0) return 'now';
    const victims = this.coldest(device, lacking, (it) => it.dataset !== block.dataset || !this.isCurrent(it));
    if (!victims) return 'never';
    this.evict(victims);
    return 'later';
  }

  /** A batch is about to run on it, and the ledger has granted its room. Returns its line counts. */
  begin({ key, dataset, bytes, length }: Block, device: Device, segmentBytes: number): Uint32Array {
    if (!this.holdings.has(key)) {
      const count = lineCountsIn(length, segmentBytes);
      const lineCounts = new Uint32Array(new SharedArrayBuffer(4 * (count + totalWordsFor(count))));
      this.holdings.set(key, {
        key,
        dataset,
        bytes,
        length,
        device,
        lineCounts,
        uses: 0,
        running: 0,
        isLeaving: false,
      });
    }
    const holding = this.holdings.get(key)!;
    holding.running++;
    return holding.lineCounts;
  }

  end({ key }: Block, isLoaded: boolean): void {
    const holding = this.holdings.get(key)!;
    this.holdings.delete(key);
    this.holdings.set(key, holding);
    holding.running--;
    if (isLoaded) holding.uses++;
    if (holding.uses === 0) this.evict([holding]);
    this.mayHoldStale ||= !this.isCurrent(holding);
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

  /** A budget that has been lowered leaves too little for batches. */
  private tidy(device: Device): void {
    this.evictStale();
    const { ledger } = device;
    if (ledger.budget === ledger.limit || ledger.resident === 0) return;
    const lacking = Math.min(workingBytesOf(device) - ledger.working, ledger.resident);
    if (lacking > 0) this.evict(this.coldest(device, lacking, () => true) ?? []);
  }

  /** Only those that no batch is using go now. Their pool reports a change when they have. */
  private evict(victims: readonly HeldBlock[]): void {
    for (const device of this.devices) {
      const own = new Set(victims.filter((it) => it.device === device && it.running === 0 && !it.isLeaving));
      if (own.size === 0) continue;
      for (const holding of own) holding.isLeaving = true;
      device.owner?.run({ type: 'evict', keys: [...own].map(({ key }) => key) }).then(
        () => {
          this.forget((holding) => own.has(holding));
          device.pool.emit('change');
        },
        // An owner that ends has freed them too.
        () => undefined,
      );
    }
  }

  private forget(isGone: (holding: HeldBlock) => boolean): void {
    for (const holding of this.holdings.values()) {
      if (!isGone(holding)) continue;
      this.holdings.delete(holding.key);
      holding.device.ledger.resident -= holding.length;
    }
  }
}

const workingBytesOf = ({ ledger }: Device): number =>
  Math.max(0, Math.min(WORKING_SHARE * ledger.budget, MAX_WORKING_BYTES) - ledger.staging);
