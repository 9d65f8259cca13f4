/** Opens the inputs of a job. */
import { walk } from '../../inputs/files/walk.js';
import { skipItem, type Content, type Input, type SkipItem } from '../../inputs/input.js';
import { s3RunAt } from '../../inputs/s3/buckets.js';
import type { ContentRef, JobInput, Place } from '../store/job-record.js';
import type { JobHost } from './run.js';

/** With a `place`, they begin as `seek` needs them. */
export async function* openInputs(
  inputs: readonly JobInput[],
  place: Place | undefined,
  host: JobHost,
  contentOf: (ref: ContentRef) => Content | Promise<Content>,
  signal: AbortSignal,
): AsyncGenerator<Input | SkipItem> {
  const first = place?.index ?? 0;
  for (const [index, input] of inputs.entries()) {
    if (index < first) continue;
    if ('skip' in input) {
      yield skipItem(input.name, input.skip.code, input.skip.message);
    } else if ('content' in input) {
      yield { type: 'input', name: input.name, index, content: await contentOf(input.content) };
    } else if ('dataset' in input) {
      const use = { name: input.name, index, firstPart: index === first ? place?.part : 0 };
      yield* await host.datasets.open(input.dataset, use, signal);
    } else if ('path' in input) {
      yield* walk(host.roots, await host.roots.locate(input.path), input.name, index);
    } else if (index === first || !('s3' in inputs[index - 1]!)) {
      const run = s3RunAt(inputs, index).map((next) =>
        next.index === first ? { ...next, from: place?.object?.key } : next,
      );
      yield* host.buckets.read(run, signal);
    }
  }
}
