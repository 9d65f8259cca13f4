/** The built-in sets on the source, beside an earlier version of their rules if `--earlier-sets` gives one. The two take turns. */
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { medianBy } from '../ranks.js';
import { rateOf, type Figure } from '../report.js';
import { inputsOf, scanOf, WITHOUT_LAYERS, type Rig, type Work } from '../rig.js';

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
        const timed = await rig.time(server, work(inputs), work());
        if (!earlier[set]) return timed;
        await text(await server.request('PUT', '/v1/rulesets/earlier', { ...earlier[set], decodesLayers: true }));
        const old = work({ ...inputs, ruleset: 'earlier' });
        const { hits } = (await rig.find(server, old)).summary;
        await rig.timeChecked(server, old, hits);
        // They share most of their code, so the one that came second would find it warmer.
        const rounds = await rig.repeat(async () => ({
          own: await rig.timeOnce(server, work(inputs), timed.summary.hits),
          other: await rig.timeOnce(server, old, hits),
        }));
        const rateOfSide = (side: 'own' | 'other'): Figure =>
          rateOf(
            files.bytes,
            rounds.map((round) => round[side].ms),
          );
        return {
          measured: rateOfSide('own'),
          summary: medianBy(rounds, ({ own }) => own.ms).own.summary,
          peer: { name: 'earlier rules', ...rateOfSide('other') },
          atLeast: 0.8,
          note: `${hits} hits with the earlier rules`,
        };
      });
    }
  }
}
