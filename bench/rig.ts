/** What the rows share: the corpus, the service under test, the CPU backend that checks it, and timing a scan. */
import type { IncomingMessage } from 'node:http';
import { availableParallelism } from 'node:os';
import { text } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import { MiB } from '../src/base/limits.js';
import type { ScanRoofline } from '../src/policy/roofline.js';
import { DEFAULT_DECODINGS } from '../src/protocol/decodings.js';
import type { Summary } from '../src/protocol/summary.js';
import { Corpus, type Files } from './corpus.js';
import { Digest } from './digest.js';
import { timeHyperscan } from './peers.js';
import { medianBy } from './ranks.js';
import { rateOf, Report, type Result } from './report.js';
import { isFileSet, readRuleFile, readRules, RULE_FILES, type FileSet, type PatternSet } from './rule-sets.js';
import { readEvents, Server } from './server.js';

export interface Settings {
  corpus: string[];
  tree: string;
  size: number;
  denseSize: number;
  data: string;
  backend: string;
  runs: number;
  warmUp: number;
  sets: string[];
  serverFlags: string[];
  cpuFlags: string[];
  peerCap: number;
  rowCap: number;
  json?: string;
  earlierSets?: string;
}

export interface Work {
  readonly set: PatternSet | FileSet | 'built-in secrets' | 'built-in pii';
  readonly allowsSkips?: boolean;
  readonly isCountOnly?: boolean;
  readonly bytes: number;
  /** Equal for works that must have equal hits. */
  readonly key: string;
  readonly ask: (server: Server) => Promise<IncomingMessage>;
}

export interface Found {
  readonly digest: Digest;
  readonly summary: Summary;
}

interface Run {
  readonly ms: number;
  readonly summary: Summary;
}

export interface Timed extends Required<Pick<Result, 'measured' | 'summary'>> {
  readonly runs: readonly Run[];
}

type Side = readonly [work: Work, hits: number];

export function timedOf(bytes: number, runs: readonly Run[]): Timed {
  const times = runs.map(({ ms }) => ms);
  return { measured: rateOf(bytes, times), summary: medianBy(runs, ({ ms }) => ms).summary, runs };
}

export type Peer = NonNullable<Result['peer']>;

export const inputsOf = ({ paths }: Files): object[] => paths.map((path) => ({ path }));

export function requestOf(set: Work['set'], files: Files): { ruleset: string; inputs: object[] } {
  return { ruleset: nameOf(set), inputs: inputsOf(files) };
}

export const COUNT_ONLY = { options: { countOnly: true } };
export const WITHOUT_LAYERS = { options: { decode: DEFAULT_DECODINGS } };

/** `fields` are added to the request, or replace its own. */
export function scanOf(set: Work['set'], files: Files, fields: object = {}): Work {
  const body = { ...requestOf(set, files), ...fields };
  return {
    set,
    isCountOnly: fields === COUNT_ONLY,
    bytes: files.bytes,
    key: JSON.stringify(body),
    ask: (server) => server.request('POST', '/v1/scan', body),
  };
}

/** Apart from the built-in names. */
export const nameOf = (set: Work['set']): string => (isBuiltIn(set) ? set.slice('built-in '.length) : `bench-${set}`);

const isBuiltIn = (set: Work['set']): set is 'built-in secrets' | 'built-in pii' => set.startsWith('built-in ');

export class Rig {
  readonly cores = availableParallelism();
  readonly report: Report;
  readonly corpus: Corpus;
  private readonly shared = new Map<'tested' | 'cpu', Promise<Server>>();
  private readonly started: Promise<Server>[] = [];
  private readonly loaded = new WeakMap<Server, Set<string>>();
  private readonly kept = new Map<string, unknown>();

  constructor(
    readonly settings: Settings,
    readonly folder: string,
    /** For large inputs that one row makes and removes. */
    readonly scratch: string,
  ) {
    this.corpus = new Corpus(settings.corpus, settings.size, folder);
    this.report = new Report(settings, () => this.close('SIGKILL'));
  }

