/** The other rows trust the CPU backend. This one holds it against RE2 itself, on a sample. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Hit } from '../../src/protocol/hit.js';
import { askRe2 } from '../peers.js';
import { scanOf, type Rig } from '../rig.js';
import { DENSE_SETS, readRules, SPARSE_SETS } from '../rule-sets.js';
import { buildSample } from '../sample.js';
import { readEvents } from '../server.js';

export async function sameAsRe2(rig: Rig): Promise<void> {
  const { data, size, denseSize } = rig.settings;
  for (const set of rig.chosen([...SPARSE_SETS, ...DENSE_SETS])) {
    await rig.report.add(`same as RE2 on a sample: ${set}`, async () => {
      const files = await rig.corpus.joined(DENSE_SETS.some((name) => name === set) ? denseSize : size);
      const { examples } = await rig.reference(scanOf(set, files));
      const [rules, path] = [readRules(data, set), join(rig.folder, 'sample')];
      const sample = buildSample(rules, files.paths, examples);
      writeFileSync(path, sample);
      const spans: string[] = [];
      const onHit = ({ ruleId, start, end }: Hit): number => spans.push(`${ruleId}\t${start}\t${end}`);
      await readEvents(await scanOf(set, { paths: [path], bytes: sample.length }).ask(await rig.server('cpu')), {
        onHit,
      });
      const expected = await askRe2(data, rules, path);
      if (spans.sort().join() !== expected.sort().join()) throw new Error("the hits are not RE2's");
      return { measured: { values: [spans.length], unit: 'equal hits' } };
    });
  }
}
