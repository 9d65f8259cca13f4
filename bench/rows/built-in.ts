/** The built-in sets on the source, beside an earlier version of their rules if `--earlier-sets` gives one. The two take turns. */
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { inputsOf, scanOf, timedOf, WITHOUT_LAYERS, type Rig, type Work } from '../rig.js';

export async function builtIn(rig: Rig): Promise<void> {
  const { earlierSets, size } = rig.settings;
  const earlier = (earlierSets ? JSON.parse(readFileSync(earlierSets, 'utf8')) : {}) as Partial<Record<string, object>>;
  for (const set of ['secrets', 'pii'] as const) {
    for (const [from, layers] of [
      ['from files', 'all layers'],
      ['from files', 'no layers'],
      ['resident', 'no layers'],
    ] as const) {
      await rig.report.add(`${from}, ${layers}: built-in ${set}`, async () => {
        const [server, files] = [await rig.server('tested'), await rig.corpus.joined(size)];
        const inputs = from === 'resident' ? await rig.dataset(server, 'source', inputsOf(files)) : {};
        const work = (fields = {}): Work => ({
          ...scanOf(`built-in ${set}`, files, { ...(layers === 'no layers' && WITHOUT_LAYERS), ...fields }),
          allowsSkips: true,
        });
        if (!earlier[set]) return rig.time(server, work(inputs), work());
        const ownHits = await rig.check(server, work(inputs), work());
        await text(await server.request('PUT', '/v1/rulesets/earlier', { ...earlier[set], decodesLayers: true }));
        const old = work({ ...inputs, ruleset: 'earlier' });
        const { hits } = (await rig.find(server, old)).summary;
        const [own, other] = await rig.timeInTurns(server, [work(inputs), ownHits], [old, hits]);
        return {
          ...timedOf(files.bytes, own),
          peer: { name: 'earlier rules', ...timedOf(files.bytes, other).measured },
          atLeast: 0.8,
          note: `${hits} hits with the earlier rules`,
        };
      });
    }
  }
}
