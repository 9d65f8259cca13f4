/**
 * Some things depend on one node: an upload that it is receiving, a job over its dataset, and a job whose hits it is
 * sending. It answers for them on a subject, so that the others can tell when to give them up. That is always done by compare-and-set, so giving up
 * too early fails a request or a job, but damages nothing.
 */
import type { Link } from './nats/link.js';

/** In units of `--nats-ack-wait`. A node with a dataset gets the time to restart. */
export const UPLOAD_PATIENCE = 2;
export const DATASET_PATIENCE = 20;

/** Answers for `id` until the returned function is called. */
export function hold(link: Link, id: string): () => void {
  return link.listen(`holds.${id}`, () => '');
}

export async function isHeld(link: Link, id: string): Promise<boolean> {
  if ((await link.inquire(`holds.${id}`)) !== undefined) return true;
  link.check();
  return false;
}

export class Absences {
  /** Since when nobody has answered for each, in this sweep and the last. */
  private since = new Map<string, number>();
  private before = new Map<string, number>();

  constructor(private readonly link: Link) {}

  beginSweep(): void {
    [this.before, this.since] = [this.since, new Map<string, number>()];
  }

  /** Whether nobody has answered for `id` in so many times `--nats-ack-wait`. */
  async hasLasted(id: string, ackWaits: number): Promise<boolean> {
    const { link } = this;
    if (await isHeld(link, id)) return false;
    const since = Math.max(this.before.get(id) ?? Date.now(), link.upSince);
    this.since.set(id, since);
    return Date.now() - since > ackWaits * link.layout.ackWaitMs;
  }
}
