/** Logs are unlike source code: what is rare there, such as an escape or the word `curl`, can be in every line. */
import { ESCAPED_LOGS } from '../logs.js';
import { scanOf, type Rig } from '../rig.js';
import { besideHyperscan } from './bulk.js';

/** Of `--size`, for each kind. */
const SHARE = 1 / 4;

export async function escapedLogs(rig: Rig): Promise<void> {
  for (const kind of ESCAPED_LOGS) {
    const files = await rig.corpus.escapedLogs(kind, Math.ceil(SHARE * rig.settings.size));
    await rig.report.add(`${kind} log: gitleaks`, () => besideHyperscan(rig, 'gitleaks', files));
    await rig.report.add(`${kind} log, all layers: secrets`, async () =>
      rig.time(await rig.server('tested'), scanOf('built-in secrets', files)),
    );
  }
}
