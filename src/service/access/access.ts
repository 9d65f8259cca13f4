/** Decides who a request is from, and whether it may go on. */
import { readFileSync } from 'node:fs';
import type { IncomingHttpHeaders } from 'node:http';
import { explaining, ServiceError } from '../../base/errors.js';
import { Guesses } from './guesses.js';
import { fitsHeader, parseKeyFile, SOUND_KEY_LENGTH, type KeyEntry, type Role } from './key-file.js';
import { ANYONE, Keys, type Caller } from './keys.js';
import { RateLimit, type Rate } from './rate-limit.js';
import { Sites } from './sites.js';

export interface AccessSettings {
  readonly apiKey?: string | undefined;
  readonly apiKeysFile?: string | undefined;
  /** Names as `hostNameOf` gives them. */
  readonly allowedHost?: readonly string[] | undefined;
  /** As `originOf` gives them. */
  readonly allowedOrigin?: readonly string[] | undefined;
  readonly rateLimit?: Rate | undefined;
}

/** What a route needs: a role or, with `scope`, either a key that has one or an admin's. */
export type Clearance = Role | 'scope';

export class Access {
  /** The names of the keys that are short enough to be guessed. */
  weakKeys: string[] = [];
  keyCount = 0;
  /** Whether any key has had a scope since the start. */
  hasScopes = false;
  private keys: Keys | undefined;
  private readonly guesses = new Guesses();
  private readonly sites: Sites;
  private readonly rateLimit: RateLimit | undefined;

  constructor(private readonly settings: AccessSettings = {}) {
    this.loadKeys();
    // A foreign page has no key, so with keys only a list that was given is enforced.
    const unlisted = this.keys ? undefined : [];
    this.sites = new Sites(settings.allowedHost ?? unlisted, settings.allowedOrigin ?? unlisted);
    this.rateLimit = settings.rateLimit?.count ? new RateLimit(settings.rateLimit) : undefined;
  }

  /** If it throws, the keys stay as they were. */
  loadKeys(): void {
    const { apiKey, apiKeysFile } = this.settings;
    const entries = apiKeysFile === undefined ? [] : readKeyFile(apiKeysFile);
    if (apiKey !== undefined) {
      // A secret that was made from a file often ends in a line feed.
      const key = apiKey.trim();
      if (!fitsHeader(key)) throw new Error('HITSTREAM_API_KEY (--api-key) must be printable ASCII, and not blank');
      const twin = entries.find((entry) => entry.key === key);
      if (twin?.role === 'scan') throw new Error(`HITSTREAM_API_KEY is also the scan key ${twin.name}`);
      if (twin?.scope) throw new Error(`HITSTREAM_API_KEY is also the key ${twin.name}, which has a scope`);
      if (!twin) entries.push({ key, role: 'admin', name: 'api-key' });
    }
    this.keys = entries.length > 0 ? new Keys(entries, this.keys) : undefined;
    this.keyCount = entries.length;
    this.hasScopes ||= entries.some(({ scope }) => scope);
    this.weakKeys = entries.filter(({ key }) => key.length < SOUND_KEY_LENGTH).map(({ name }) => name);
  }

  /** For a route that needs no key. Probes call a service by its address, which no list of hosts can foresee. */
  checkOpen({ host, origin }: IncomingHttpHeaders): void {
    if (!this.keys) this.sites.check(host, origin);
  }

  /** Gives a promise if the address has been guessing, and so must wait for its turn. `ended` aborts when the caller leaves. */
  identify(headers: IncomingHttpHeaders, address: string, ended: () => AbortSignal): Caller | Promise<Caller> {
    const key = this.keys && keyIn(headers.authorization);
    if (key === undefined) return this.callerOf(headers, key, undefined);
    const caller = this.keys!.find(key);
    const turn = this.guesses.check(address, caller?.identity, ended);
    // The keys may be reloaded meanwhile.
    return turn?.then(() => this.callerOf(headers, key, this.keys?.find(key))) ?? this.callerOf(headers, key, caller);
  }

  permit(caller: Caller, needed: Clearance): void {
    this.rateLimit?.take(caller.identity);
    if (needed === 'scan' || caller.role === 'admin' || (needed === 'scope' && caller.scope)) return;
    const sent = caller.scope ? 'a key with a scope' : 'a `scan` key';
    const other = needed === 'scope' ? ' or one with a scope' : '';
    throw new ServiceError('forbidden', `This needs an \`admin\` key${other}, and ${sent} was sent.`);
  }

  private callerOf({ host, origin }: IncomingHttpHeaders, key: string | undefined, found: Caller | undefined): Caller {
    this.sites.check(host, origin);
    if (!this.keys) return ANYONE;
    if (key === undefined) throw new ServiceError('unauthorized', 'Send an API key, as `Authorization: Bearer KEY`.');
    if (!found) throw new ServiceError('unauthorized', 'The API key is not one that this service knows.');
    return found;
  }
}

function keyIn(authorization: string | undefined): string | undefined {
  return authorization?.slice(0, 7).toLowerCase() === 'bearer ' ? authorization.slice(7).trimStart() : undefined;
}

function readKeyFile(path: string): KeyEntry[] {
  return explaining(`--api-keys-file ${path} cannot be used`, () => {
    const bytes = readFileSync(path);
    // Windows PowerShell writes UTF-16.
    return parseKeyFile(new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes));
  });
}
