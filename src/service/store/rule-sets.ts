/** Named rule sets. The store has their sources; each is compiled when it is first used, and then kept. */
import { LRUCache } from 'lru-cache';
import { ServiceError } from '../../base/errors.js';
import { MiB } from '../../base/limits.js';
import type { Compiler } from '../../compiler/compiler.js';
import { BUILT_IN_SETS } from '../../rules/built-in/index.js';
import { checkNoneLost, type Compiled } from '../../rules/compile.js';
import type { RuleFormat } from '../../rules/formats.js';
import { stringCountOf } from '../../rules/packed-strings.js';
import type { NamedFile } from '../../rules/read-file.js';
import { memoryBytesOf } from '../../rules/rule-set.js';
import {
  EXTENDING,
  jsonSource,
  keyOfMembers,
  storedSource,
  unpackSource,
  type JsonSource,
  type Member,
  type RuleSource,
  type StoredSource,
} from '../../rules/source.js';
import { etagOf, type Precondition } from './precondition.js';
import { meaningsOf, scopeOf, shown, storedName, withoutScope, type View } from './scopes.js';
import { GITLEAKS_BASE, namesIn, ruleSetNotFound } from './set-names.js';
import type { KeyCheck, NamedSet, RuleSetInfo, RuleSetRecords } from './store.js';

/** For compiles that callers share, so that none of them may end it. */
const UNENDING = new AbortController().signal;

interface Entry {
  readonly key: string;
  /** Only a stored set has it. */
  readonly info?: RuleSetInfo;
  /** Only a read-only set has it. */
  readonly source?: StoredSource;
  /** The bases of a read-only set. */
  readonly extends?: readonly string[] | undefined;
  /** The format of a read-only set's files. */
  readonly format?: RuleFormat | undefined;
  compiled?: Promise<Compiled> | undefined;
  /** `compiled` has succeeded and is the whole set, so a scan needs no more than that. */
  isCompiled?: boolean;
}

/** A set, with the sets that it extends as they are now. */
interface Tree {
  /** As it was asked for. */
  readonly name: string;
  /** As it is stored. */
  readonly id: string;
  readonly entry: Entry;
  readonly bases: readonly Tree[];
}

/** Each counts as often as it is reached. */
const MAX_BASES = 64;

const basesOf = (entry: Entry): readonly string[] => entry.extends ?? entry.info?.extends ?? [];
/** A set's bases are those that its own scope sees, whoever uses it. */
const viewFrom = (id: string): View => ({ scope: scopeOf(id) });
const flatten = (trees: readonly Tree[]): Tree[] => trees.flatMap((tree) => [tree, ...flatten(tree.bases)]);

/** The key of a set's source, with its bases. */
function keyOf({ entry, bases }: Tree): string {
  return bases.length === 0 ? entry.key : keyOfMembers([...bases.map(keyed), { name: EXTENDING, key: entry.key }]);
}

const keyed = (tree: Tree): Pick<Member, 'name' | 'key'> => ({ name: tree.name, key: keyOf(tree) });

/** Its members make sure that they lose no rule, so it has no count of its own. */
function extendingSource(own: StoredSource, bases: readonly Member[]): StoredSource {
  return storedSource({ members: [...bases, { ...own, name: EXTENDING }] }, false, 0);
}

type TaggedInfo = RuleSetInfo & { readonly etag: string; readonly scope?: string; readonly readOnly?: true };

const asKeyCheck =
  (precondition: Precondition): KeyCheck =>
  (key) =>
    precondition(key && etagOf(key));

