/** How near a batch comes to its ceiling, with rules so easy that it comes nearest. */
import type { BatchTelemetry } from '../../src/protocol/telemetry.js';
import { inputsOf, scanOf, type Rig } from '../rig.js';
import { readEvents } from '../server.js';

const EASY_RULES = [[{ id: 'rare', literal: 'qzxjqzxj' }], [{ id: 'keyless', regex: '[q-t]{24}' }]];
/** What counts as noise. */
const MAX_SHARE = 1.1;

export async function roofline(rig: Rig): Promise<void> {
  for (const role of ['tested', 'cpu'] as const) {
    await rig.report.add(`highest share of a batch's ceiling: ${role} backend`, async () => {
      const [server, files] = [await rig.server(role), await rig.corpus.joined(rig.settings.size)];
      const places = role === 'cpu' ? [{}] : [{}, await rig.dataset(server, 'source', inputsOf(files))];
      let [share, note] = [0, ''];
      const onBatch = ({ bytes, roofline: { achieved, throughputCeiling, bottleneck } }: BatchTelemetry): void => {
        if (achieved / throughputCeiling <= share) return;
        [share, note] = [achieved / throughputCeiling, `${bytes} bytes, under the ${bottleneck} ceiling`];
      };
      for (const inputs of places) {
        for (const rules of EASY_RULES) {
          const work = scanOf('built-in secrets', files, { ruleset: undefined, rules, ...inputs });
          await readEvents(await work.ask(server), { onBatch });
        }
      }
      return { measured: { values: [share], unit: 'of it' }, atMost: MAX_SHARE, note };
    });
  }
}
