/**
 * Slows down an address that has sent many wrong keys. Holding back only the refusals would slow nobody, since a quick
 * answer would tell a right key. So all of its keys take turns to be checked, but for those that it has used before.
 */
import ipaddr from 'ipaddr.js';
import { LRUCache } from 'lru-cache';
import { RateError } from './rate-limit.js';

const FREE_GUESSES = 10;
const TURN_MS = 100;
const MAX_WAITING = 1000;
/** After this long without a wrong key, an address begins afresh. */
const FORGIVEN_MS = 10 * 60_000;
const MAX_ADDRESSES = 10_000;

interface Suspect {
  wrongKeys: number;
  /** In order. While there are any, a timer lets one go each turn. */
  readonly waiting: Set<() => void>;
  timer?: NodeJS.Timeout | undefined;
}

export class Guesses {
  private readonly suspects = new LRUCache<string, Suspect>({ max: MAX_ADDRESSES, ttl: FORGIVEN_MS });
  /** By address, the identities of the keys that it has used. */
  private readonly proven = new LRUCache<string, WeakSet<object>>({ max: MAX_ADDRESSES });

  /** `identity` is that of the key that was sent, unless it is wrong. `ended` aborts when the caller has left. */
  check(address: string, identity: object | undefined, ended: () => AbortSignal): Promise<void> | undefined {
    const network = networkOf(address);
    if (identity && this.proven.get(network)?.has(identity)) return undefined;
    const suspect = this.suspects.get(network) ?? { wrongKeys: 0, waiting: new Set() };
    const note = (): void => {
      if (identity) this.proven.set(network, (this.proven.get(network) ?? new WeakSet()).add(identity));
      else this.suspects.set(network, Object.assign(suspect, { wrongKeys: suspect.wrongKeys + 1 }));
    };
    if (suspect.wrongKeys >= FREE_GUESSES) return turnOf(suspect, ended()).then(note);
    note();
    return undefined;
  }
}

function turnOf(suspect: Suspect, ended: AbortSignal): Promise<void> {
  const { waiting } = suspect;
  if (waiting.size >= MAX_WAITING) throw new RateError('Too many wrong keys came from this address: try again.', 1);
  ended.throwIfAborted();
  suspect.timer ??= setInterval(() => {
    const [next] = waiting;
    if (next) {
      waiting.delete(next);
      next();
    } else {
      clearInterval(suspect.timer);
      suspect.timer = undefined;
    }
  }, TURN_MS).unref();
  return new Promise((resolve, reject) => {
    waiting.add(resolve);
    ended.addEventListener('abort', () => waiting.delete(resolve) && reject(ended.reason as Error));
  });
}

/** Whoever has one IPv6 address has its whole /64. */
function networkOf(address: string): string {
  if (!address.includes(':')) return address;
  const parsed = ipaddr.process(address.split('%')[0]!);
  return parsed instanceof ipaddr.IPv6 ? parsed.parts.slice(0, 4).join(':') : parsed.toString();
}
