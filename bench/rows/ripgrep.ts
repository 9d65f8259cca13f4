/** The rows beside ripgrep. */
import { join } from 'node:path';
import { MiB } from '../../src/base/limits.js';
import { rateOf } from '../report.js';
import { scanOf, type Rig } from '../rig.js';
import { ripgrepFlags, ripgrepVersion, timeRipgrep } from '../ripgrep.js';
import { readRules, RULE_FILES, SPARSE_SETS } from '../rule-sets.js';

const TRIAL_BYTES = 64 * MiB;
/** The logs' row has a target, so its peer gets longer. */
const LOG_CAP_FACTOR = 6;

const outcomeOf = (runs: number): string => (runs > 0 ? `${runs} run(s)` : 'stopped, so slower than this');

export function gzippedLogs(rig: Rig): Promise<void> {
  return rig.report.add('gzipped logs: phishing-domains', async () => {
    const { size, data, runs, peerCap } = rig.settings;
    const list = join(data, 'rules', RULE_FILES['phishing-indicators'].file);
    const logs = await rig.corpus.logs(Math.ceil(size / 4), list);
    const server = await rig.server('tested');
    const timed = await rig.time(server, scanOf('phishing-indicators', logs));
    const name = `${ripgrepVersion()} -z -F -f`;
    const capMs = LOG_CAP_FACTOR * peerCap;
    const { ms, matches } = timeRipgrep(['-z', '-F', '-f', list, ...logs.paths], runs, capMs);
    const isStopped = ms.length === 0;
    // Without a gzip program, ripgrep searches the packed bytes and says nothing.
    const fewest = Math.min(isStopped ? Infinity : matches, timed.summary.hits);
    if (fewest < logs.paths.length) throw new Error('planted domains were not found');
    return {
      ...timed,
      peer: { name, ...rateOf(logs.bytes, isStopped ? [capMs] : ms) },
      atLeast: 3,
      ceiling: await rig.ceilingOf(server),
      note: `${logs.paths.length} files, ${Math.round(logs.bytes / MiB)} MiB unpacked; peer: ${outcomeOf(ms.length)}`,
    };
  });
}

/** ripgrep gets the whole corpus only if a trial says that it will finish. Compiling its patterns is left out. */
export async function besideRipgrep(rig: Rig): Promise<void> {
  const { size, data, runs, peerCap } = rig.settings;
  for (const set of rig.chosen(SPARSE_SETS)) {
    await rig.report.add(`from files, second peer: ${set}`, async () => {
      const [whole, trial] = [await rig.corpus.joined(size), await rig.corpus.joined(Math.min(size, TRIAL_BYTES))];
      const { measured } = await rig.time(await rig.server('tested'), scanOf(set, whole));
      const name = ripgrepVersion();
      const rules = readRules(data, set);
      const { flags, accepted } = ripgrepFlags(rules, join(rig.folder, 'ripgrep-rules'));
      const [startMs = 0] = timeRipgrep([...flags, '/dev/null'], 1, peerCap).ms;
      const search = (paths: readonly string[], count: number): number[] =>
        timeRipgrep([...flags, ...paths], count, peerCap + startMs).ms.map((ms) => Math.max(1, ms - startMs));

      const [trialMs] = search(trial.paths, 1);
      const wholeMs = trialMs && (trialMs * whole.bytes) / trial.bytes < peerCap ? search(whole.paths, runs) : [];
      const [bytes, ms] = wholeMs.length > 0 ? [whole.bytes, wholeMs] : [trial.bytes, [trialMs ?? peerCap]];
      const note = `peer: ${outcomeOf(trialMs ? ms.length : 0)}, ${Math.round(bytes / MiB)} MiB, ${accepted} of ${rules.length} rules`;
      return { measured, peer: { name, ...rateOf(bytes, ms) }, note };
    });
  }
}
