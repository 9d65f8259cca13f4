/** Lists a dataset's `s3` parts: the objects that each comes to now, as local copies where they fit. */
import pLimit from 'p-limit';
import { skipItem, type SkipItem } from '../../inputs/input.js';
import type { S3Input } from '../../inputs/s3/address.js';
import { skipOf } from '../../inputs/s3/download.js';
import { S3Failure } from '../../inputs/s3/failure.js';
import type { ListedObject } from '../../inputs/s3/read-ahead.js';
import type { DatasetContext } from './context.js';
import type { DatasetItem } from './items.js';
import { ObjectCopies, stampOf } from './object-copies.js';

const PARALLEL_LISTINGS = 16;

export class ObjectListing {
  private readonly copies: ObjectCopies;
  /** Of each part's last whole listing. An outage costs no copies. */
  private readonly stamps = new Map<number, readonly string[]>();

  constructor(private readonly context: DatasetContext) {
    this.copies = new ObjectCopies(context);
  }

  /** By part, and within each in order of name. */
  async list(parts: readonly S3Input[], signal: AbortSignal): Promise<Map<number, DatasetItem[]>> {
    const listed = await pLimit(PARALLEL_LISTINGS).map(parts, (part) => this.listOne(part, signal));
    const wanted = listed.flat().filter((item) => item.type === 'object');
    const current = new Set([...wanted.map(stampOf), ...parts.flatMap(({ index }) => this.stamps.get(index) ?? [])]);
    const { copies, skips } = await this.copies.update(wanted, current, signal);

    function withCopy(item: ListedObject | SkipItem, part: number): DatasetItem {
      if (item.type === 'skip') return { ...item, part };
      const { name, index, object } = item;
      const stamp = stampOf(item);
      const [copy, skip] = [copies.get(stamp), skips.get(stamp)];
      if (copy)
        return { type: 'input', name, index, part, object, content: copy.content, signature: copy.signature, stamp };
      return { ...(skip ? skipItem(name, skip.code, skip.message) : item), part };
    }
    return new Map(parts.map(({ index }, i) => [index, listed[i]!.map((item) => withCopy(item, index))]));
  }

  dropCopies(): void {
    this.copies.keepOnly(new Set());
  }

  private async listOne(part: S3Input, signal: AbortSignal): Promise<(ListedObject | SkipItem)[]> {
    const { buckets } = this.context.host;
    const objects: ListedObject[] = [];
    const skips: SkipItem[] = [];
    try {
      for await (const object of buckets.list(part.s3, signal)) objects.push(buckets.listed(part, object));
      this.stamps.set(part.index, objects.map(stampOf));
    } catch (error) {
      skips.push(skipOf(part.name, error));
      if (error instanceof S3Failure && error.kind === 'missing') this.stamps.delete(part.index);
    }
    return [...objects.sort((a, b) => (a.name < b.name ? -1 : 1)), ...skips];
  }
}