  /** Makes something once for all rows. A failure is not kept. */
  async once<T>(key: string, make: () => Promise<T>): Promise<T> {
    if (!this.kept.has(key)) this.kept.set(key, await make());
    return this.kept.get(key) as T;
  }

  /** As many as were asked for, or fewer in a slow row. */
  async repeat<T>(run: (index: number) => Promise<T>, count = this.settings.runs): Promise<T[]> {
    const results = [await run(0)];
    while (results.length < count && !this.report.isLate) results.push(await run(results.length));
    return results;
  }

  /** Those of `sets` that were asked for. */
  chosen<T extends string>(sets: readonly T[]): T[] {
    return sets.filter((set) => this.settings.sets.includes(set));
  }

  /** The one that the rows share, with default settings. */
  async server(role: 'tested' | 'cpu'): Promise<Server> {
    this.report.signal.throwIfAborted();
    const earlier = await this.shared.get(role)?.catch(() => undefined);
    if (earlier?.isRunning) return earlier;
    const starting = this.start(role);
    this.shared.set(role, starting);
    const server = await starting;
    const { bandwidthGbS, computeGflops, uploadGbS } = await this.rooflineOf(server);
    const ceilings = [bandwidthGbS, computeGflops, uploadGbS].map((value) => value.toFixed(1)).join(', ');
    this.report.saved.services[role] = `${server.description}; roofline (memory GB/s, Gop/s, upload GB/s) ${ceilings}`;
    console.log(`${role}: ${this.report.saved.services[role]}`);
    return server;
  }

  /** A server that the caller stops. */
  start(role: 'tested' | 'cpu', flags: string[] = []): Promise<Server> {
    this.report.signal.throwIfAborted();
    const { backend, serverFlags, cpuFlags, tree } = this.settings;
    const own = [...[this.folder, this.scratch, tree].flatMap((root) => ['--root', root]), ...flags];
    const starting =
      role === 'cpu' ? Server.start('cpu', [...own, ...cpuFlags]) : Server.start(backend, [...own, ...serverFlags]);
    this.started.push(starting);
    return starting;
  }

  /** Makes a dataset, unless this server has it. Returns a request's `inputs` for it. */
  async dataset(server: Server, name: string, inputs: object[]): Promise<{ inputs: object[] }> {
    await this.once(`${server.url} ${name}`, async () =>
      text(await server.request('PUT', `/v1/datasets/${name}`, { inputs })),
    );
    return { inputs: [{ dataset: name }] };
  }

  /** Hyperscan's rate on all cores, and how many bytes it read. */
  hyperscan(
    set: PatternSet | 'built-in pii',
    { paths }: Files,
    from: 'files' | 'memory',
  ): Promise<Peer & { bytes: number }> {
    return this.once(JSON.stringify(['Hyperscan', set, paths, from]), async () => {
      const [rules, threads] = [readRules(this.settings.data, set), this.cores];
      const options = { threads, runs: this.settings.runs, from, scratch: this.folder, signal: this.report.signal };
      const { rules: accepted, way, bytes, ms } = await timeHyperscan(rules, paths, options);
      const lacking = accepted < rules.length ? `, ${accepted} of ${rules.length} rules` : '';
      return { name: `Hyperscan ×${threads}, ${way}${lacking}`, bytes, ...rateOf(bytes, ms) };
    });
  }

  async load(server: Server, set: Work['set']): Promise<void> {
    const { data } = this.settings;
    const sets = this.loaded.get(server) ?? new Set();
    if (sets.has(set) || isBuiltIn(set)) return;
    if (isFileSet(set))
      await server.putRuleFile(nameOf(set), RULE_FILES[set].format, readRuleFile(data, RULE_FILES[set].file));
    else await server.putRules(nameOf(set), readRules(data, set));
    this.loaded.set(server, sets.add(set));
  }

