/** Which secrets are still in `HEAD`. Its files are searched for the secrets themselves, so rules and exclusions hide none. */
import { buildSet } from '../../rules/build-set.js';
import type { ScanFlags } from '../scan/flags.js';
import { startRunner } from '../scan/local.js';
import { totalSize } from './blobs.js';
import { GitProcess } from './process.js';
import { filesOfTree } from './tagged.js';
import { contentOf } from './workload.js';

const MAX_SOUGHT_CHARS = 512;
const MIN_LINE_CHARS = 40;

/** A key may be indented or quoted in another way by now, so one of its lines stands for it. The first may be the same in all keys. */
function soughtOf(secret: string): string {
  const lines = secret.split(/\s*\n\s*/).filter((line) => line.length >= MIN_LINE_CHARS && !line.includes(' '));
  return Array.from((lines[lines.length >> 1] ?? secret).slice(-2 * MAX_SOUGHT_CHARS))
    .slice(-MAX_SOUGHT_CHARS)
    .join('');
}

/** Gives an answer for each secret, unless that is not known: it is not text, or a file that may hold it is not at hand. */
export async function findInHead(
  root: string,
  secrets: readonly string[],
  flags: ScanFlags,
  signal: AbortSignal,
): Promise<(boolean | undefined)[]> {
  const rules = secrets.flatMap((secret, i) =>
    secret.includes('\ufffd') ? [] : { id: String(i), literal: soughtOf(secret) },
  );
  // Listing what a partial clone lacks keeps git from fetching it.
  const walk = [
    'rev-list',
    '--objects',
    '--no-object-names',
    '--missing=print',
    '--no-walk',
    '--ignore-missing',
    'HEAD',
    '--',
  ];
  const objects = new Set(rules.length > 0 ? await GitProcess.output(root, walk) : []);
  if (objects.size === 0) return secrets.map(() => undefined);
  const all = await filesOfTree(root, 'HEAD');
  const files = all.filter(({ blob }) => objects.has(blob!));
  let isWhole = files.length === all.length;
  const expectedBytes = await totalSize(
    root,
    files.map(({ blob }) => blob!),
  );
  // Built here, since a compiled set would be kept in the cache.
  const set = buildSet([{ rules, decodesLayers: true }]);
  const runner = await startRunner({ name: 'HEAD', set }, { ...flags, backend: 'cpu' }, { expectedBytes });
  const content = contentOf(root, files);
  const ended = new AbortController();
  try {
    const events = runner.scan(content.targets, { countOnly: true }, AbortSignal.any([signal, ended.signal]));
    let next;
    while (!(next = await events.next()).done)
      isWhole &&= next.value.type !== 'skip' || next.value.skip.code !== 'unreadable';
    const { hitsByRule } = next.value;
    return secrets.map((secret, i) => i in hitsByRule || (isWhole && !secret.includes('\ufffd') ? false : undefined));
  } finally {
    ended.abort();
    content.close();
    await runner.close();
  }
}
