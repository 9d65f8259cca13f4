/** What the rows share: the corpus, the service under test, the CPU backend that checks it, and timing a scan. */
import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { availableParallelism } from 'node:os';
import { MiB } from '../src/base/limits.js';
import type { ScanRoofline } from '../src/policy/roofline.js';
import type { Hit } from '../src/protocol/hit.js';
import type { Summary } from '../src/protocol/summary.js';
import { Corpus, type Files } from './corpus.js';
import { medianBy } from './ranks.js';
import { rateOf, Report, type Result } from './report.js';
import { isFileSet, readRuleFile, readRules, RULE_FILES, type FileSet, type PatternSet } from './rule-sets.js';
import { readEvents, Server } from './server.js';

export interface Settings {
  corpus: string[];
  size: number;
  denseSize: number;
  data: string;
  backend: string;
  runs: number;
  sets: string[];
  serverFlags: string[];
  cpuFlags: string[];
  peerCap: number;
}

export interface Work {
  readonly set: PatternSet | FileSet | 'built-in secrets' | 'built-in pii';
  readonly allowsSkips?: boolean;
  readonly bytes: number;
  /** Equal for works that must have equal hits. */
  readonly key: string;
  readonly ask: (server: Server) => Promise<IncomingMessage>;
}

interface Found {
  /** Of every field of every hit, in any order. */
  readonly digest: bigint;
  readonly count: number;
  /** The first few of each rule. */
  readonly examples: readonly Hit[];
}

const EXAMPLES_PER_RULE = 40;
const MAX_EXAMPLES = 10_000;

export function requestOf(set: Work['set'], { paths }: Files): { ruleset: string; inputs: object[] } {
  return { ruleset: nameOf(set), inputs: paths.map((path) => ({ path })) };
}

export function scanOf(set: Work['set'], files: Files): Work {
  const body = requestOf(set, files);
  return {
    set,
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
  readonly report = new Report();
  readonly corpus: Corpus;
  private readonly shared = new Map<'tested' | 'cpu', Promise<Server>>();
  private readonly loaded = new WeakMap<Server, Set<string>>();
  private readonly references = new Map<string, Found>();

  constructor(
    readonly settings: Settings,
    readonly folder: string,
  ) {
    this.corpus = new Corpus(settings.corpus, settings.size, folder);
  }

  /** Those of `sets` that were asked for. */
  chosen<T extends string>(sets: readonly T[]): T[] {
    return sets.filter((set) => this.settings.sets.includes(set));
  }

  server(role: 'tested' | 'cpu'): Promise<Server> {
    if (!this.shared.has(role)) {
      const started = this.start(role).then(async (server) => {
        const { bandwidthGbS, computeGflops, uploadGbS } = await this.rooflineOf(server);
        const ceilings = [bandwidthGbS, computeGflops, uploadGbS].map((value) => value.toFixed(1));
        console.log(
          `${role}: ${server.description}; roofline (memory GB/s, Gop/s, upload GB/s) ${ceilings.join(', ')}`,
        );
        return server;
      });
      this.shared.set(role, started);
    }
    return this.shared.get(role)!;
  }

  /** A server that the caller stops. */
  start(role: 'tested' | 'cpu', flags: string[] = []): Promise<Server> {
    const { backend, serverFlags, cpuFlags } = this.settings;
    const own = [...[this.folder, this.settings.corpus[0]!].flatMap((root) => ['--root', root]), ...flags];
    return role === 'cpu'
      ? Server.start('cpu', [...own, ...cpuFlags])
      : Server.start(backend, [...own, ...serverFlags]);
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
  async reference(work: Work): Promise<Found> {
    if (!this.references.has(work.key)) this.references.set(work.key, await this.find(await this.server('cpu'), work));
    return this.references.get(work.key)!;
  }

  /** Throws unless the server's hits are those of the CPU backend on `same`. This scan also warms it up. */
  async check(server: Server, work: Work, same = work): Promise<number> {
    const [found, expected] = [await this.find(server, work), await this.reference(same)];
    if (found.digest !== expected.digest) {
      throw new Error(`the hits (${found.count}) are not the CPU backend's (${expected.count})`);
    }
    return expected.count;
  }

  /** From the request to the summary, with every hit received. */
  async time(server: Server, work: Work, same = work): Promise<Required<Pick<Result, 'measured' | 'summary'>>> {
    const count = await this.check(server, work, same);
    const runs: { ms: number; summary: Summary }[] = [];
    while (runs.length < this.settings.runs) {
      const startedAt = performance.now();
      const summary = await readEvents(await work.ask(server), { allowsSkips: work.allowsSkips });
      runs.push({ summary, ms: performance.now() - startedAt });
      if (summary.hits !== count) throw new Error(`a run had ${summary.hits} hits, and the CPU backend ${count}`);
    }
    const times = runs.map(({ ms }) => ms);
    return { measured: rateOf(work.bytes, times), summary: medianBy(runs, ({ ms }) => ms).summary };
  }

  /** Resident bytes need no upload. */
  async ceilingOf(server: Server, isResident = false): Promise<NonNullable<Result['ceiling']>> {
    const { bwCeiling, computeCeiling, uploadCeiling } = await this.rooflineOf(server);
    const ceilings = { bandwidth: bwCeiling, compute: computeCeiling, upload: isResident ? Infinity : uploadCeiling };
    const [name, mibPerSecond] = Object.entries(ceilings).sort((a, b) => a[1] - b[1])[0]!;
    return { name, gbPerSecond: (mibPerSecond * MiB) / 1e9 };
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.shared.values()].map(async (server) => (await server).stop()));
  }

  private async rooflineOf(server: Server): Promise<ScanRoofline> {
    return (await server.get<{ devices: { roofline: ScanRoofline }[] }>('/v1/devices')).devices[0]!.roofline;
  }

  private async find(server: Server, work: Work): Promise<Found> {
    await this.load(server, work.set);
    const found = { digest: 0n, count: 0, examples: [] as Hit[] };
    const counts = new Map<string, number>();
    const onHit = (hit: Hit): void => {
      // A dataset is one input of the request, whatever it holds.
      found.digest += BigInt(`0x${hash('sha1', JSON.stringify({ ...hit, seq: 0, inputIndex: 0 }))}`);
      found.count++;
      const earlier = counts.get(hit.ruleId) ?? 0;
      counts.set(hit.ruleId, earlier + 1);
      if (earlier < EXAMPLES_PER_RULE && found.examples.length < MAX_EXAMPLES) found.examples.push(hit);
    };
    const { bytes } = await readEvents(await work.ask(server), { onHit, allowsSkips: work.allowsSkips });
    // Unpacking may count some bytes twice. Too few would flatter the rate.
    if (bytes < work.bytes) throw new Error(`only ${bytes} of ${work.bytes} bytes were scanned`);
    return found;
  }
}
