/** Opens the inputs of a job. */
import { mapBreathing } from '../../base/breathe.js';
import type { Content, Input, ScanItem } from '../../inputs/input.js';
import { openInputs, type Openable } from '../../inputs/open.js';
import { withType, type ContentRef, type JobInput, type Place, type StoredInput } from '../store/job-record.js';
import type { JobHost } from './run.js';

/** With a checkpoint's `place`, they begin at its input and, within that, at its part of a dataset or its object. */
export async function* openJobInputs(
  inputs: readonly JobInput[],
  place: Place | undefined,
  host: JobHost,
  contentOf: (ref: ContentRef) => Content | Promise<Content>,
  signal: AbortSignal,
): AsyncGenerator<ScanItem> {
  function openable(input: StoredInput): Openable {
    const { name, index } = input;
    const within = index === place?.index ? place : undefined;
    if (input.type === 'content') {
      const open = async (): Promise<Input[]> => [
        { type: 'input', name, index, content: await contentOf(input.content) },
      ];
      return { type: 'items', open };
    }
    if (input.type === 'dataset') {
      const use = { name, index, where: input.where, firstPart: within?.part };
      return { type: 'items', open: () => host.datasets.open(input.dataset, use, signal) };
    }
    return input.type === 's3' ? { ...input, from: within?.object?.key } : input;
  }
  const first = place?.index ?? 0;
  const rest = await mapBreathing(inputs.slice(first), (input, i) => openable(withType(input, first + i)));
  yield* openInputs(rest, host, () => signal);
}
