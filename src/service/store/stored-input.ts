/** Stored inputs have no `type` and no `index`. This is the one place that tells them apart by their fields. */
import type { Skip } from '../../protocol/skip.js';
import type { ContentRef, DatasetPin, JobInput } from './job-record.js';

export type StoredInput = { readonly name: string; readonly index: number } & (
  | { readonly type: 'path'; readonly path: string }
  | { readonly type: 's3'; readonly s3: string }
  | { readonly type: 'content'; readonly content: ContentRef }
  | { readonly type: 'dataset'; readonly dataset: DatasetPin }
  | { readonly type: 'skip'; readonly skip: Skip }
);

export function withType(input: JobInput, index: number): StoredInput {
  if ('path' in input) return { type: 'path', index, ...input };
  if ('s3' in input) return { type: 's3', index, ...input };
  if ('content' in input) return { type: 'content', index, ...input };
  if ('dataset' in input) return { type: 'dataset', index, ...input };
  return { type: 'skip', index, name: input.name, skip: { input: input.name, ...input.skip } };
}

export function contentsOf(inputs: readonly StoredInput[]): ContentRef[] {
  return inputs.flatMap((input) => (input.type === 'content' ? input.content : []));
}
