/** Counts the scans and jobs that are admitted and unfinished, and turns new ones away when full or stopping. */
import { Condition } from '../base/condition.js';
import { ServiceError } from '../base/errors.js';
import { describeLimit, type Limits } from '../base/limits.js';

/** A request's place. */
export interface Ticket {
  /** The request has ended. It may be called again. */
  close(): void;
  /** Gives the place to a job, which keeps it until it calls the result. */
  handOver(): () => void;
}

export function draining(): ServiceError {
  return new ServiceError('unavailable', 'The service is stopping: try again, here or at another instance.');
}

/** This part of the places is kept for the keys that have less than an equal share. */
const RESERVE = 1 / 4;

export class Admission {
  isDraining = false;
  /** The admitted requests that are still open. */
  requests = 0;
  /** Those, and the unfinished jobs. */
  places = 0;
  private readonly placesByKey = new Map<string | undefined, number>();
  private readonly idle = new Condition();

  constructor(private readonly limits: Limits) {}

  /** `key` stands for the caller's, one of `keyCount`. */
  admit(key?: string, keyCount = 1): Ticket {
    if (this.isDraining) throw draining();
    if (this.places >= this.limits.maxQueued) {
      throw new ServiceError('queue_full', `The service is at ${describeLimit(this.limits, 'maxQueued')}: try again.`);
    }
    const { maxQueued } = this.limits;
    if (this.places >= maxQueued * (1 - RESERVE) && (this.placesByKey.get(key) ?? 0) * keyCount >= maxQueued) {
      const limit = describeLimit(this.limits, 'maxQueued');
      throw new ServiceError('queue_full', `The key has had its share of ${limit}: try again.`);
    }
    let release: (() => void) | undefined = this.readmit(key);
    let isOpen = true;
    this.requests++;
    return {
      close: () => {
        if (!isOpen) return;
        isOpen = false;
        release?.();
        release = undefined;
        if (--this.requests === 0) this.idle.notify();
      },
      handOver: () => {
        // The caller may have left while its job was being stored.
        const held = release ?? this.readmit(key);
        release = undefined;
        return held;
      },
    };
  }

  /** Takes a place even past the limit, for a job that has been accepted already. Call the result once. */
  readmit(key?: string): () => void {
    const count = (change: number): void => {
      this.places += change;
      this.placesByKey.set(key, (this.placesByKey.get(key) ?? 0) + change);
    };
    count(1);
    return () => count(-1);
  }

  /** Admits no more, and resolves when the admitted requests have ended. */
  async drain(): Promise<void> {
    this.isDraining = true;
    await this.idle.until(() => this.requests === 0);
  }
}
