/** What a shard is to scan. Opening it checks it against this node's own roots and buckets. */
import { basename, dirname, resolve } from 'node:path';
import { prefixBelow } from '../../inputs/files/walk.js';
import type { Content, ScanItem } from '../../inputs/input.js';
import { openInputs, type Openable, type PathInput } from '../../inputs/open.js';
import type { S3Object } from '../../inputs/s3/client.js';
import { toText } from '../../protocol/file-list.js';
import type { Skip } from '../../protocol/skip.js';
import type { JobHost } from '../jobs/run.js';
import type { ContentRef, Place } from '../store/job-record.js';

/** What a shard has of the request's input at `index`. It is stored as JSON, and told apart by its fields only here. */
export type ShardInput = { readonly index: number } & (
  | { readonly skip: Skip }
  | { readonly link: string }
  | { readonly name: string; readonly content: ContentRef }
  | { readonly path: string; readonly files: ListedFile[] }
  | { readonly name: string; readonly s3: string; readonly objects: S3Object[] }
);

export interface ListedFile {
  readonly name: string;
  /** From where the input's `path` leads, which may differ between nodes. The bytes of the path, as Latin-1. */
  readonly below: string;
}

/** Joins it to the last one, if both are files or objects of the same input. */
export function addInput(inputs: ShardInput[], input: ShardInput): void {
  const last = inputs.at(-1)?.index === input.index ? inputs.at(-1) : undefined;
  if (last && 'files' in last && 'files' in input) last.files.push(...input.files);
  else if (last && 'objects' in last && 'objects' in input) last.objects.push(...input.objects);
  else inputs.push(input);
}

/** With a checkpoint's `place`, it leaves out the inputs before that. */
export async function* openShard(
  inputs: readonly ShardInput[],
  place: Place | undefined,
  host: JobHost,
  contentOf: (ref: ContentRef) => Content,
  signal: AbortSignal,
): AsyncGenerator<ScanItem> {
  const openable: Openable[] = [];
  for (const input of inputs) {
    const { index } = input;
    if (place && index < place.index) continue;
    if ('skip' in input) {
      openable.push({ type: 'skip', skip: input.skip });
    } else if ('link' in input) {
      openable.push({ type: 'link', name: input.link });
    } else if ('content' in input) {
      openable.push({ type: 'input', name: input.name, index, content: contentOf(input.content) });
    } else if ('objects' in input) {
      const first = index === place?.index ? input.objects.findIndex(({ key }) => key === place.object?.key) : 0;
      const objects = input.objects.slice(first).map((object) => host.buckets.listed(input, object));
      openable.push({ type: 'items', open: () => host.buckets.fetch(objects, signal) });
    } else {
      // A file that was finished may have gone since, and that is no reason for a skip.
      const files = input.files.filter(({ name }) => index !== place?.index || name >= place.name);
      openable.push(...byFolder(input, await host.roots.locate(input.path), files));
    }
  }
  yield* openInputs(openable, host, () => signal);
}

/** Neighbours in a folder are opened together, as a list. A file that is named after a link to it is opened alone. */
function byFolder({ path, index }: Pick<PathInput, 'path' | 'index'>, top: string, files: ListedFile[]): PathInput[] {
  const inputs: (PathInput & { options?: { only: string[] } })[] = [];
  let folder: string | undefined;
  for (const { name, below } of files) {
    const base = basename(below);
    const prefix = name.slice(0, name.lastIndexOf('/') + 1);
    const last = inputs.at(-1);
    if (below === '' || prefixBelow(prefix) + toText(base) !== name) {
      inputs.push({ type: 'path', path, realPath: resolve(top, below), name, index });
    } else if (last?.options && last.name === prefix && folder === dirname(below)) {
      last.options.only.push(base);
    } else {
      folder = dirname(below);
      const realPath = resolve(top, folder);
      inputs.push({ type: 'path', path, realPath, name: prefix, index, options: { only: [base] } });
    }
  }
  return inputs;
}
