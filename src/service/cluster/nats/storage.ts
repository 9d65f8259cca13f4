/** All that a cluster keeps in NATS. Its requests either fail in an outage or wait for its end. */
import { Bucket } from './bucket.js';
import type { Ask, Link } from './link.js';
import { Objects } from './objects.js';
import { WorkQueue } from './work-queue.js';

export class Storage {
  readonly objects: Objects;
  readonly jobs: Bucket;
  readonly rules: Bucket;
  readonly work: WorkQueue;

  constructor(
    readonly link: Link,
    ask: Ask,
  ) {
    this.objects = new Objects(link, ask);
    this.jobs = new Bucket(link, ask, link.layout.jobs, this.objects);
    this.rules = new Bucket(link, ask, link.layout.rules, this.objects);
    this.work = new WorkQueue(link, ask);
  }

  /** The same, waiting out outages until one of the signals aborts. */
  patient(...signals: AbortSignal[]): Storage {
    return new Storage(this.link, this.link.patient(...signals));
  }
}
