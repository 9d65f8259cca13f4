import type { VNode } from 'preact';
import { api } from '../../api.js';
import type { Action } from '../../ui/requests.js';
import { SAMPLE_SETS, sampleText } from '../scan/sample.js';

const LOAD_SECONDS = 10;
const SCANS_AT_ONCE = 3;
/** Bodies of 64 KiB to 8 MiB or so, to give batches of many sizes. */
const SIZES = 8;
const LINES_A_BLOCK = 1024;

/** Gives an idle device something to show. */
export function TestLoad({ action }: { action: Action }): VNode {
  return action.isBusy ? (
    <button onClick={() => action.stop()}>Stop the test load</button>
  ) : (
    <button title={`Scans made-up logs for ${LOAD_SECONDS} seconds`} onClick={() => action.run(sendLoad)}>
      Send a test load
    </button>
  );
}

async function sendLoad(signal: AbortSignal): Promise<void> {
  const lines = Array.from(
    { length: LINES_A_BLOCK },
    (_, line) => `INFO GET /orders/${line * 7919} answered 200 in ${line % 97} ms by worker ${line % 8}\n`,
  );
  const block = new Blob([...lines, sampleText()]);
  const endAt = performance.now() + LOAD_SECONDS * 1000;
  let sent = 0;
  const keepSending = async (): Promise<void> => {
    while (performance.now() < endAt) {
      const body = new Blob(Array<Blob>(2 ** (sent++ % SIZES)).fill(block));
      await api().scanUpload(SAMPLE_SETS[0]!, body, { countOnly: true, priority: 'low', signal });
    }
  };
  await Promise.all(Array.from({ length: SCANS_AT_ONCE }, keepSending));
}
