/**
 * Gives back the disk that a dataset no longer needs. The uploads of one request share a pack, so a pack that has lost
 * much is copied without its gaps. Rows always change before files go, and the next start makes up for a crash.
 */
import pLimit from 'p-limit';
import type { ContentRef } from '../store/job-record.js';
import type { DatasetContext } from './context.js';
import { Generations } from './generations.js';
import type { DatasetParts } from './parts.js';

/** A smaller share would copy each byte more often. */
const MAX_UNUSED_SHARE = 1 / 4;

export class DatasetCleaner {
  /** It advances when uploads move to another pack. */
  private readonly layouts = new Generations();
  private readonly inTurn = pLimit(1);
  private readonly unwanted: { removal: number; indexes: readonly number[] }[] = [];
  private readonly waitingPacks = new Set<string>();

  constructor(
    private readonly id: string,
    private readonly parts: DatasetParts,
    private readonly context: DatasetContext,
  ) {}

  get layout(): number {
    return this.layouts.current;
  }

  /** The parts stay readable where they are now until `signal` aborts. */
  holdPacks(signal: AbortSignal): void {
    this.layouts.hold(this.layout, signal);
  }

  /** For the parts of a removal, once nobody has them. */
  purge(removal: number, indexes: readonly number[]): void {
    this.unwanted.push({ removal, indexes });
    this.later(() => this.purgeUnwanted());
  }

  shrink(packs: readonly string[]): void {
    for (const file of packs) {
      if (this.waitingPacks.has(file)) continue;
      this.waitingPacks.add(file);
      this.later(async () => {
        // First, so that a cleaner that is behind copies nothing that has been removed meanwhile.
        await this.purgeUnwanted().finally(() => this.waitingPacks.delete(file));
        await this.shrinkPack(file);
      });
    }
  }

  destroy(): void {
    const { records } = this.context;
    this.later(async () => {
      // Its row has lost its name already. On a full disk, the files make the room to delete that too.
      await records.remove(this.parts.packs);
      await records.delete(this.id);
    });
  }

  /** Jobs let go of their datasets when the service stops, but need them again at its next start. */
  private later(work: () => Promise<void>): void {
    const { chores, stopping } = this.context;
    chores.add(this.inTurn(() => (stopping.aborted ? undefined : work())));
  }

  private async purgeUnwanted(): Promise<void> {
    const count = this.unwanted.length;
    if (count === 0) return;
    await this.context.records.purge(this.id, this.unwanted[count - 1]!.removal);
    const indexes = this.unwanted.splice(0, count).flatMap(({ indexes }) => indexes);
    this.shrink(indexes.flatMap((index) => this.parts.delete(index) ?? []));
  }

  private async shrinkPack(file: string): Promise<void> {
    const { records, chores, stopping } = this.context;
    const kept = await this.parts.inPack(file);
    if (kept.length > 0) {
      const used = kept.reduce((total, { content }) => total + content.length, 0);
      if (used >= (1 - MAX_UNUSED_SHARE) * (await records.sizeOf(file))) return;
      const moved = new Map<number, ContentRef>();
      const pack = await records.pack();
      try {
        for (const { index, content } of kept)
          moved.set(index, { ...content, ...(await pack.add(records.read(content, stopping))) });
        await pack.sync();
        await records.move(this.id, moved);
      } catch (error) {
        await pack.discard();
        throw error;
      }
      for (const [index, content] of moved) this.parts.change(index, { content });
    }
    this.layouts.advance(() => chores.add(records.remove([file])));
  }
}
