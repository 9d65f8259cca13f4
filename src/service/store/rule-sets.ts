/** Named rule sets. The store has their sources; each is compiled when it is first used, and then kept. */
import { LRUCache } from 'lru-cache';
import { ServiceError } from '../../base/errors.js';
import { MiB } from '../../base/limits.js';
import type { Compiler } from '../../compiler/compiler.js';
import { BUILT_IN_SETS } from '../../rules/built-in/index.js';
import { checkNoneLost, type Compiled } from '../../rules/compile.js';
import type { RuleFormat } from '../../rules/read-file.js';
import { memoryBytesOf } from '../../rules/rule-set.js';
import {
  jsonSource,
  keyOfMembers,
  storedSource,
  unpackSource,
  type JsonSource,
  type RuleSource,
  type StoredSource,
} from '../../rules/source.js';
import { GITLEAKS_BASE, namesIn, ruleSetNotFound } from './set-names.js';
import type { NamedSet, RuleSetInfo, RuleSetRecords } from './store.js';

/** For compiles that callers share, so that none of them may end it. */
const UNENDING = new AbortController().signal;

interface Entry {
  readonly key: string;
  /** Only a stored set has it. */
  readonly info?: RuleSetInfo;
  /** Only a read-only set has it. */
  readonly source?: StoredSource;
  compiled?: Promise<Compiled> | undefined;
}

export function describeSet(name: string, { set, rejected, warnings }: Compiled): RuleSetInfo {
  return { name, digest: set.digest, ruleCount: set.traits.length, rejected, warnings };
}

export class RuleSetStore {
  /** What `extend.useDefault` means, in place of the set named `gitleaks`. */
  gitleaksDefault: StoredSource | undefined;
  private readonly sets = new Map<string, Entry>();
  /** What no name stands for, by key: several sets together, and the rules of jobs. */
  private readonly unnamed = new LRUCache<string, Compiled>({
    max: 64,
    maxSize: 1024 * MiB,
    sizeCalculation: ({ set }) => memoryBytesOf(set),
  });
  private readonly underWay = new Map<string, Promise<Compiled>>();

  private constructor(
    private readonly records: RuleSetRecords,
    private readonly compiler: Compiler,
    private readonly cacheDir: string | undefined,
  ) {}

  static async open(records: RuleSetRecords, compiler: Compiler, cacheDir?: string): Promise<RuleSetStore> {
    const store = new RuleSetStore(records, compiler, cacheDir);
    for (const entry of await records.list()) store.sets.set(entry.info.name, entry);
    for (const [name, definition] of Object.entries(BUILT_IN_SETS)) {
      const source = storedSource(jsonSource(definition), false, definition.rules.length);
      store.sets.set(name, { key: source.key, source });
    }
    return store;
  }

  /** Takes in what other services have made of the sets, and lets go of those that they deleted. */
  async refreshAll(): Promise<void> {
    if (!this.records.current) return;
    const stored = new Map((await this.records.list()).map((set) => [set.info.name, set]));
    for (const [name, set] of stored) this.adopt(name, set);
    await this.refresh([...this.sets.keys()].filter((name) => !stored.has(name)));
  }

  async list(): Promise<RuleSetInfo[]> {
    await this.refreshAll();
    const entries = [...this.sets].sort(([a], [b]) => (a < b ? -1 : 1));
    return Promise.all(
      entries.map(async ([name, entry]) => entry.info ?? describeSet(name, await this.compiledOf(entry))),
    );
  }

  /** One set, or several with commas. */
  require(list: string): Promise<Compiled> {
    return this.withEntries(list, (entries) => {
      if (entries.length === 1) return this.compiledOf(entries[0]![1]);
      const named = entries.map(([name, { key }]) => ({ name, key }));
      return this.compileUnnamed(keyOfMembers(named), () => this.sourceOfAll(entries));
    });
  }

  /** What a job keeps of the sets in a list. Nothing for one stored set, which the store pins by its name. */
  pin(list: string): Promise<StoredSource | undefined> {
    return this.withEntries(list, async (entries) =>
      entries.length === 1 ? entries[0]![1].source : this.sourceOfAll(entries),
    );
  }

  /** The rules that a job has pinned. */
  byKey(key: string, read = (): Promise<StoredSource> => this.sourceOf({ key })): Promise<Compiled> {
    const entry = [...this.sets.values()].find((named) => named.key === key);
    const own = (): Promise<Compiled> => this.compileUnnamed(key, read);
    // The name may have lost these rules by now.
    return entry ? this.compiledOf(entry).catch(own) : own();
  }

  /** Readies a job's own rules for the store, and spares `byKey` compiling them again. */
  packUnnamed(source: RuleSource, compiled: Compiled): StoredSource {
    const stored = storedSource(source, false, compiled.set.traits.length);
    this.unnamed.set(stored.key, compiled);
    return stored;
  }

