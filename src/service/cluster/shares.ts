/** Opens the inputs of a part, checking them against this node's own roots and buckets. */
import { resolve } from 'node:path';
import { lookAt, walkPacked } from '../../inputs/files/walk.js';
import { inputAt, type Content, type Input, type SkipItem } from '../../inputs/input.js';
import { fileCountOf } from '../../protocol/file-list.js';
import type { JobHost } from '../jobs/run.js';
import type { ContentRef, Place } from '../store/job-record.js';
import type { Share } from './plan.js';

/** How many files are looked at together. */
const FILES_AHEAD = 32;

/** With a `place`, they begin as `seek` needs them. */
export async function* openShares(
  shares: readonly Share[],
  place: Place | undefined,
  { roots, buckets }: JobHost,
  contentOf: (ref: ContentRef) => Content,
  signal: AbortSignal,
): AsyncGenerator<Input | SkipItem> {
  for (const share of shares) {
    const { index } = share;
    if (place && index < place.index) continue;
    if ('skip' in share) {
      yield { type: 'skip', skip: share.skip };
    } else if ('content' in share) {
      yield { type: 'input', name: share.name, index, content: contentOf(share.content) };
    } else if ('objects' in share) {
      const first = index === place?.index ? share.objects.findIndex(({ key }) => key === place.object?.key) : 0;
      yield* buckets.open(share, share.objects.slice(first), signal);
    } else {
      const top = await roots.locate(share.path);
      // A file that was finished may have gone since, and that is no reason for a skip.
      const files = share.files.filter(({ name }) => index !== place?.index || name >= place.name);
      for (let start = 0; start < files.length; start += FILES_AHEAD) {
        const walks = files.slice(start, start + FILES_AHEAD).map(({ name, below }) => {
          const path = resolve(top, below);
          return walkPacked(roots, path, name, index, lookAt(roots, path));
        });
        for (const found of walks) {
          for await (const entry of found) {
            // Only a folder gives runs.
            if (entry.type === 'files') for (let i = 0; i < fileCountOf(entry.list); i++) yield inputAt(entry, i);
            else yield entry;
          }
        }
      }
    }
  }
}
