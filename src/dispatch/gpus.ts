/** Finds the machine's GPUs, by starting an owner for each. */
import type { Logger } from 'pino';
import { asError } from '../base/errors.js';
import { GiB } from '../base/limits.js';
import type { OwnerSettings } from '../protocol/owner.js';
import type { SpoolFds } from '../protocol/source.js';
import type { Gpu } from './device.js';
import { Owner } from './owner.js';

export interface FoundGpu extends Omit<Gpu, 'hostBatchBytes'> {
  readonly exchangeFds: readonly number[];
}

export class OnlySoftware extends Error {}

/** Where the size of the card is not known. */
const USUAL_BUDGET = 2 * GiB;

export class GpuFinder {
  private readonly owners: Owner[] = [];

  constructor(
    private readonly requireHardware: boolean,
    private readonly takesSoftware: boolean,
    private readonly log: Logger,
  ) {}

  async best(spoolFds: SpoolFds, exchangeFds: readonly number[]): Promise<FoundGpu> {
    const best = await this.open(spoolFds, exchangeFds);
    if (this.takesSoftware || !best.info.isSoftware) return best;
    best.owner.kill('it is not needed');
    throw new OnlySoftware(
      `the only WebGPU adapter is software (${best.info.name}), which is slower than the CPU backend`,
    );
  }

  /** A software adapter beside a real one would only hold up the batches that it got. */
  async all(spoolFds: SpoolFds, openExchange: () => Promise<number[]>): Promise<FoundGpu[]> {
    const best = await this.best(spoolFds, await openExchange());
    const opened = [best];
    for (const adapter of best.info.otherAdapters) {
      const other = await this.open(spoolFds, await openExchange(), { adapter }).catch(asError);
      if (other instanceof Error) {
        this.log.warn({ adapter, reason: other.message }, 'An adapter cannot be used');
      } else if (
        other.info.isSoftware === best.info.isSoftware &&
        opened.every(({ info }) => info.name !== other.info.name)
      ) {
        opened.push(other);
      } else {
        other.owner.kill('it is not needed');
      }
    }
    return opened;
  }

  /** Ends the owners that it has started. */
  async close(): Promise<void> {
    for (const owner of this.owners) owner.kill('the service is stopping');
    await Promise.all(this.owners.map(({ ended }) => ended));
  }

  private async open(
    spoolFds: SpoolFds,
    exchangeFds: readonly number[],
    choice: Omit<OwnerSettings, 'fds'> = {},
  ): Promise<FoundGpu> {
    const restart = (): Owner => new Owner({ ...choice, fds: [...spoolFds, ...exchangeFds] }, this.requireHardware);
    const owner = restart();
    this.owners.push(owner);
    return { info: await owner.ready, owner, restart, exchangeFds, budget: USUAL_BUDGET };
  }
}
