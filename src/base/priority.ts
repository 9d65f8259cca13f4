import { constants, getPriority, setPriority } from 'node:os';

/** Lets the threads that serve all others go before this one, by default the caller. Only Linux sets that by thread. */
export function giveWay(threadId = 0): void {
  if (process.platform === 'linux')
    setPriority(threadId, Math.max(getPriority(threadId), constants.priority.PRIORITY_BELOW_NORMAL));
}