function describeSet(name: string, { set, rejected, warnings, own }: Compiled, format?: RuleFormat): RuleSetInfo {
  const info = {
    name,
    digest: set.digest,
    ruleCount: set.traits.length,
    rejected,
    warnings,
    ...(format && { format }),
  };
  return own?.extends ? { ...info, extends: own.extends } : info;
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

  async list(view: View = {}): Promise<TaggedInfo[]> {
    await this.refreshAll();
    const entries = [...this.sets].filter(([id]) => view.seesAll || this.idOf(withoutScope(id), view) === id);
    const sets = await Promise.all(
      entries.map(async ([name, { info, key }]) => {
        const stored = info && shown({ ...info, etag: etagOf(key) }, view);
        if (stored && !stored.extends) return stored;
        const current = this.get(name, view).then((set) => set.info);
        // A set that cannot be used now says why when it is read or scanned with.
        return stored ? current.catch(() => stored) : current;
      }),
    );
    return sets.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  get(name: string, view: View = {}): Promise<{ info: TaggedInfo; compiled: Compiled }> {
    return this.withTrees([name], view, async ([tree]) => {
      const compiled = await this.compiledOfTree(tree!);
      const { key, source, info, format = info?.format } = tree!.entry;
      const described = shown(describeSet(tree!.id, compiled, format), view);
      return { info: { ...described, etag: etagOf(key), ...(source && { readOnly: true }) }, compiled };
    });
  }

  /** One set, or several with commas. */
  require(list: string, view: View = {}): Promise<Compiled> {
    const entry = this.records.current ? undefined : this.sets.get(this.idOf(list, view) ?? '');
    if (entry?.isCompiled) return entry.compiled!;
    return this.withTrees(namesIn(list).sort(), view, (trees) => {
      if (trees.length > 1) return this.compileUnnamed(keyOfMembers(trees.map(keyed)), () => this.sourceOfAll(trees));
      return this.compiledOfTree(trees[0]!);
    });
  }

  /** The rules that come with a scan or a job. A job keeps the `source`. */
  async inline(
    rules: JsonSource,
    view: View,
    signal: AbortSignal,
  ): Promise<{ compiled: Compiled; source: () => Promise<StoredSource> }> {
    if (!rules.extends) {
      const compiled = await this.compiler.compileInline(rules, signal);
      return { compiled, source: async () => this.packUnnamed(rules, compiled) };
    }
    const own = storedSource(rules, false, 0);
    return this.withTrees([...new Set(rules.extends)], view, async (bases) => {
      const tree = { name: EXTENDING, id: EXTENDING, entry: { key: own.key, source: own }, bases };
      const source = (): Promise<StoredSource> => this.sourceOfTree(tree);
      return { compiled: await this.compileUnnamed(keyOf(tree), source, false), source };
    });
  }

  /** What a job keeps of the sets in a list. One stored set without bases is pinned by the store, under its name. */
  pin(list: string, view: View): Promise<StoredSource | string> {
    return this.withTrees(namesIn(list).sort(), view, async (trees) => {
      if (trees.length > 1) return this.sourceOfAll(trees);
      return trees[0]!.bases.length > 0 ? this.sourceOfTree(trees[0]!) : (trees[0]!.entry.source ?? trees[0]!.id);
    });
  }

  /** The rules that a job has pinned. */
  byKey(key: string, read = (): Promise<StoredSource> => this.sourceOf({ key })): Promise<Compiled> {
    const entry = [...this.sets.values()].find((named) => named.key === key);
    const own = (): Promise<Compiled> => this.compileUnnamed(key, read);
    // The name may have lost these rules by now.
    return entry ? this.compiledOf(entry).catch(own) : own();
  }

  /** Readies a job's own rules for the store, and spares `byKey` compiling them again. */
  private packUnnamed(source: RuleSource, compiled: Compiled): StoredSource {
    const stored = storedSource(source, false, compiled.set.traits.length);
    this.unnamed.set(stored.key, compiled);
    return stored;
  }

  /** Files as rules that no longer depend on any gitleaks base. */
  async resolve(files: readonly NamedFile[], view: View = {}, signal = UNENDING): Promise<JsonSource> {
    const base =
      files.some(({ format }) => format === 'gitleaks') && !this.gitleaksDefault && this.idOf(GITLEAKS_BASE, view)
        ? await this.withTrees([GITLEAKS_BASE], view, ([tree]) => this.sourceOf(tree!.entry))
        : this.gitleaksDefault;
    return this.compiler.read(files, base, signal);
  }

  /** Running scans and accepted jobs keep the set that they began with. */
  async put(
    asked: string,
    view: View,
    source: RuleSource,
    { skipInvalid = false, format }: { skipInvalid?: boolean; format?: RuleFormat },
    precondition: Precondition,
    signal: AbortSignal,
  ): Promise<{ info: TaggedInfo; isNew: boolean }> {
    const name = this.writableName(asked, view);
    const check = asKeyCheck(precondition);
    // Also here, which spares the compile.
    await this.refresh([name]);
    check(this.sets.get(name)?.key);
    const { compiled, stored } = await this.compileNew(name, source, skipInvalid, signal);
    const info = describeSet(name, compiled, format);
    const isNew = await this.records.put(info, stored, check);
    this.sets.set(name, { info, key: stored.key, compiled: compiled.own ? undefined : Promise.resolve(compiled) });
    return { info: shown({ ...info, etag: etagOf(stored.key) }, view), isNew };
  }

  async addReadOnly(name: string, rules: RuleSource, format?: RuleFormat): Promise<Compiled> {
    const [id, other] = [...this.sets].find(([id]) => withoutScope(id) === name) ?? [];
    if (other)
      throw new Error(`a ${other.info ? 'stored' : 'read-only'} set is already named "${id!}": rename the file`);
    const { compiled, stored: source } = await this.compileNew(name, rules, false, UNENDING);
    const own = compiled.own ? { extends: compiled.own.extends } : { compiled: Promise.resolve(compiled) };
    this.sets.set(name, { key: source.key, source, format, ...own });
    return compiled;
  }

  async delete(asked: string, view: View, precondition: Precondition): Promise<void> {
    const name = this.writableName(asked, view);
    await this.refreshAll();
    if (!this.sets.has(name)) {
      if (!this.idOf(asked, view)) throw ruleSetNotFound(asked);
      throw new ServiceError(
        'forbidden',
        `The set "${asked}" is shared by all scopes, and only an admin can delete it.`,
      );
    }
    const [user] =
      [...this.sets].find(([id, entry]) => basesOf(entry).some((base) => this.idOf(base, viewFrom(id)) === name)) ?? [];
    if (user)
      throw new ServiceError('ruleset_in_use', `The set "${user}" extends "${name}": change or delete it first.`);
    await this.records.delete(name, asKeyCheck(precondition));
    this.sets.delete(name);
  }

  /** Gives the name under which the caller's set is stored. */
  writableName(asked: string, view: View): string {
    const name = withoutScope(asked);
    if (!this.sets.get(name)?.source) return storedName(asked, view);
    const origin = Object.hasOwn(BUILT_IN_SETS, name) ? 'a built-in set' : 'a set from --rules-dir';
    throw new ServiceError('ruleset_reserved', `The name "${name}" is kept for ${origin}: choose another.`);
  }

  /** A read-only set's name means the same in every scope. */
  private meaningsOf(name: string, view: View): string[] {
    return this.sets.get(name)?.source ? [name] : meaningsOf(name, view);
  }

  private idOf(name: string, view: View): string | undefined {
    return this.meaningsOf(name, view).find((id) => this.sets.has(id));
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

  private async compileNew(
    name: string,
    source: RuleSource,
    skipInvalid: boolean,
    signal: AbortSignal,
  ): Promise<{ compiled: Compiled; stored: StoredSource }> {
    const names = 'json' in source ? [...new Set(source.extends)] : [];
    const bases = await this.withTrees(names, viewFrom(name), (trees) => this.membersOf(trees), [name]);
    const whole = names.length > 0 ? extendingSource(storedSource(source, skipInvalid, 0), bases) : undefined;
    const compiled = await (whole
      ? this.compiler.compile(unpackSource(whole).source, false, signal, this.cacheDir)
      : this.compiler.compile(source, skipInvalid, signal, this.cacheDir));
    if (whole) this.unnamed.set(whole.key, compiled);
    return {
      compiled,
      stored: storedSource(
        source,
        skipInvalid,
        compiled.own ? stringCountOf(compiled.own.rules) : compiled.set.traits.length,
      ),
    };
  }

  /** `above` has the sets that extend these. */
  private async treesOf(
    names: readonly string[],
    view: View,
    above: readonly string[],
    reached = { count: 0 },
  ): Promise<Tree[]> {
    if (this.records.current) await this.refresh(names.flatMap((name) => this.meaningsOf(name, view)));
    const trees: Tree[] = [];
    for (const name of names) {
      const id = this.meaningsOf(name, view).find((meant) => above.includes(meant) || this.sets.has(meant));
      if (id === undefined) throw ruleSetNotFound(name);
      if (above.includes(id))
        throw new ServiceError('invalid_rules', `A set cannot extend itself: ${[...above, id].join(' > ')}.`, []);
      if (above.length > 0 && ++reached.count > MAX_BASES)
        throw new ServiceError('invalid_rules', `A set may have at most ${MAX_BASES} bases, with theirs.`, []);
      const entry = this.sets.get(id)!;
      const bases = [...new Set(basesOf(entry))];
      const below = bases.length > 0 ? await this.treesOf(bases, viewFrom(id), [...above, id], reached) : [];
      trees.push({ name, id, entry, bases: below });
    }
    return trees;
  }

  private async withTrees<T>(
    names: readonly string[],
    view: View,
    use: (trees: Tree[]) => Promise<T>,
    above: readonly string[] = [],
  ): Promise<T> {
    const trees = await this.treesOf(names, view, above);
    try {
      return await use(trees);
    } catch (error) {
      // If a set was replaced or deleted meanwhile, its source has gone.
      const all = flatten(trees);
      await this.refresh(all.map(({ id }) => id));
      if (all.every(({ id, entry }) => this.sets.get(id) === entry)) throw error;
      return this.withTrees(names, view, use, above);
    }
  }

  private async sourceOf({ key, source }: Entry): Promise<StoredSource> {
    const stored = source ?? (await this.records.source(key));
    if (!stored) throw new Error(`The store has no rules with the key ${key}`);
    return stored;
  }

  private async sourceOfTree({ entry, bases }: Tree): Promise<StoredSource> {
    const own = await this.sourceOf(entry);
    return bases.length === 0 ? own : extendingSource(own, await this.membersOf(bases));
  }

  private membersOf(trees: readonly Tree[]): Promise<Member[]> {
    return Promise.all(trees.map(async (tree) => ({ ...(await this.sourceOfTree(tree)), name: tree.name })));
  }

  private async sourceOfAll(trees: readonly Tree[]): Promise<StoredSource> {
    const members = await this.membersOf(trees);
    const ruleCount = members.reduce((count, member) => count + member.ruleCount, 0);
    return storedSource({ members }, false, ruleCount);
  }

  private compiledOfTree(tree: Tree): Promise<Compiled> {
    if (tree.bases.length === 0) return this.compiledOf(tree.entry);
    return this.compileUnnamed(keyOf(tree), () => this.sourceOfTree(tree));
  }

  private async compiledOf(entry: Entry): Promise<Compiled> {
    const compiled = await (entry.compiled ??= this.compile(this.sourceOf(entry)).catch((error: unknown) => {
      entry.compiled = undefined;
      throw error;
    }));
    entry.isCompiled = basesOf(entry).length === 0;
    return compiled;
  }

  private async compileUnnamed(key: string, read: () => Promise<StoredSource>, mayKeep = true): Promise<Compiled> {
    const known = this.unnamed.get(key);
    if (known) return known;
    const shared = this.underWay.get(key);
    // It may fail only because it reads the copy of a job that has ended.
    if (shared) return shared.catch(() => this.compileUnnamed(key, read, mayKeep));
    const compiling = this.compile(read(), mayKeep).finally(() => this.underWay.delete(key));
    this.underWay.set(key, compiling);
    const compiled = await compiling;
    this.unnamed.set(key, compiled);
    return compiled;
  }

  /** Without `mayKeep`, nothing is written to the cache on disk. */
  private async compile(reading: Promise<StoredSource>, mayKeep = true): Promise<Compiled> {
    const stored = await reading;
    const { source, skipInvalid } = unpackSource(stored);
    const compiled = await this.compiler.compile(source, skipInvalid, UNENDING, mayKeep ? this.cacheDir : undefined);
    checkNoneLost(stored, compiled.set.traits.length, compiled.rejected);
    return compiled;
  }
}
