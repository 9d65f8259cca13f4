/** The other rows trust the CPU backend. This one holds both backends against RE2 itself, on a sample. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Hit } from '../../src/protocol/hit.js';
import type { Files } from '../corpus.js';
import { askRe2, buildRe2 } from '../peers.js';
import { scanOf, type Rig, type Work } from '../rig.js';
import { DENSE_SETS, readRules, SPARSE_SETS, type PatternSet } from '../rule-sets.js';
import { buildSample } from '../sample.js';
import { readEvents } from '../server.js';

const EXAMPLES_PER_RULE = 40;
const MAX_EXAMPLES = 10_000;

async function hitsOf(rig: Rig, role: 'tested' | 'cpu', work: Work): Promise<Hit[]> {
  const [server, hits] = [await rig.server(role), [] as Hit[]];
  await rig.load(server, work.set);
  await readEvents(await work.ask(server), { onHit: (hit) => hits.push(hit), allowsSkips: work.allowsSkips });
  return hits;
}

async function sampleFor(rig: Rig, set: PatternSet): Promise<Files> {
  const { data, size, denseSize } = rig.settings;
  const files = await rig.corpus.joined(DENSE_SETS.some((name) => name === set) ? denseSize : size);
  const capped = { ...scanOf(set, files, { options: { maxHitsPerRule: EXAMPLES_PER_RULE } }), allowsSkips: true };
  const examples = (await hitsOf(rig, 'tested', capped)).slice(0, MAX_EXAMPLES);
  const [path, sample] = [join(rig.folder, `sample-${set}`), buildSample(readRules(data, set), files.paths, examples)];
  writeFileSync(path, sample);
  return { paths: [path], bytes: sample.length };
}

export function sameAsRe2(rig: Rig): Promise<void> {
  return rig.report.add('same as RE2 on a sample', async () => {
    const { data } = rig.settings;
    const samples = new Map<PatternSet, Files>();
    for (const set of rig.chosen([...SPARSE_SETS, ...DENSE_SETS])) samples.set(set, await sampleFor(rig, set));
    await buildRe2(data);
    // RE2 is slow, and uses one core for a set.
    const answers = await Promise.all(
      [...samples].map(async ([set, files]) => ({
        work: scanOf(set, files),
        expected: await askRe2(data, readRules(data, set), files.paths[0]!),
      })),
    );
    for (const { work, expected } of answers) {
      for (const role of ['tested', 'cpu'] as const) {
        const spans = (await hitsOf(rig, role, work)).map(({ ruleId, start, end }) => `${ruleId}\t${start}\t${end}`);
        if (spans.sort().join() !== expected.sort().join())
          throw new Error(`the ${role} service's hits for ${work.set} are not RE2's`);
      }
    }
    return {
      measured: { values: [answers.reduce((total, { expected }) => total + expected.length, 0)], unit: 'equal hits' },
      note: answers.map(({ work, expected }) => `${work.set} ${expected.length}`).join(', '),
    };
  });
}
