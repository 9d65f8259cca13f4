/** The host memory of the service and all its processes, while it has nothing to do. */
import { setTimeout as sleep } from 'node:timers/promises';
import { MiB } from '../../src/base/limits.js';
import type { Rig } from '../rig.js';

const MAX_MIB = 1024;
/** How long a service gets to give back what its scans took. */
const MAX_IDLE_SECONDS = 12;

function idleMemory(rig: Rig, when: string): Promise<void> {
  return rig.report.add(`idle host memory, ${when}`, async () => {
    const server = await rig.server('tested');
    let seconds = 0;
    do await sleep(1000);
    while (++seconds < MAX_IDLE_SECONDS && server.memory() > MAX_MIB * MiB);
    const resident = server.processes().map(({ residentBytes }) => Math.round(residentBytes / MiB));
    const peak = Math.round(server.peakMemory() / MiB);
    return {
      measured: { values: [server.memory() / MiB], unit: 'MiB' },
      atMost: MAX_MIB,
      note: `${resident.join(' + ')} MiB by process, after ${seconds} s; their peaks add up to ${peak} MiB`,
    };
  });
}

export const idleAtStart = (rig: Rig): Promise<void> => idleMemory(rig, 'at the start');
export const idleAfterScans = (rig: Rig): Promise<void> => idleMemory(rig, 'after the rows above');
