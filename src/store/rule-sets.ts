/** Named rule sets. The store has their sources; each is compiled when it is first used, and then kept. */
import { LRUCache } from 'lru-cache';
import { ServiceError } from '../errors.js';
import { MiB } from '../limits.js';
import type { Compiled, RuleSource } from '../rules/compile.js';
import type { Compiler } from '../rules/compiler.js';
import { memoryBytesOf } from '../rules/rule-set.js';
import { packSource, unpackSource, type StoredSource } from '../rules/source.js';
import type { RuleSetInfo, RuleSetRecords } from './store.js';

/** The API keeps these names for built-in sets. */
const RESERVED_NAMES = ['pii', 'secrets'];

interface Entry {
  readonly info: RuleSetInfo;
  readonly key: string;
  compiled?: Promise<Compiled> | undefined;
}

export function describeSet(name: string, { set, rejected, warnings }: Compiled): RuleSetInfo {
  return { name, digest: set.digest, ruleCount: set.traits.length, rejected, warnings };
}

export function ruleSetNotFound(name: string): ServiceError {
  return new ServiceError(
    'ruleset_not_found',
    `There is no rule set named ${JSON.stringify(name)}: create it with PUT /v1/rulesets/{name}.`,
  );
}

export class RuleSetStore {
  private readonly sets = new Map<string, Entry>();
  /** The rules of jobs that no name stands for, by key. */
  private readonly unnamed = new LRUCache<string, Compiled>({
    max: 64,
    maxSize: 256 * MiB,
    sizeCalculation: ({ set }) => memoryBytesOf(set),
  });

  private constructor(
    private readonly records: RuleSetRecords,
    private readonly compiler: Compiler,
  ) {}

  static async open(records: RuleSetRecords, compiler: Compiler): Promise<RuleSetStore> {
    const store = new RuleSetStore(records, compiler);
    for (const entry of await records.list()) store.sets.set(entry.info.name, entry);
    return store;
  }

  async list(): Promise<RuleSetInfo[]> {
    return [...this.sets.values()].map(({ info }) => info).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async require(name: string): Promise<Compiled> {
    const entry = this.sets.get(name);
    if (!entry) throw ruleSetNotFound(name);
    try {
      return await this.compiledOf(entry);
    } catch (error) {
      // If the set was replaced or deleted meanwhile, its source has gone.
      if (this.sets.get(name) === entry) throw error;
      return this.require(name);
    }
  }

  /** The rules that a job has pinned. */
  async byKey(key: string): Promise<Compiled> {
    const entry = [...this.sets.values()].find((named) => named.key === key);
    if (entry) return this.compiledOf(entry);
    const compiled = this.unnamed.get(key) ?? (await this.compile(key));
    this.unnamed.set(key, compiled);
    return compiled;
  }

  /** Readies a job's own rules for the store, and spares `byKey` compiling them again. */
  packUnnamed(source: RuleSource, compiled: Compiled): StoredSource {
    const stored = { ...packSource(source, false), ruleCount: compiled.set.traits.length };
    this.unnamed.set(stored.key, compiled);
    return stored;
  }

  checkWritable(name: string): void {
    if (RESERVED_NAMES.includes(name)) {
      throw new ServiceError('ruleset_reserved', `The name "${name}" is kept for a built-in set: choose another.`);
    }
  }

  /** Running scans and accepted jobs keep the set that they began with. */
  async put(
    name: string,
    source: RuleSource,
    skipInvalid: boolean,
    signal: AbortSignal,
  ): Promise<{ info: RuleSetInfo; isNew: boolean }> {
    this.checkWritable(name);
    const compiled = await this.compiler.compile(source, skipInvalid, signal);
    const info = describeSet(name, compiled);
    const stored = { ...packSource(source, skipInvalid), ruleCount: info.ruleCount };
    await this.records.put(info, stored);
    const isNew = !this.sets.has(name);
    this.sets.set(name, { info, key: stored.key, compiled: Promise.resolve(compiled) });
    return { info, isNew };
  }

  async delete(name: string): Promise<void> {
    this.checkWritable(name);
    if (!this.sets.has(name)) throw ruleSetNotFound(name);
    await this.records.delete(name);
    this.sets.delete(name);
  }

  private compiledOf(entry: Entry): Promise<Compiled> {
    return (entry.compiled ??= this.compile(entry.key).catch((error: unknown) => {
      entry.compiled = undefined;
      throw error;
    }));
  }

  private async compile(key: string): Promise<Compiled> {
    const stored = await this.records.source(key);
    if (!stored) throw new Error(`The store has no rules with the key ${key}`);
    const { source, skipInvalid } = unpackSource(stored);
    // Callers share this compile, so none of them may end it.
    const compiled = await this.compiler.compile(source, skipInvalid, new AbortController().signal);
    // With `skipInvalid`, a lowered limit would drop rules in silence, and scans would look clean.
    if (compiled.set.traits.length < stored.ruleCount) {
      const advice =
        'Some stored rules are no longer valid: raise the limit that `errors` names, or PUT the set again.';
      throw new ServiceError('invalid_rules', advice, compiled.rejected);
    }
    return compiled;
  }
}
