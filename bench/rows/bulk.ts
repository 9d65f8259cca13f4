/** The rows that scan the source from its files, beside Hyperscan, the feed limit or the service itself. */
import { isDeepStrictEqual } from 'node:util';
import { MiB } from '../../src/base/limits.js';
import type { Hit } from '../../src/protocol/hit.js';
import type { Files } from '../corpus.js';
import { timeFeed } from '../peers.js';
import { median } from '../ranks.js';
import { rateOf, rounded, type Figure, type Result } from '../report.js';
import { COUNT_ONLY, scanOf, timedOf, WITHOUT_LAYERS, type Peer, type Rig } from '../rig.js';
import { DENSE_SETS, SPARSE_SETS, type PatternSet } from '../rule-sets.js';
import { readEvents } from '../server.js';

/** Times Hyperscan's rate, unless the share of the feed limit is lower. Other sets are held to that share alone. */
const FILE_TARGETS: Partial<Record<PatternSet, number>> = { gitleaks: 4, pii: 4 };
const FEED_SHARE = 0.8;
/** Of the source, for counting dense hits. */
const COUNTED_SHARE = 1 / 64;

export async function besideHyperscan(
  rig: Rig,
  set: PatternSet,
  files: Files,
  fields = {},
): Promise<Result & { peer: Peer }> {
  const server = await rig.server('tested');
  const timed = await rig.time(server, scanOf(set, files, fields));
  return { ...timed, peer: await rig.hyperscan(set, files, 'files'), ceiling: await rig.ceilingOf(server) };
}

/** Nothing if its row fails. */
export async function feedLimit(rig: Rig, work: string, filesOf: () => Promise<Files>): Promise<Figure | undefined> {
  let feed: Figure | undefined;
  await rig.report.add(work, async () => {
    const { bytes, way, ms, trials } = await timeFeed((await filesOf()).paths, rig.settings.runs, rig.report.signal);
    for (const [name, best] of Object.entries(trials)) console.log(`  ${name}: ${rounded(bytes / best / 1e6)} GB/s`);
    return { measured: (feed = rateOf(bytes, ms)), note: way };
  });
  return feed;
}

export async function fromFiles(rig: Rig): Promise<void> {
  const feed = await feedLimit(rig, 'feed limit', () => rig.corpus.joined(rig.settings.size));
  for (const set of rig.chosen(SPARSE_SETS)) {
    await rig.report.add(`from files: ${set}`, async () => {
      const result = await besideHyperscan(rig, set, await rig.corpus.joined(rig.settings.size));
      const target = FILE_TARGETS[set];
      if (!feed) return { ...result, atLeast: target };
      const [own, peer, limit] = [median(result.measured.values), median(result.peer.values), median(feed.values)];
      const note = `${rounded(own / peer)}× Hyperscan's ${rounded(peer)} GB/s, ${rounded(own / limit)} of the feed limit`;
      return target
        ? { ...result, atLeast: Math.min(target, (FEED_SHARE * limit) / peer), note }
        : { ...result, peer: { name: 'feed limit', ...feed }, atLeast: FEED_SHARE, note };
    });
  }
}

export function smallFiles(rig: Rig): Promise<void> {
  return rig.report.add('small files: gitleaks', async () => {
    const files = await rig.corpus.smallFiles();
    return { ...(await besideHyperscan(rig, 'gitleaks', files)), atLeast: 1.2, note: `${files.count} files` };
  });
}

export function filters(rig: Rig): Promise<void> {
  return rig.report.add('gitleaks.toml with filters', async () => {
    const [server, files] = [await rig.server('tested'), await rig.corpus.joined(rig.settings.size)];
    const [filtered, bare] = await rig.timeInTurns(
      server,
      await rig.checked(server, scanOf('gitleaks-toml', files, WITHOUT_LAYERS)),
      await rig.checked(server, scanOf('gitleaks', files, WITHOUT_LAYERS)),
    );
    const peer = { name: 'bare regexes', ...timedOf(files.bytes, bare).measured };
    return { ...timedOf(files.bytes, filtered), peer, atLeast: 0.85, ceiling: await rig.ceilingOf(server) };
  });
}

export function cpuBackend(rig: Rig): Promise<void> {
  return rig.report.add('CPU backend: gitleaks', async () => {
    const [server, files] = [await rig.server('cpu'), await rig.corpus.joined(rig.settings.size)];
    const work = scanOf('gitleaks', files);
    await rig.load(server, 'gitleaks');
    // No share of the roofline: the CPU's is that of one thread.
    const timed = await rig.timeChecked(server, work, await rig.check(await rig.server('tested'), work));
    return { ...timed, peer: await rig.hyperscan('gitleaks', files, 'files'), atLeast: 0.8 };
  });
}

export async function dense(rig: Rig): Promise<void> {
  for (const set of rig.chosen(DENSE_SETS)) {
    await rig.report.add(`dense hits: ${set}`, async () => {
      const files = await rig.corpus.joined(rig.settings.denseSize);
      return { ...(await besideHyperscan(rig, set, files)), note: `${files.bytes} bytes` };
    });
  }
}

/** Counting may take another path than listing, so the two are compared first, on a sample. */
export async function denseCounts(rig: Rig): Promise<void> {
  for (const set of rig.chosen(DENSE_SETS)) {
    await rig.report.add(`dense hits, countOnly: ${set}`, async () => {
      const [server, sample] = [await rig.server('tested'), await rig.corpus.joined(rig.settings.denseSize)];
      const counted = await rig.find(server, scanOf(set, sample, COUNT_ONLY));
      const listed: Record<string, number> = {};
      const onHit = ({ ruleId }: Hit): number => (listed[ruleId] = (listed[ruleId] ?? 0) + 1);
      await readEvents(await scanOf(set, sample).ask(server), { onHit });
      if (!isDeepStrictEqual(counted.summary.hitsByRule, listed))
        throw new Error('the counts for each rule are not those of a listing');

      const files = await rig.corpus.joined(Math.ceil(rig.settings.size * COUNTED_SHARE));
      const result = await besideHyperscan(rig, set, files, COUNT_ONLY);
      return { ...result, atLeast: 1, note: `${rounded(files.bytes / MiB)} MiB` };
    });
  }
}
