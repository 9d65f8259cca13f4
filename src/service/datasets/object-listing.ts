/** Lists a dataset's `s3` parts: the objects that each comes to now, as local copies where there is room for them. */
import pLimit from 'p-limit';
import type { Wanted } from '../../inputs/s3/buckets.js';
import { skipOf } from '../../inputs/s3/download.js';
import { S3Failure } from '../../inputs/s3/failure.js';
import type { Skip } from '../../protocol/skip.js';
import type { Part, S3Part } from '../store/dataset-record.js';
import type { DatasetContext } from './context.js';
import type { Item } from './listing.js';
import { ObjectCopies, stampOf } from './object-copies.js';
import type { Lease } from './shared.js';

/** An object without a copy is left for each scan to fetch. */
export type Listed = Item | Skip | Wanted;

const PARALLEL_LISTINGS = 16;

export class ObjectListing {
  private readonly copies: ObjectCopies;
  /** Of each part's last whole listing. An outage costs no copies. */
  private readonly stamps = new Map<Part, readonly string[]>();

  constructor(private readonly context: DatasetContext) {
    this.copies = new ObjectCopies(context);
  }

  /** Each part's objects are in order of name. */
  async list(parts: readonly S3Part[], lease: Lease): Promise<Map<Part, Listed[]>> {
    const listed = new Map<Part, (Wanted | Skip)[]>();
    if (parts.length === 0) return listed;
    await pLimit(PARALLEL_LISTINGS).map(
      parts,
      async (part) => void listed.set(part, await this.listOne(part, lease.signal)),
    );
    const wanted = parts.flatMap((part) => listed.get(part)!).filter((entry) => 'bucket' in entry);
    const current = new Set([...wanted.map(stampOf), ...parts.flatMap((part) => this.stamps.get(part) ?? [])]);
    const found = await this.copies.update(wanted, current, lease);

    function withCopy(entry: Wanted | Skip): Listed {
      if ('code' in entry) return entry;
      const { name, index, object } = entry;
      const stamp = stampOf(entry);
      const copy = found.get(stamp);
      if (!copy) return entry;
      if ('code' in copy) return { ...copy, input: name };
      return { input: { type: 'input', name, index, object, content: copy.content, signature: copy.signature }, stamp };
    }
    return new Map(parts.map((part) => [part, listed.get(part)!.map(withCopy)]));
  }

  dropCopies(): void {
    this.copies.keepOnly(new Set());
  }

  private async listOne(part: S3Part, signal: AbortSignal): Promise<(Wanted | Skip)[]> {
    const { buckets } = this.context.host;
    const input = { ...part, index: 0 };
    const objects: Wanted[] = [];
    const skips: Skip[] = [];
    try {
      for await (const object of buckets.list(part.s3, signal)) objects.push(buckets.wanted(input, object));
      this.stamps.set(part, objects.map(stampOf));
    } catch (error) {
      skips.push(skipOf(part.name, error));
      if (error instanceof S3Failure && error.kind === 'missing') this.stamps.delete(part);
    }
    return [...objects.sort((a, b) => (a.name < b.name ? -1 : 1)), ...skips];
  }
}
