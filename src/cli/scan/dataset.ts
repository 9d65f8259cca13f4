/** `--dataset`: the content is on the server already, so nothing is read here. */
import type { Input } from '../../client/index.js';
import type { ScanFlags } from './flags.js';
import type { Workload } from './workload.js';

export const DATASET_WORKLOAD: Workload = {
  rounds: [{ targets: [] }],
  expectedBytes: Infinity,
  unit: 'byte',
  measure: () => Promise.resolve(undefined),
  close: () => undefined,
};

function whereOf({ inputName: name, inputPrefix: prefix, addedSince, addedBefore }: ScanFlags): Input['where'] {
  const given = Object.entries({ name, prefix, addedSince, addedBefore }).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

export function datasetInputOf(flags: ScanFlags): Input {
  const where = whereOf(flags);
  return { dataset: flags.dataset!, ...(where && { where }) };
}

/** Refuses the flags that would have no effect. */
export function checkDatasetFlags(paths: readonly string[], flags: ScanFlags): void {
  if (flags.dataset === undefined) {
    if (whereOf(flags))
      throw new Error('--input-name, --input-prefix, --added-since and --added-before need --dataset');
  } else if (flags.server === undefined) {
    throw new Error('--dataset needs the --server that has it');
  } else if (paths.length > 0 || flags.staged || flags.git !== undefined || flags.exclude) {
    throw new Error('--dataset takes no paths, --staged, --git or --exclude. To scan part of it, use --input-prefix');
  }
}
