/** The work queue: one message for each shard of a job that is to be scanned, and one consumer for each lane. */
import { hash } from 'node:crypto';
import type { Priority } from '../../../dispatch/hints.js';
import type { Sender } from '../../../dispatch/origin.js';
import { Outage } from './faults.js';
import { REQUEST_TIMEOUT_MS, type Ask, type Link } from './link.js';
import { Stream } from './stream.js';

/** The tasks of one priority and one API key, which are taken in order. */
export interface Lane {
  readonly priority: Priority;
  /** Stands for the key, if there is one. */
  readonly key?: string | undefined;
}

type Laned = Pick<Lane, 'priority'> & { readonly sender?: Sender | undefined };

const PACED = '-paced';

export function laneOf({ priority, sender }: Laned): Lane {
  return { priority, key: sender && hash('sha256', sender.key).slice(0, 16) + (sender.bytesPerSecond ? PACED : '') };
}

/** Whether its key has a limit in bytes a second. */
export const isPaced = ({ key }: Lane): boolean => key?.endsWith(PACED) ?? false;
const wordsOf = ({ priority, key }: Lane): string => (key === undefined ? priority : `keys.${key}.${priority}`);

export interface Task {
  readonly lane: Lane;
  readonly job: string;
  readonly shard: number;
  /** Puts off its delivery to another node. */
  keep(): void;
  finish(): void;
  handBack(delayMs: number): void;
}

/** Announced when there may be a task to take. */
export const WORK_TOPIC = 'offered';
const ONE_IF_ANY = JSON.stringify({ batch: 1, no_wait: true });
const NOTHING_WAITS = [404, 408];

export class WorkQueue {
  private readonly stream: Stream;
  /** The keys' consumers that are known to exist, and the link's `upSince` when that was seen. */
  private readonly consumers = new Map<string, { name: string; upSince: number }>();

  constructor(
    private readonly link: Link,
    private readonly ask: Ask,
  ) {
    this.stream = new Stream(link, ask, link.layout.work);
  }

  /** Does nothing if the shard's task is in the queue already, or with a node. */
  async offer(heading: Laned, job: string, shard: number): Promise<void> {
    const subject = `${this.link.layout.name}.work.${wordsOf(laneOf(heading))}.${job}.${shard}`;
    if (await this.stream.add(subject, new Uint8Array(), 0)) this.link.announce(WORK_TOPIC);
  }

  /**
   * Removes the tasks of shards that are over. A NATS 2.9 that is killed can bring back tasks that were finished, and
   * never delivers those again.
   */
  async prune(firstOpenShard: (job: string) => Promise<number>): Promise<void> {
    const firsts = new Map<string, number>();
    for (const subject of await this.stream.subjects('', `${this.link.layout.name}.work.>`)) {
      const { job, shard } = shardIn(subject);
      if (!firsts.has(job)) firsts.set(job, await firstOpenShard(job));
      if (shard < firsts.get(job)!) await this.stream.empty(subject);
    }
  }

  /** The lanes of keys that have tasks, waiting or with a node. */
  async keyLanes(): Promise<Lane[]> {
    const prefix = `${this.link.layout.name}.work.keys.`;
    const names = new Set((await this.stream.subjects(prefix, '>')).map((subject) => subject.split('.', 2).join('.')));
    return [...names]
      .map((name) => name.split('.'))
      .map(([key, priority]) => ({ key, priority: priority as Priority }));
  }

  /** The library's consumers wait for messages, and so cannot look at one priority before the next. */
  async take(lane: Lane): Promise<Task | undefined> {
    const { nc, layout } = this.link;
    const subject = `$JS.API.CONSUMER.MSG.NEXT.${layout.work}.${await this.consumerOf(lane)}`;
    const message = await this.ask(() => nc.request(subject, ONE_IF_ANY, { noMux: true, timeout: REQUEST_TIMEOUT_MS }));
    if (NOTHING_WAITS.includes(message.headers?.code ?? 0)) return undefined;
    // Any other status, such as a change of leader.
    if (!message.reply) throw new Outage();
    // If one of these is lost, the task is delivered again, which does no harm.
    const respond = (word: string): void => {
      if (!nc.isClosed()) message.respond(word);
    };
    return {
      lane,
      ...shardIn(message.subject),
      keep: () => respond('+WPI'),
      finish: () => respond('+ACK'),
      handBack: (delayMs) => {
        respond(delayMs > 0 ? `-NAK {"delay":${delayMs * 1e6}}` : '-NAK');
        this.link.announce(WORK_TOPIC);
      },
    };
  }

  private async consumerOf(lane: Lane): Promise<string> {
    if (lane.key === undefined) return lane.priority;
    const { layout, jsm, upSince } = this.link;
    const words = wordsOf(lane);
    // After an outage, NATS may have lost it.
    if (this.consumers.get(words)?.upSince !== upSince)
      this.consumers.set(words, { name: await this.ask(() => layout.provideConsumer(jsm, words)), upSince });
    return this.consumers.get(words)!.name;
  }
}

function shardIn(subject: string): Pick<Task, 'job' | 'shard'> {
  const [job, shard] = subject.split('.').slice(-2);
  return { job: job!, shard: Number(shard) };
}
