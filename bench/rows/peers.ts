/** Fills `.cache/bench`, which can then be taken to a machine without a compiler. */
import { buildRe2, timeHyperscan } from '../peers.js';
import type { Rig } from '../rig.js';
import { DENSE_SETS, readRules, SPARSE_SETS } from '../rule-sets.js';

export async function preparePeers(rig: Rig): Promise<void> {
  const { data } = rig.settings;
  await buildRe2(data);
  for (const set of [...rig.chosen([...SPARSE_SETS, ...DENSE_SETS]), 'built-in pii' as const]) {
    await rig.report.add(`Hyperscan's database: ${set}`, async () => {
      const options = { threads: 1, runs: 0, from: 'memory', scratch: rig.folder, signal: rig.report.signal } as const;
      const { rules } = await timeHyperscan(readRules(data, set), [], options);
      return { measured: { values: [rules], unit: 'rules' } };
    });
  }
}
