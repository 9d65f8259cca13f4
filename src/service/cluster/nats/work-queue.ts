/** The work queue: one message for each shard of a job that is to be scanned, and one consumer for each priority. */
import type { Priority } from '../../../dispatch/hints.js';
import { Outage } from './faults.js';
import { REQUEST_TIMEOUT_MS, type Ask, type Link } from './link.js';
import { Stream } from './stream.js';

export interface Task {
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

  constructor(
    private readonly link: Link,
    private readonly ask: Ask,
  ) {
    this.stream = new Stream(link, ask, link.layout.work);
  }

  /** Does nothing if the shard's task is in the queue already, or with a node. */
  async offer(priority: Priority, job: string, shard: number): Promise<void> {
    const subject = `${this.link.layout.name}.work.${priority}.${job}.${shard}`;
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

  /** The library's consumers wait for messages, and so cannot look at one priority before the next. */
  async take(priority: Priority): Promise<Task | undefined> {
    const { nc, layout } = this.link;
    const subject = `$JS.API.CONSUMER.MSG.NEXT.${layout.work}.${priority}`;
    const message = await this.ask(() => nc.request(subject, ONE_IF_ANY, { noMux: true, timeout: REQUEST_TIMEOUT_MS }));
    if (NOTHING_WAITS.includes(message.headers?.code ?? 0)) return undefined;
    // Any other status, such as a change of leader.
    if (!message.reply) throw new Outage();
    // If one of these is lost, the task is delivered again, which does no harm.
    const respond = (word: string): void => {
      if (!nc.isClosed()) message.respond(word);
    };
    return {
      ...shardIn(message.subject),
      keep: () => respond('+WPI'),
      finish: () => respond('+ACK'),
      handBack: (delayMs) => {
        respond(delayMs > 0 ? `-NAK {"delay":${delayMs * 1e6}}` : '-NAK');
        this.link.announce(WORK_TOPIC);
      },
    };
  }
}

function shardIn(subject: string): Pick<Task, 'job' | 'shard'> {
  const [job, shard] = subject.split('.').slice(-2);
  return { job: job!, shard: Number(shard) };
}
