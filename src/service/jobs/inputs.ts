/** Opens the inputs of a job. */
import type { Content, ScanItem } from '../../inputs/input.js';
import { openInputs, type Openable } from '../../inputs/open.js';
import type { ContentRef, JobInput, Place } from '../store/job-record.js';
import { withType, type StoredInput } from '../store/stored-input.js';
import type { JobHost } from './run.js';

/** With a `place`, they begin as `seek` needs them. */
export function openJobInputs(
  inputs: readonly JobInput[],
  place: Place | undefined,
  host: JobHost,
  contentOf: (ref: ContentRef) => Content | Promise<Content>,
  signal: AbortSignal,
): AsyncGenerator<ScanItem> {
  function openable(input: StoredInput): Openable {
    const { name, index } = input;
    const within = index === place?.index ? place : undefined;
    switch (input.type) {
      case 'path':
        return input;
      case 's3':
        return { ...input, from: within?.object?.key };
      case 'skip':
        return { type: 'items', open: () => [input] };
      case 'content':
        return {
          type: 'items',
          open: async () => [{ type: 'input', name, index, content: await contentOf(input.content) }],
        };
      case 'dataset':
        return {
          type: 'items',
          open: () => host.datasets.open(input.dataset, { name, index, firstPart: within?.part }, signal),
        };
    }
  }
  return openInputs(inputs.map(withType).slice(place?.index).map(openable), host, () => signal);
}
