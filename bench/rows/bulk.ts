/** The rows that scan the source, beside Hyperscan or the service itself. */
import { text } from 'node:stream/consumers';
import { GiB, MiB } from '../../src/base/limits.js';
import type { Files } from '../corpus.js';
import { timeHyperscan } from '../peers.js';
import { rateOf, type Result } from '../report.js';
import { nameOf, scanOf, type Rig, type Work } from '../rig.js';
import { DENSE_SETS, readRules, SPARSE_SETS, type PatternSet } from '../rule-sets.js';
import type { Server } from '../server.js';

const FILE_TARGETS = { gitleaks: 2, 'phishing-domains': 2, pii: 3, noseyparker: 1 };
const DATASET_TARGET = 5;
const DATASET_HEADROOM = 4 * GiB;

type Peer = NonNullable<Result['peer']>;

async function hyperscan(rig: Rig, set: PatternSet, files: Files, from: 'files' | 'memory'): Promise<Peer> {
  const [rules, threads] = [readRules(rig.settings.data, set), rig.cores];
  const peer = await timeHyperscan(rules, files.paths, { threads, runs: rig.settings.runs, from, scratch: rig.folder });
  const lacking = peer.rules < rules.length ? `, ${peer.rules} of ${rules.length} rules` : '';
  return { name: `Hyperscan ×${threads}, ${peer.way}${lacking}`, ...rateOf(peer.bytes, peer.ms) };
}

async function besideHyperscan(rig: Rig, server: Server, set: PatternSet, files: Files): Promise<Result> {
  const timed = await rig.time(server, scanOf(set, files));
  return { ...timed, peer: await hyperscan(rig, set, files, 'files'), ceiling: await rig.ceilingOf(server) };
}

export async function fromFiles(rig: Rig): Promise<void> {
  for (const set of rig.chosen(SPARSE_SETS)) {
    await rig.report.add(`from files: ${set}`, async () => {
      const files = await rig.corpus.joined(rig.settings.size);
      return { ...(await besideHyperscan(rig, await rig.server('tested'), set, files)), atLeast: FILE_TARGETS[set] };
    });
  }
}

export async function dataset(rig: Rig): Promise<void> {
  const files = await rig.corpus.joined(rig.settings.size);
  const server = await rig.start('tested', ['--device-memory-budget', String(files.bytes + DATASET_HEADROOM)]);
  try {
    await text(await server.request('PUT', '/v1/datasets/bench', { inputs: files.paths.map((path) => ({ path })) }));
    for (const set of rig.chosen(SPARSE_SETS)) {
      await rig.report.add(`resident dataset: ${set}`, async () => {
        const same = scanOf(set, files);
        const body = { ruleset: nameOf(set), inputs: [{ dataset: 'bench' }] };
        const work: Work = { ...same, ask: (to) => to.request('POST', '/v1/scan', body) };
        const timed = await rig.time(server, work, same);
        const { residentBytes } = await server.get<{ residentBytes: number }>('/v1/datasets/bench');
        return {
          ...timed,
          peer: await hyperscan(rig, set, files, 'memory'),
          atLeast: DATASET_TARGET,
          ceiling: await rig.ceilingOf(server, true),
          note: `${Math.round(residentBytes / MiB)} MiB resident`,
        };
      });
    }
  } finally {
    await server.stop();
  }
}

export function smallFiles(rig: Rig): Promise<void> {
  return rig.report.add('small files: gitleaks', async () => {
    const files = await rig.corpus.smallFiles();
    const result = await besideHyperscan(rig, await rig.server('tested'), 'gitleaks', files);
    return { ...result, atLeast: 1.2, note: `${files.count} files` };
  });
}

export function filters(rig: Rig): Promise<void> {
  return rig.report.add('gitleaks.toml with filters', async () => {
    const [server, files] = [await rig.server('tested'), await rig.corpus.joined(rig.settings.size)];
    const timed = await rig.time(server, scanOf('gitleaks-toml', files));
    const bare = await rig.time(server, scanOf('gitleaks', files));
    const peer = { name: 'bare regexes', ...bare.measured };
    return { ...timed, peer, atLeast: 0.8, ceiling: await rig.ceilingOf(server) };
  });
}

export function cpuBackend(rig: Rig): Promise<void> {
  return rig.report.add('CPU backend: gitleaks', async () => {
    const [server, files] = [await rig.server('cpu'), await rig.corpus.joined(rig.settings.size)];
    await rig.check(await rig.server('tested'), scanOf('gitleaks', files));
    // No share of the roofline: the CPU's is that of one thread without SIMD.
    const timed = await rig.time(server, scanOf('gitleaks', files));
    return { ...timed, peer: await hyperscan(rig, 'gitleaks', files, 'files'), atLeast: 0.4 };
  });
}

export async function dense(rig: Rig): Promise<void> {
  for (const set of rig.chosen(DENSE_SETS)) {
    await rig.report.add(`dense hits: ${set}`, async () => {
      const files = await rig.corpus.joined(rig.settings.denseSize);
      const result = await besideHyperscan(rig, await rig.server('tested'), set, files);
      return { ...result, note: `${files.bytes} bytes` };
    });
  }
}
