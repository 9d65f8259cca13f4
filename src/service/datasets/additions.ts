/**
 * Additions to datasets that come with an `Idempotency-Key`. A receipt goes with its dataset: otherwise loading a new
 * one under the same keys would add nothing, and its scans would look clean.
 */
import pLimit from 'p-limit';
import type { Limits } from '../../base/limits.js';
import type { FirstAnswer, Idempotent } from '../store/idempotent.js';
import type { LocalAdditions } from '../store/local-additions.js';
import type { Alongside, Datasets, StoredDataset } from './datasets.js';

/** Copies of the answers, for a repeat that comes to another node of a cluster. */
export interface SharedAdditions {
  get<Answer>(key: string): Promise<FirstAnswer<Answer> | undefined>;
  put(key: string, first: FirstAnswer<unknown>): Promise<void>;
  remove(key: string): Promise<void>;
}

export class Additions {
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly datasets: Datasets,
    private readonly records: LocalAdditions,
    private readonly shared: SharedAdditions | undefined,
    private readonly limits: Limits,
  ) {}

  async once(
    request: Idempotent,
    add: (alongside: Alongside) => Promise<StoredDataset>,
    signal: AbortSignal,
  ): Promise<StoredDataset> {
    await this.tidy();
    return request.once(
      (key) => this.find(key, signal),
      async () => {
        const answer = await add((id, outcome) => [this.records.insertion(request.receipt, id, outcome)]);
        return (await this.settle(request.key, { digest: request.receipt.digest, answer })).answer;
      },
    );
  }

  /** Frees the keys that have expired, or whose dataset has gone. */
  tidy(): Promise<void> {
    return this.inTurn(async () => {
      const keys = await this.records.spent(Date.now() - this.limits.jobTtl);
      for (const key of keys) await this.shared?.remove(key);
      if (keys.length > 0) await this.records.remove(keys);
    });
  }

  private async find(key: string, signal: AbortSignal): Promise<FirstAnswer<StoredDataset> | undefined> {
    const own = await this.records.get(key);
    if (!own) return this.shared?.get(key);
    const { name, etag, isNew } = own.outcome;
    // The first request may have been cut off before it had its answer.
    const answer = (own.answer as StoredDataset | undefined) ?? {
      info: { ...(await this.datasets.get(name, signal)), etag },
      isNew,
    };
    return this.settle(key, { digest: own.digest, answer });
  }

  private async settle(
    key: string,
    { digest, answer }: FirstAnswer<StoredDataset>,
  ): Promise<FirstAnswer<StoredDataset>> {
    const first = { digest, answer: await this.records.settle(key, answer) };
    await this.shared?.put(key, first);
    return first;
  }
}
