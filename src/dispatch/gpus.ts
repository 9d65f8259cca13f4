/** Finds the machine's GPUs, by starting an owner for each. */
import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { asError } from '../base/errors.js';
import { GiB, MiB } from '../base/limits.js';
import type { OwnerSettings } from '../protocol/owner.js';
import type { SpoolFds } from '../protocol/source.js';
import type { DeviceInfo } from '../protocol/worker.js';
import type { Card } from './cards.js';
import type { Gpu } from './device.js';
import { Owner } from './owner.js';

export interface FoundGpu extends Omit<Gpu, 'hostBatchBytes'> {
  readonly exchangeFds: readonly number[];
}

export class OnlySoftware extends Error {}

export interface GpuSearch {
  readonly requireHardware: boolean;
  readonly takesSoftware: boolean;
  readonly spoolDir: string;
  readonly spoolFds: SpoolFds;
  readonly openExchange: () => Promise<number[]>;
  readonly listCards: (signal: AbortSignal) => Promise<Card[]>;
}

/** The rest is for the driver, and for other programs. */
const FREE_SHARE = 3 / 4;

/** Where the driver does not say what is free. */
const USUAL_BUDGET = 2 * GiB;
const LEAST_BUDGET = 256 * MiB;

export class GpuFinder {
  private readonly owners: Owner[] = [];
  private readonly folders: string[] = [];
  private readonly closing = new AbortController();
  private cards: Promise<Card[]> | undefined;

  constructor(
    private readonly search: GpuSearch,
    private readonly log: Logger,
  ) {}

  async best(exchangeFds: readonly number[]): Promise<FoundGpu> {
    const best = await this.open(exchangeFds);
    if (this.search.takesSoftware || !best.info.isSoftware) return best;
    best.owner.kill('it is not needed');
    throw new OnlySoftware(
      `the only WebGPU adapter is software (${best.info.name}), which is slower than the CPU backend`,
    );
  }

  /** A software adapter beside a real one would only hold up the batches that it got. */
  async all(): Promise<FoundGpu[]> {
    const { openExchange } = this.search;
    const best = await this.best(await openExchange());
    const models = [best];
    for (const adapter of best.info.otherAdapters) {
      const other = await this.open(await openExchange(), { adapter }).catch(asError);
      if (other instanceof Error) this.log.warn({ adapter, reason: other.message }, 'An adapter cannot be used');
      else if (
        other.info.isSoftware === best.info.isSoftware &&
        models.every(({ info }) => info.name !== other.info.name)
      )
        models.push(other);
      else other.owner.kill('it is not needed');
    }
    return (await Promise.all(models.map((gpu) => this.withTwins(gpu)))).flat();
  }

  /** Ends the programs that it has started. */
  async close(): Promise<void> {
    this.closing.abort();
    for (const owner of this.owners) owner.kill('the service is stopping');
    await Promise.all(this.owners.map(({ ended }) => ended));
    await Promise.all(this.folders.map((folder) => rm(folder, { recursive: true, force: true })));
  }

  /** WebGPU picks an adapter by its name, so each of several identical cards needs an owner that sees no other. */
  private async withTwins(first: FoundGpu): Promise<FoundGpu[]> {
    const { adapter, twins = 0 } = first.info;
    if (twins === 0) return [first];
    const tries = (await this.cardsLike(first.info)).map(async (card) => {
      const folder = await mkdtemp(join(this.search.spoolDir, 'hitstream-card-'));
      this.folders.push(folder);
      const gpu = await this.open(await this.search.openExchange(), { adapter, env: await card.pin(folder) }, card);
      // If the driver took no notice, every owner would be on the first card.
      if (gpu.info.twins) gpu.owner.kill('it sees other cards');
      return gpu.info.twins ? [] : gpu;
    });
    const pinned = (await Promise.allSettled(tries)).flatMap((tried) =>
      tried.status === 'fulfilled' ? tried.value : [],
    );
    const used = pinned.length > 0 ? pinned : [first];
    if (pinned.length > 0) first.owner.kill('it is not needed');
    if (used.length <= twins)
      this.log.warn({ adapter, cards: twins + 1, used: used.length }, 'Some identical cards cannot be used');
    return used;
  }

  private async cardsLike({ vendor, adapter }: DeviceInfo): Promise<Card[]> {
    const cards = await this.cards!;
    return cards.filter((card) => card.vendor === vendor && (!card.model || adapter?.endsWith(`:${card.model}`)));
  }

  private async open(
    exchangeFds: readonly number[],
    choice: Omit<OwnerSettings, 'fds'> = {},
    card?: Card,
  ): Promise<FoundGpu> {
    const { spoolFds, requireHardware } = this.search;
    const settings = { ...choice, fds: [...spoolFds, ...exchangeFds] };
    const owner = new Owner(settings, requireHardware);
    this.owners.push(owner);
    // Asked while the owner starts.
    this.cards ??= this.search.listCards(this.closing.signal);
    const info = await owner.ready;
    const free = (card ? [card] : await this.cardsLike(info)).flatMap(({ freeBytes }) => freeBytes ?? []);
    const budget =
      free.length > 0 ? Math.max(LEAST_BUDGET, Math.floor((FREE_SHARE * Math.max(...free)) / MiB) * MiB) : USUAL_BUDGET;
    // Once a card has gone, a software adapter may be all that is left, and must not get its work.
    const restart = (): Owner => new Owner(settings, !info.isSoftware);
    return { info, owner, restart, exchangeFds, budget };
  }
}
