/** Work as users have it: a folder as it lies, and a log with a hit in every line. */
import { realpathSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import type { Figure } from '../report.js';
import { scanOf, type Rig, type Work } from '../rig.js';

const LOG_HITS = 2_900_000;
/** Enough for all of a Python environment to stay on the device. */
const BUDGET = '20GiB';

/** The first folder of the corpus, with its binaries and archives. */
export async function realTree(rig: Rig): Promise<void> {
  const inputs = [{ path: realpathSync(rig.settings.corpus[0]!), name: '' }];
  const workOn = (own: object[]): Work => ({
    set: 'built-in secrets',
    allowsSkips: true,
    bytes: 1,
    key: 'tree',
    ask: (server) => server.request('POST', '/v1/scan', { ruleset: 'secrets', inputs: own }),
  });
  const server = await rig.start('tested', ['--device-memory-budget', BUDGET]);
  const add = (name: string, work: Work, atMost?: number): Promise<void> =>
    rig.report.add(`real tree, secrets: ${name}`, async () => {
      const { measured, summary } = await rig.time(server, work, workOn(inputs));
      // The rate is that of one byte.
      const times: Figure = { values: measured.values.map((rate) => 1 / rate / 1e6), unit: 'ms' };
      const note = `${summary.inputs} inputs, ${summary.bytes} bytes, ${summary.hits} hits`;
      return { measured: times, summary, note, ...(atMost && { atMost }) };
    });
  try {
    await add('from files', workOn(inputs));
    await text(await server.request('PUT', '/v1/datasets/tree', { inputs }));
    await add('as a dataset', workOn([{ dataset: 'tree', name: '' }]), 250);
  } finally {
    await server.stop();
  }
}

export function accessLog(rig: Rig): Promise<void> {
  return rig.report.add('access log, pii', async () => {
    const log = await rig.corpus.accessLog(LOG_HITS);
    const { measured, summary } = await rig.time(await rig.server('tested'), scanOf('built-in pii', log));
    const values = measured.values.map((rate) => (1000 * rate * summary.hits) / log.bytes);
    return {
      measured: { values, unit: 'million hits/s' },
      atLeast: 1.5,
      summary,
      note: `${summary.hits} hits in ${log.bytes} bytes`,
    };
  });
}
