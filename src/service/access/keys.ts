/** Finds the caller that a key stands for, in a time that says nothing about any key. */
import { hash, randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import type { Sender } from '../../dispatch/origin.js';
import type { View } from '../store/scopes.js';
import type { KeyEntry, Role } from './key-file.js';

/** Only an admin sees all. A key with a scope is none, whatever the key file says. */
export interface Caller extends View {
  /** The key's name. A service without keys has one caller, who has none. */
  readonly name?: string;
  readonly role: Role;
  readonly scope?: string;
  /** The same object for as long as its key is listed, across reloads. */
  readonly identity: object;
  /** A promise only at the key's first use. */
  sender(): Sender | Promise<Sender> | undefined;
}

export const ANYONE: Caller = { role: 'admin', seesAll: true, identity: {}, sender: () => undefined };

export class Keys {
  /** Digests have one length whatever the key's, and with the salt nobody outside can choose or know them. */
  private readonly salt = randomBytes(16).toString('hex');
  /** By the digest's first byte, so that many keys cost no more than one. */
  private readonly buckets = Array.from({ length: 256 }, (): { digest: Buffer; caller: Caller }[] => []);

  constructor(entries: readonly KeyEntry[], earlier?: Keys) {
    for (const entry of entries) {
      const { key, name, scope } = entry;
      const digest = this.digestOf(key);
      let sender: Sender | Promise<Sender> | undefined;
      const identity = earlier?.find(key)?.identity ?? {};
      const role = scope === undefined ? entry.role : 'scan';
      const caller = {
        name,
        role,
        ...(scope && { scope }),
        seesAll: role === 'admin',
        identity,
        sender: () => (sender ??= senderOf(entry).then((known) => (sender = known))),
      };
      this.buckets[digest[0]!]!.push({ digest, caller });
    }
  }

  find(key: string): Caller | undefined {
    const digest = this.digestOf(key);
    return this.buckets[digest[0]!]!.find((known) => timingSafeEqual(known.digest, digest))?.caller;
  }

  private digestOf(key: string): Buffer {
    return hash('sha256', this.salt + key, 'buffer');
  }
}

/** The hash is slow, so that the store is no help in guessing a weak key. */
async function senderOf({ key, scope, bytesPerSecond }: KeyEntry): Promise<Sender> {
  const digest = (await promisify(scrypt)(key, 'hitstream job owner', 16)) as Buffer;
  return { key: digest.toString('hex'), scope, bytesPerSecond };
}