  /** A file as rules that no longer depend on any base. */
  async resolve(file: Uint8Array, format: RuleFormat, signal = UNENDING): Promise<JsonSource> {
    const base =
      format === 'gitleaks' && !this.gitleaksDefault && this.sets.has(GITLEAKS_BASE)
        ? await this.withEntries(GITLEAKS_BASE, ([named]) => this.sourceOf(named![1]))
        : this.gitleaksDefault;
    return this.compiler.read(file, format, base, signal);
  }

  /** Running scans and accepted jobs keep the set that they began with. */
  async put(
    name: string,
    source: RuleSource,
    skipInvalid: boolean,
    signal: AbortSignal,
  ): Promise<{ info: RuleSetInfo; isNew: boolean }> {
    this.checkWritable(name);
    const compiled = await this.compiler.compile(source, skipInvalid, signal, this.cacheDir);
    const info = describeSet(name, compiled);
    const stored = storedSource(source, skipInvalid, info.ruleCount);
    const isNew = await this.records.put(info, stored);
    this.sets.set(name, { info, key: stored.key, compiled: Promise.resolve(compiled) });
    return { info, isNew };
  }

  async addReadOnly(name: string, rules: RuleSource): Promise<Compiled> {
    const other = this.sets.get(name);
    if (other)
      throw new Error(`a ${other.info ? 'stored' : 'read-only'} set is already named "${name}": rename the file`);
    const compiled = await this.compiler.compile(rules, false, UNENDING, this.cacheDir);
    const source = storedSource(rules, false, compiled.set.traits.length);
    this.sets.set(name, { key: source.key, source, compiled: Promise.resolve(compiled) });
    return compiled;
  }

  async delete(name: string): Promise<void> {
    this.checkWritable(name);
    await this.refresh([name]);
    if (!this.sets.has(name)) throw ruleSetNotFound(name);
    await this.records.delete(name);
    this.sets.delete(name);
  }

  checkWritable(name: string): void {
    if (!this.sets.get(name)?.source) return;
    const origin = Object.hasOwn(BUILT_IN_SETS, name) ? 'a built-in set' : 'a set from --rules-dir';
    throw new ServiceError('ruleset_reserved', `The name "${name}" is kept for ${origin}: choose another.`);
  }

  /** Asks what other services have made of these names. */
  private async refresh(names: readonly string[]): Promise<void> {
    const { records } = this;
    for (const name of names) {
      if (records.current && !this.sets.get(name)?.source) this.adopt(name, await records.current(name));
    }
  }

  private adopt(name: string, stored: NamedSet | undefined): void {
    const entry = this.sets.get(name);
    if (entry?.source || entry?.key === stored?.key) return;
    if (stored) this.sets.set(name, { ...stored });
    else this.sets.delete(name);
  }

  /** In the order of their names. */
  private async withEntries<T>(list: string, use: (entries: [string, Entry][]) => Promise<T>): Promise<T> {
    const names = namesIn(list).sort();
    if (this.records.current) await this.refresh(names);
    const entries = names.map((name): [string, Entry] => {
      const entry = this.sets.get(name);
      if (!entry) throw ruleSetNotFound(name);
      return [name, entry];
    });
    try {
      return await use(entries);
    } catch (error) {
      // If a set was replaced or deleted meanwhile, its source has gone.
      await this.refresh(names);
      if (entries.every(([name, entry]) => this.sets.get(name) === entry)) throw error;
      return this.withEntries(list, use);
    }
  }

  private async sourceOf({ key, source }: Entry): Promise<StoredSource> {
    const stored = source ?? (await this.records.source(key));
    if (!stored) throw new Error(`The store has no rules with the key ${key}`);
    return stored;
  }

  private async sourceOfAll(entries: [string, Entry][]): Promise<StoredSource> {
    const members = await Promise.all(
      entries.map(async ([name, entry]) => ({ ...(await this.sourceOf(entry)), name })),
    );
    const ruleCount = members.reduce((count, member) => count + member.ruleCount, 0);
    return storedSource({ members }, false, ruleCount);
  }

  private compiledOf(entry: Entry): Promise<Compiled> {
    return (entry.compiled ??= this.compile(this.sourceOf(entry)).catch((error: unknown) => {
      entry.compiled = undefined;
      throw error;
    }));
  }

  private async compileUnnamed(key: string, read: () => Promise<StoredSource>): Promise<Compiled> {
    const known = this.unnamed.get(key);
    if (known) return known;
    const shared = this.underWay.get(key);
    // It may fail only because it reads the copy of a job that has ended.
    if (shared) return shared.catch(() => this.compileUnnamed(key, read));
    const compiling = this.compile(read()).finally(() => this.underWay.delete(key));
    this.underWay.set(key, compiling);
    const compiled = await compiling;
    this.unnamed.set(key, compiled);
    return compiled;
  }

  private async compile(reading: Promise<StoredSource>): Promise<Compiled> {
    const stored = await reading;
    const { source, skipInvalid } = unpackSource(stored);
    const compiled = await this.compiler.compile(source, skipInvalid, UNENDING, this.cacheDir);
    checkNoneLost(stored, compiled.set.traits.length, compiled.rejected);
    return compiled;
  }
}
