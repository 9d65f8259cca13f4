/**
 * While anything is pending, Dawn polls once in every turn of the event loop, and has no setting for that. It would
 * take a whole core from the threads that read and unpack, and from a software driver. So the loop is slowed down.
 */

/** Between these bounds, the pause in a turn is this share of the wait so far. */
const PAUSE_MS = { hardware: { least: 0.05, most: 0.05 }, software: { least: 0.25, most: 4 } };
const PAUSE_SHARE = 0.1;

const neverSet = new Int32Array(new SharedArrayBuffer(4));
let waits = 0;
let nextPause: NodeJS.Immediate | undefined;
/** A process has one device. */
let isSoftware: boolean | undefined;

function pause(sleptMs: number): void {
  const { least, most } = PAUSE_MS[isSoftware ? 'software' : 'hardware'];
  const ms = Math.min(most, Math.max(least, PAUSE_SHARE * sleptMs));
  Atomics.wait(neverSet, 0, 0, ms);
  nextPause = setImmediate(pause, sleptMs + ms);
}

/** Sleeps a little in each turn of the event loop until `pending` settles. */
export async function waitGently<T>(device: GPUDevice, pending: Promise<T>): Promise<T> {
  isSoftware ??= device.adapterInfo.isFallbackAdapter;
  if (waits++ === 0) nextPause = setImmediate(pause, 0);
  try {
    return await pending;
  } finally {
    if (--waits === 0) clearImmediate(nextPause);
  }
}
