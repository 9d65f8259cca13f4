/** Ends a command's work when the process is asked to stop. */
import { constants } from 'node:os';
import { EXIT } from './terminal.js';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** `setStatus` gets the signal's exit status first. Once only, so that a second Ctrl-C does not wait for the tidying up. */
export function abortOnSignal(control: AbortController, setStatus: (status: number) => void): void {
  for (const name of SIGNALS) {
    process.once(name, () => {
      setStatus(EXIT.signalled + constants.signals[name]);
      control.abort();
    });
  }
}
