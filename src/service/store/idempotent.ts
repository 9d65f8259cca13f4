/**
 * A request with an `Idempotency-Key`. Nothing is locked while it arrives, so neither a crash nor a stalled first try
 * holds up a repeat. Tries that overlap race to store their receipt, and the losers give the winner's answer.
 */
import { createHmac, hash } from 'node:crypto';
import { breather } from '../../base/breathe.js';
import { ServiceError } from '../../base/errors.js';
import { MiB } from '../../base/limits.js';
import type { Intake } from './intake.js';
import type { Receipt } from './job-record.js';

export interface FirstAnswer<Answer> {
  readonly digest: string;
  readonly answer: Answer;
}

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Stores nothing. */
const DISCARDING: Parameters<Intake>[0] = {
  async addContent(chunks) {
    let length = 0;
    for await (const chunk of chunks) length += chunk.length;
    return { file: '', start: 0, length };
  },
};

export class Idempotent {
  readonly key: string;
  /** It was given an earlier request's answer. */
  isReplayed = false;
  /** Keyed with what only the caller has, so that the store is no help in guessing what was scanned. */
  private readonly mac: ReturnType<typeof createHmac>;
  private readonly breathe = breather();
  private digest: string | undefined;
  private upload: { readonly intake: Intake; state: 'unread' | 'begun' | 'read' } | undefined;

  constructor(key: string, owner = '') {
    this.key = hash('sha256', JSON.stringify([owner, key]));
    this.mac = createHmac('sha256', key);
  }

  /** Once all of the request has been added. */
  get receipt(): Receipt {
    return { key: this.key, digest: (this.digest ??= this.mac.digest('hex')) };
  }

  /** Adds a part of the request: JSON, in which the order of fields does not count, with bytes anywhere. */
  async add(value: unknown): Promise<void> {
    await this.breathe();
    if (value instanceof Uint8Array) {
      this.mac.update(`<${value.length}>`);
      for (let at = 0; at < value.length; at += MiB, await this.breathe())
        this.mac.update(value.subarray(at, at + MiB));
    } else if (typeof value === 'object' && value) {
      const fields = Object.entries(value).filter(([, field]) => field !== undefined);
      this.mac.update(`{${fields.length}}`);
      for (const [name, field] of fields.sort(([a], [b]) => (a < b ? -1 : 1))) {
        this.mac.update(JSON.stringify(name));
        await this.add(field);
      }
    } else {
      this.mac.update(`${JSON.stringify(value)},`);
    }
  }

  /** Adds an upload as it is stored: its inputs, and not how they were sent, since a form's boundary differs each time. */
  watch(intake: Intake): Intake {
    const { mac } = this;
    async function* passing(chunks: Chunks): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunks) {
        mac.update(chunk);
        yield chunk;
      }
    }
    const watched: Intake = async (store) => {
      this.upload!.state = 'begun';
      const inputs = await intake({ addContent: (chunks) => store.addContent(passing(chunks)) });
      await this.add(inputs.map((input) => ('content' in input ? [input.name, input.content.length] : input)));
      this.upload!.state = 'read';
      return inputs;
    };
    this.upload = { intake: watched, state: 'unread' };
    return watched;
  }

  /** `attempt` stores the receipt with its work, and fails if the key has one. `find` gives what a key has. */
  async once<Answer>(
    find: (key: string) => Promise<FirstAnswer<Answer> | undefined>,
    attempt: () => Promise<Answer>,
  ): Promise<Answer> {
    let first = await find(this.key);
    try {
      if (!first) return await attempt();
    } catch (error) {
      // An upload that broke off cannot be compared.
      if (this.upload?.state !== 'begun') first = await find(this.key).catch(() => undefined);
      if (!first) throw error;
    }
    if (this.upload?.state === 'unread') await this.upload.intake(DISCARDING);
    if (first.digest !== this.receipt.digest) {
      const detail = 'The Idempotency-Key came before with another URL or body: give each request its own key.';
      throw new ServiceError('idempotency_key_reused', detail);
    }
    this.isReplayed = true;
    return first.answer;
  }
}
