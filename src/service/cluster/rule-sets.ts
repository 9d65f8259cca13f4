/**
 * Named rule sets in NATS. Each PUT writes objects of its own, and lists them in the set's key first: so objects that
 * no key lists can never come into use, and may be removed by any node at any time.
 */
import { hash, randomUUID } from 'node:crypto';
import type { StoredSource } from '../../rules/source.js';
import { isDiskError } from '../store/disk.js';
import type { KeyCheck, NamedSet, RuleSetInfo, RuleSetRecords } from '../store/store.js';
import { workName, type Heading } from './head.js';
import { hold, UPLOAD_PATIENCE, type Absences } from './holders.js';
import { Outage } from './nats/faults.js';
import { MissingObject, type Objects } from './nats/objects.js';
import type { Storage } from './nats/storage.js';
import { askEach } from './nats/stream.js';

interface Version {
  readonly id: string;
  /** Of its source. */
  readonly key: string;
}

interface SetVersions {
  readonly current?: Version | undefined;
  /** The ids of versions that are being written. */
  readonly arriving: readonly string[];
}

/** A hash, since a name may have dots or wildcards, which a NATS key cannot. */
const setKeyOf = (name: string): string => hash('sha256', name);
const objectOf = (setKey: string, id: string, kind: string): string => `rules.${setKey}.${id}.${kind}`;

export class SharedRuleSets implements RuleSetRecords {
  /** The version of each set that was last seen here. */
  private readonly seen = new Map<string, Version & NamedSet>();

  constructor(private readonly storage: Storage) {}

  async list(): Promise<NamedSet[]> {
    const setKeys = new Set([...this.seen.keys(), ...(await this.storage.rules.keys('*'))]);
    return (await askEach([...setKeys], (setKey) => this.read(setKey))).filter((set) => set !== undefined);
  }

  current(name: string): Promise<NamedSet | undefined> {
    return this.read(setKeyOf(name));
  }

  async put(info: RuleSetInfo, source: StoredSource, check?: KeyCheck): Promise<boolean> {
    const { link, rules, objects } = this.storage;
    const [setKey, id] = [setKeyOf(info.name), randomUUID()];
    const release = hold(link, id);
    try {
      await rules.change<SetVersions>(setKey, (was) => ({ ...was, arriving: [...(was?.arriving ?? []), id] }));
      await putSource(objects, objectOf(setKey, id, 'source'), source);
      await objects.putJson(objectOf(setKey, id, 'info'), info);
      let isNew = false;
      await rules.change<SetVersions>(setKey, (was) => {
        if (was?.current?.id === id) return undefined;
        isNew = !was?.current;
        // This node was out of reach for so long that another gave the version up.
        if (!was?.arriving.includes(id)) throw new Outage();
        // If it throws, the sweep removes this version.
        check?.(was.current?.key);
        return { current: { id, key: source.key }, arriving: was.arriving.filter((other) => other !== id) };
      });
      this.seen.set(setKey, { id, key: source.key, info });
      return isNew;
    } finally {
      release();
    }
  }

  async delete(name: string, check?: KeyCheck): Promise<void> {
    const { rules } = this.storage;
    const setKey = setKeyOf(name);
    for (;;) {
      const stored = await rules.get<SetVersions>(setKey);
      if (!stored?.value.current) return;
      check?.(stored.value.current.key);
      try {
        if (await rules.swap(setKey, { arriving: stored.value.arriving }, stored)) return;
      } catch (error) {
        // A full NATS takes no write, and so none of the versions that are arriving either.
        if (!isDiskError(error)) throw error;
        await rules.removeRevision(stored);
      }
    }
  }

  async source(key: string): Promise<StoredSource | undefined> {
    for (const [setKey, version] of this.seen) {
      // Another name may have had the same rules, and have lost them since.
      if (version.key !== key || (await this.read(setKey))?.key !== key) continue;
      return getSource(this.storage.objects, objectOf(setKey, this.seen.get(setKey)?.id ?? version.id, 'source'));
    }
    return undefined;
  }

  /** Keeps what a name stands for now until the job ends. */
  async pin(name: string, job: string): Promise<Heading['rules'] | undefined> {
    const setKey = setKeyOf(name);
    for (let pinned: string | undefined; ;) {
      const version = await this.versionIn(setKey);
      if (!version) return undefined;
      // It was still current after the pin was written, so a sweep that finds it replaced also finds the pin.
      if (version.id === pinned) return { key: version.key, object: objectOf(setKey, pinned, 'source') };
      await this.storage.jobs.swap(workName(job, `pin.${(pinned = version.id)}`), {});
    }
  }

  /** Removes the versions that neither a name nor a job uses, and the keys of deleted sets. */
  async sweep(absences: Absences): Promise<void> {
    const { rules, objects, jobs } = this.storage;
    // Listed before the keys are read, so that none is newer than its key.
    const written = (await objects.names('rules.*.*.*')).map((name) => name.split('.') as [string, string, string]);
    const used = new Set<string>();
    for (const setKey of new Set([...written.map(([, setKey]) => setKey), ...(await rules.keys('*'))])) {
      const stored = await rules.get<SetVersions>(setKey);
      if (!stored) continue;
      const { current, arriving } = stored.value;
      for (const id of [...arriving, current?.id ?? '']) used.add(id);
      if (!current && arriving.length === 0) await rules.removeRevision(stored);
      for (const id of arriving) {
        if (!(await absences.hasLasted(id, UPLOAD_PATIENCE))) continue;
        await rules.change<SetVersions>(
          setKey,
          (was) => was && { ...was, arriving: was.arriving.filter((other) => other !== id) },
        );
      }
    }
    for (const [, setKey, id] of written) {
      if (used.has(id) || (await jobs.keys(workName('*', `pin.${id}`))).length > 0) continue;
      await objects.remove(objectOf(setKey, id, '*'));
    }
  }

  private async versionIn(setKey: string): Promise<Version | undefined> {
    return (await this.storage.rules.get<SetVersions>(setKey))?.value.current;
  }

  private async read(setKey: string): Promise<NamedSet | undefined> {
    const version = await this.versionIn(setKey);
    if (!version) return void this.seen.delete(setKey);
    const known = this.seen.get(setKey);
    if (known?.id === version.id) return known;
    try {
      const info = await this.storage.objects.getJson<RuleSetInfo>(objectOf(setKey, version.id, 'info'));
      const set = { ...version, info };
      this.seen.set(setKey, set);
      return set;
    } catch (error) {
      if (error instanceof MissingObject && (await this.versionIn(setKey))?.id !== version.id) return this.read(setKey);
      throw error;
    }
  }
}

/** A line of JSON, and then the rules as they were sent. */
export function putSource(objects: Objects, name: string, { body, ...rest }: StoredSource): Promise<void> {
  return objects.put(name, Buffer.concat([Buffer.from(`${JSON.stringify(rest)}\n`), body]));
}

export async function getSource(objects: Objects, name: string): Promise<StoredSource> {
  const data = await objects.get(name);
  const end = data.indexOf('\n');
  return {
    ...(JSON.parse(data.toString('utf8', 0, end)) as StoredSource),
    body: new Uint8Array(data.subarray(end + 1)),
  };
}
