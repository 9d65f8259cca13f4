/** Requests to one stream. Each has the same effect when it is repeated after a lost answer. */
import type { PubAck, StoredMsg } from '@nats-io/jetstream';
import pLimit from 'p-limit';
import { isConflict, isPutOff } from './faults.js';
import type { Ask, Link } from './link.js';

const PARALLEL_REQUESTS = 16;

/** A failure drops the requests that have not begun. */
export function askEach<T, R>(items: readonly T[], request: (item: T) => Promise<R>): Promise<R[]> {
  const limit = pLimit(PARALLEL_REQUESTS);
  return limit.map(items, (item) => request(item)).finally(limit.clearQueue);
}

export class Stream {
  constructor(
    private readonly link: Link,
    private readonly ask: Ask,
    private readonly name: string,
  ) {}

  /** Reads are answered by the stream's leader, so they see every write that was acknowledged. */
  last(subject: string): Promise<StoredMsg | null> {
    return this.ask(() => this.link.jsm.streams.getMessage(this.name, { last_by_subj: subject }));
  }

  at(seq: number): Promise<StoredMsg | null> {
    return this.ask(() => this.link.jsm.streams.getMessage(this.name, { seq }));
  }

  /** Compare-and-set: adds a message if the subject's last has the sequence number `after`, or 0 for none. */
  async add(subject: string, data: Uint8Array, after: number): Promise<number | undefined> {
    const options = { expect: { lastSubjectSequence: after } };
    /** Those that may have stored it. */
    let attempts = 0;
    const publish = (): Promise<PubAck> => {
      attempts++;
      return this.link.js.publish(subject, data, options).catch((error: unknown) => {
        if (isPutOff(error)) attempts--;
        throw error;
      });
    };
    try {
      return (await this.ask(publish)).seq;
    } catch (error) {
      if (!isConflict(error)) throw error;
      const last = attempts > 1 ? await this.last(subject) : null;
      return last && Buffer.compare(last.data, data) === 0 ? last.seq : undefined;
    }
  }

  /** The subjects that have messages, with `prefix` cut off. */
  async subjects(prefix: string, pattern: string): Promise<string[]> {
    const { state } = await this.ask(() =>
      this.link.jsm.streams.info(this.name, { subjects_filter: prefix + pattern }),
    );
    return Object.keys(state.subjects ?? {}).map((subject) => subject.slice(prefix.length));
  }

  /** Purging would be quicker, but NATS 2.9 goes on counting purged messages against its storage limit. */
  async delete(seq: number): Promise<void> {
    await this.ask(() => this.link.jsm.streams.deleteMessage(this.name, seq, false)).catch(async (error: unknown) => {
      // Servers have several errors for a message that has gone already.
      if (await this.at(seq)) throw error;
    });
  }

  async empty(subject: string): Promise<void> {
    for (let last = await this.last(subject); last; last = await this.last(subject)) await this.delete(last.seq);
  }
}