  /** The CPU backend's hits. */
  reference(work: Work): Promise<Found> {
    return this.once(work.key, async () => this.find(await this.server('cpu'), work));
  }

  /** Throws unless the server's hits and counts are those of the CPU backend on `same`. This scan also warms it up. */
  async check(server: Server, work: Work, same = work): Promise<number> {
    const [found, expected] = [await this.find(server, work), await this.reference(same)];
    if (!work.isCountOnly) found.digest.mustEqual(expected.digest);
    if (!isDeepStrictEqual(found.summary.hitsByRule, expected.summary.hitsByRule))
      throw new Error("the counts for each rule are not the CPU backend's");
    return expected.summary.hits;
  }

  async checked(server: Server, work: Work): Promise<Side> {
    return [work, await this.check(server, work)];
  }

  /** From the request to the summary, with every hit received. */
  async time(server: Server, work: Work, same = work): Promise<Timed> {
    return this.timeChecked(server, work, await this.check(server, work, same));
  }

  /** The same, for work whose `hits` have been checked. */
  async timeChecked(server: Server, work: Work, hits: number): Promise<Timed> {
    const [runs] = await this.timeInTurns(server, [work, hits]);
    return timedOf(work.bytes, runs);
  }

  /** The works take turns, so that they meet the same machine and equally warm code. Each comes with its count of hits. */
  async timeInTurns<Sides extends Side[]>(server: Server, ...sides: Sides): Promise<{ [I in keyof Sides]: Run[] }> {
    const round = async (): Promise<Run[]> => {
      const runs = [];
      for (const side of sides) runs.push(await this.timeOnce(server, ...side));
      return runs;
    };
    for (let warmMs = 0; warmMs < sides.length * this.settings.warmUp && !this.report.isLate;)
      for (const { ms } of await round()) warmMs += ms;
    const rounds = await this.repeat(round);
    return sides.map((_, i) => rounds.map((runs) => runs[i]!)) as { [I in keyof Sides]: Run[] };
  }

  async timeOnce(server: Server, work: Work, hits: number): Promise<Run> {
    const startedAt = performance.now();
    const summary = await readEvents(await work.ask(server), { allowsSkips: work.allowsSkips });
    if (summary.hits !== hits) throw new Error(`a run had ${summary.hits} hits, and the CPU backend ${hits}`);
    return { summary, ms: performance.now() - startedAt };
  }

  async find(server: Server, work: Work): Promise<Found> {
    await this.load(server, work.set);
    const digest = new Digest();
    const onLines = (lines: Buffer): void => digest.addLines(lines);
    const summary = await readEvents(await work.ask(server), { onLines, allowsSkips: work.allowsSkips });
    // Unpacking may count some bytes twice. Too few would flatter the rate.
    if (summary.bytes < work.bytes) throw new Error(`only ${summary.bytes} of ${work.bytes} bytes were scanned`);
    if (digest.count !== (work.isCountOnly ? 0 : summary.hits))
      throw new Error(`${digest.count} of ${summary.hits} hits were delivered`);
    return { digest, summary };
  }

  /** Resident bytes need no upload. */
  async ceilingOf(server: Server, isResident = false): Promise<NonNullable<Result['ceiling']>> {
    const { bwCeiling, computeCeiling, uploadCeiling } = await this.rooflineOf(server);
    const ceilings = { bandwidth: bwCeiling, compute: computeCeiling, upload: isResident ? Infinity : uploadCeiling };
    const [name, mibPerSecond] = Object.entries(ceilings).sort((a, b) => a[1] - b[1])[0]!;
    return { name, gbPerSecond: (mibPerSecond * MiB) / 1e9 };
  }

  async close(signal?: NodeJS.Signals): Promise<void> {
    await Promise.allSettled(this.started.splice(0).map(async (server) => (await server).stop(signal)));
  }

  private async rooflineOf(server: Server): Promise<ScanRoofline> {
    return (await server.get<{ devices: { roofline: ScanRoofline }[] }>('/v1/devices')).devices[0]!.roofline;
  }
}
