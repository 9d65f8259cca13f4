/** The connection to NATS: whether it works now, and requests that either fail in an outage or wait for its end. */
import { setTimeout as sleep } from 'node:timers/promises';
import { jetstream, jetstreamManager, type JetStreamClient, type JetStreamManager } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import type { Logger } from 'pino';
import { asError } from '../../../base/errors.js';
import type { ClusterSettings } from '../settings.js';
import { connectTo } from './connect.js';
import { asFault, isPutOff, lacksJetStream, Outage } from './faults.js';
import { Layout } from './layout.js';

/** Makes a request, which must be safe to repeat. In an outage, `Link.quick` fails and `Link.patient` waits. */
export type Ask = <T>(request: () => Promise<T>) => Promise<T>;

export const REQUEST_TIMEOUT_MS = 5000;
const RETRY_MS = 100;
/** Servers that start together need some seconds to choose their leaders. */
const START_PATIENCE_MS = 20_000;

export class Link {
  /** When the last outage ended, by `Date.now()`. */
  upSince = 0;
  private isUp = true;
  private isConnected = true;
  private readonly underWay = new Set<(outage: Outage) => void>();

  private constructor(
    readonly nc: NatsConnection,
    readonly js: JetStreamClient,
    readonly jsm: JetStreamManager,
    readonly layout: Layout,
    private readonly log: Logger,
  ) {}

  static async open(settings: ClusterSettings, log: Logger): Promise<Link> {
    const layout = new Layout(settings);
    const nc = await connectTo(settings);
    const options = { timeout: REQUEST_TIMEOUT_MS, checkAPI: false };
    const link = new Link(nc, jetstream(nc, options), await jetstreamManager(nc, options), layout, log);
    void link.observe();
    for (const deadline = performance.now() + START_PATIENCE_MS; ;) {
      try {
        await layout.provide(link.js, link.jsm);
        return link;
      } catch (error) {
        const isOff = lacksJetStream(error) && !nc.info?.jetstream;
        if (!isOff && asFault(error) instanceof Outage && performance.now() < deadline) {
          await sleep(RETRY_MS);
          continue;
        }
        await link.close();
        const reason = isOff ? 'it is not enabled: start nats-server with -js' : asError(error).message;
        throw new Error(`--nats: JetStream cannot be used: ${reason}`, { cause: error });
      }
    }
  }

  /** The most that is put in one message. */
  get chunkBytes(): number {
    return Math.min(this.nc.info?.max_payload ?? Infinity, 2 ** 20) >> 1;
  }

  check(): void {
    if (!this.isUp) throw new Outage();
  }

  /** For a caller who is waiting: throws an `Outage` as soon as there is one. */
  readonly quick: Ask = async (request) => {
    this.check();
    let onOutage!: (outage: Outage) => void;
    try {
      return await new Promise((resolve, reject) => {
        this.underWay.add((onOutage = reject));
        insistOn(request).then(resolve, reject);
      });
    } catch (error) {
      const fault = asFault(error);
      if (fault instanceof Outage && fault !== error) void this.recover(asError(error).message);
      throw fault;
    } finally {
      this.underWay.delete(onOutage);
    }
  };

  /** For work that is under way: waits for an outage to end, unless one of the signals aborts. */
  patient(...signals: AbortSignal[]): Ask {
    return async (request) => {
      for (;;) {
        try {
          return await this.quick(request);
        } catch (error) {
          if (!(error instanceof Outage) || this.nc.isClosed()) throw error;
          for (const signal of signals) signal.throwIfAborted();
        }
        await sleep(RETRY_MS);
      }
    };
  }

  /** Tells the other nodes something that they would also find out by themselves, later. */
  announce(topic: string, text = ''): void {
    if (!this.nc.isClosed()) this.nc.publish(`${this.layout.name}.${topic}`, text);
  }

  /** Hears announcements and questions, until the result is called. What `hear` returns is the answer. */
  listen(topic: string, hear: (text: string) => unknown): () => void {
    const subscription = this.nc.subscribe(`${this.layout.name}.${topic}`, {
      callback: (error, message) => {
        if (error) return;
        const answer = hear(message.string());
        if (typeof answer === 'string') message.respond(answer);
      },
    });
    return () => subscription.unsubscribe();
  }

  /** The first answer of a node that listens, if any does. */
  inquire(topic: string): Promise<string | undefined> {
    return this.nc.request(`${this.layout.name}.${topic}`, '', { timeout: REQUEST_TIMEOUT_MS }).then(
      (answer) => answer.string(),
      () => undefined,
    );
  }

  async close(): Promise<void> {
    // The last acknowledgements may not have left yet.
    await this.quick(() => this.nc.flush()).catch(() => undefined);
    await this.nc.close();
  }

  private async observe(): Promise<void> {
    for await (const status of this.nc.status()) {
      if (status.type === 'reconnect') this.isConnected = true;
      if (status.type === 'error') this.log.warn({ reason: status.error.message }, 'NATS reports an error');
      if (status.type !== 'disconnect') continue;
      this.isConnected = false;
      for (const onOutage of this.underWay) onOutage(new Outage());
      void this.recover('the connection was lost');
    }
  }

  /** A server may come back without its streams, so being able to provide them is the test. */
  private async recover(reason: string): Promise<void> {
    if (!this.isUp || this.nc.isClosed()) return;
    this.isUp = false;
    this.log.warn({ reason }, 'NATS is away');
    const provide = (): Promise<boolean> =>
      this.layout.provide(this.js, this.jsm).then(
        () => this.isConnected,
        () => false,
      );
    while (!(this.isConnected && (await provide()))) {
      if (this.nc.isClosed()) return;
      await sleep(RETRY_MS);
    }
    [this.isUp, this.upSince] = [true, Date.now()];
    this.log.info('NATS is back');
  }
}

/** A request that is put off for longer than any other may take is an outage. */
async function insistOn<T>(request: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + REQUEST_TIMEOUT_MS;
  for (let pause = 2; ; pause = Math.min(2 * pause, RETRY_MS)) {
    try {
      return await request();
    } catch (error) {
      if (!isPutOff(error) || performance.now() > deadline) throw error;
    }
    await sleep(pause);
  }
}
