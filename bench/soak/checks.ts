/** Judges what a soak measured. */
import { MiB } from '../../src/base/limits.js';
import { median } from '../ranks.js';
import { sum, type Holdings, type Insides } from './gauges.js';
import type { Tally } from './traffic.js';

/** Memory is flat if it grows by no more than this share. */
const MAX_GROWTH = 0.1;
/** Code is still being optimised long after the warm-up, which is much for a small heap. */
const HEAP_SLACK_BYTES = 2 * MiB;

export interface Measured {
  /** Before any load, and at rest after it. */
  readonly holdings: readonly [Holdings, Holdings];
  /** At rest after the warm-up, and after the load. */
  readonly heaps: readonly [Insides, Insides];
  readonly deviceBuffers: readonly [number, number];
  /** In the warm-up, and in the load after it. Each begins low, since a service at rest gives memory back. */
  readonly residentBytes: readonly [number[], number[]];
  readonly tally: Tally;
  readonly exit: number | string;
}

export interface Check {
  readonly check: string;
  readonly before: number | '';
  readonly after: number | string;
  readonly passes: boolean;
}

function flat(check: string, before: number, after: number, slack = 0): Check {
  const inMiB = (bytes: number): number => Number((bytes / MiB).toFixed(1));
  return { check, before: inMiB(before), after: inMiB(after), passes: after <= (1 + MAX_GROWTH) * before + slack };
}

const returned = (check: string, before: number, after: number): Check => ({
  check,
  before,
  after,
  passes: after <= before,
});
const none = (check: string, after: number | string): Check => ({ check, before: '', after, passes: after === 0 });

export function checksOf({ holdings, heaps, deviceBuffers, residentBytes, tally, exit }: Measured): Check[] {
  const lastThird = (samples: number[]): number => median(samples.slice(-Math.ceil(samples.length / 3)));
  const heap = (check: string, key: keyof Insides): Check =>
    flat(check, heaps[0][key], heaps[1][key], HEAP_SLACK_BYTES);
  return [
    flat('resident MiB', lastThird(residentBytes[0]), lastThird(residentBytes[1])),
    heap('HTTP heap MiB', 'httpHeapBytes'),
    heap('largest other heap MiB', 'largestOtherHeapBytes'),
    ...Object.entries(holdings[0]).map(([name, before]) => returned(name, before, holdings[1][name]!)),
    returned('device buffers', ...deviceBuffers),
    none('wrong answers', sum([...tally.actions.values()].map(({ failed }) => failed))),
    none('5xx', tally.serverErrors),
    none('logged errors', tally.complaints),
    none('exit status', exit),
  ];
}
