/** Work as users have it: a folder as it lies, with its binaries and archives, and a log with a hit in every line. */
import { randomUUID } from 'node:crypto';
import { GiB } from '../../src/base/limits.js';
import type { Rule } from '../../src/rules/rule.js';
import type { Files } from '../corpus.js';
import { Digest } from '../digest.js';
import { medianBy } from '../ranks.js';
import { COUNT_ONLY, inputsOf, scanOf, timedOf, WITHOUT_LAYERS, type Found, type Rig, type Work } from '../rig.js';
import type { PatternSet } from '../rule-sets.js';
import { feedLimit } from './bulk.js';
import { residentBytesOf } from './resident.js';

/** For each GiB of `--size`. */
const LOG_HITS = 725_000;
const TREE_TARGETS: { set: PatternSet; files?: number; memory: number }[] = [
  { set: 'gitleaks', files: 3.5, memory: 10 },
  { set: 'phishing-domains', memory: 5 },
];
/** What someone might ask of a tree after an incident. They differ in shape, so that they share no kernel. */
const NEW_PATTERNS = [
  String.raw`CVE-20\d\d-\d{4,6}`,
  String.raw`https?://[a-z0-9.-]+\.amazonaws\.com/`,
  String.raw`(?i)\b(?:internal|staging)[._-](?:corp|token|host)\b`,
  String.raw`-----BEGIN [A-Z ]{2,20} KEY-----`,
  String.raw`\bacme_(?:live|test)_[0-9A-Za-z]{24}\b`,
  String.raw`(?i)do not (?:distribute|ship|commit)`,
  String.raw`\b192\.168\.\d{1,3}\.\d{1,3}:\d{2,5}`,
];

/** Allowlists and unpacking change how many bytes are scanned, so no count of them is expected. */
const treeOf = (rig: Rig): Files => ({ paths: [rig.settings.tree], bytes: 0 });
const onTree = (rig: Rig, set: Work['set'], fields = {}): Work => ({
  ...scanOf(set, treeOf(rig), fields),
  allowsSkips: true,
});

/** Both rates count the bytes on the disk, although only the service also unpacks the archives among them. */
export async function realTree(rig: Rig): Promise<void> {
  for (const from of ['files', 'memory'] as const) {
    for (const { set, ...targets } of TREE_TARGETS.filter((one) => rig.settings.sets.includes(one.set))) {
      await rig.report.add(`real tree, ${from === 'files' ? 'from files' : 'resident'}: ${set}`, async () => {
        const { bytes, ...peer } = await rig.hyperscan(set, treeOf(rig), from);
        const server = await rig.server('tested');
        const inputs = from === 'files' ? {} : await rig.dataset(server, 'tree', inputsOf(treeOf(rig)));
        const { runs, summary } = await rig.time(server, onTree(rig, set, inputs), onTree(rig, set));
        const resident = from === 'files' ? '' : `, ${await residentBytesOf(server, 'tree')} resident`;
        const note = `${summary.inputs} inputs, ${bytes} bytes on the disk, ${summary.bytes} scanned${resident}`;
        return { ...timedOf(bytes, runs), peer, atLeast: targets[from], note };
      });
    }
  }
}

export async function treeFeed(rig: Rig): Promise<void> {
  await feedLimit(rig, 'real tree, feed limit', async () => treeOf(rig));
}

export async function layers(rig: Rig): Promise<void> {
  for (const role of ['tested', 'cpu'] as const) {
    await rig.report.add(`real tree, all layers${role === 'cpu' ? ', CPU backend' : ''}: secrets`, async () => {
      const server = await rig.server(role);
      const [layered, plain] = await rig.timeInTurns(
        server,
        await rig.checked(server, onTree(rig, 'built-in secrets')),
        await rig.checked(server, onTree(rig, 'built-in secrets', WITHOUT_LAYERS)),
      );
      const { bytes, hits } = layered[0]!.summary;
      return {
        ...timedOf(bytes, layered),
        peer: { name: 'bom,archive', ...timedOf(bytes, plain).measured },
        atLeast: 0.5,
        note: `${hits} hits, and ${plain[0]!.summary.hits} without layers`,
      };
    });
  }
}

/** Each run sends another rule in its request. The CPU backend then checks them all in one scan. */
export function newRule(rig: Rig): Promise<void> {
  return rig.report.add('real tree, resident: a rule never seen before', async () => {
    const server = await rig.server('tested');
    const inputs = await rig.dataset(server, 'tree', inputsOf(treeOf(rig)));
    // The set is only named: the request's own rules replace it.
    const workOf = (rules: Rule[], fields = {}): Work =>
      onTree(rig, 'built-in secrets', { ruleset: undefined, rules, ...fields });
    async function run(index: number): Promise<Found & { rule: Rule; ms: number }> {
      const rule = { id: `new-${index}`, regex: `${NEW_PATTERNS[index % NEW_PATTERNS.length]!}(?:${randomUUID()})?` };
      const startedAt = performance.now();
      const found = await rig.find(server, workOf([rule], inputs));
      return { ...found, rule, ms: performance.now() - startedAt };
    }
    const first = await run(0);
    // The warm-up of every row, here with a set that is compiled already.
    await rig.time(server, onTree(rig, 'phishing-domains', inputs), onTree(rig, 'phishing-domains'));
    const runs = await rig.repeat((index) => run(index + 1));
    const withFirst = [first, ...runs];
    const all = new Digest();
    for (const { digest } of withFirst) all.add(digest);
    all.mustEqual((await rig.reference(workOf(withFirst.map(({ rule }) => rule)))).digest);
    return {
      measured: { values: runs.map(({ ms }) => ms), unit: 'ms' },
      atMost: 150,
      summary: medianBy(runs, ({ ms }) => ms).summary,
      note: `compiling included; ${Math.round(first.ms)} ms before the warm-up; ${all.count} hits in all`,
    };
  });
}

export async function accessLog(rig: Rig): Promise<void> {
  const openLog = (): Promise<Files> => rig.corpus.accessLog(Math.ceil((LOG_HITS * rig.settings.size) / GiB));
  await rig.report.add('access log, hits delivered: pii', async () => {
    const log = await openLog();
    const { runs, summary } = await rig.time(await rig.server('tested'), scanOf('built-in pii', log));
    return {
      measured: { values: runs.map(({ ms }) => summary.hits / ms / 1000), unit: 'million hits/s' },
      atLeast: 2,
      summary,
      note: `${summary.hits} hits in ${log.bytes} bytes`,
    };
  });
  await rig.report.add('access log, countOnly: pii', async () => {
    const [server, log] = [await rig.server('tested'), await openLog()];
    const counting = scanOf('built-in pii', log, COUNT_ONLY);
    const timed = await rig.time(server, counting, scanOf('built-in pii', log));
    return { ...timed, peer: await rig.hyperscan('built-in pii', log, 'files'), atLeast: 1 };
  });
}
