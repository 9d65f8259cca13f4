/**
 * Finds a checkpoint's place among a job's inputs. Folders are listed again and may have changed, so the place is a
 * name in their order rather than a count of files.
 */
import { stat } from 'node:fs/promises';
import { skipItem, type Input, type Inputs, type SkipItem } from '../../inputs/input.js';
import type { Checkpoint, Place } from '../store/job-record.js';

export interface Remainder {
  readonly inputs: Inputs;
  /** They begin with the checkpoint's own input, as it was. Otherwise a skip stands for that one. */
  readonly isContinued: boolean;
}

export type Identity = Pick<Place, 'file' | 'object'>;

/** What tells whether a file under a root, or an object, is still the one that was begun. */
export async function identify(input: Input): Promise<Identity> {
  if (input.object) return { object: input.object };
  const path = pathOf(input);
  if (path === undefined) return {};
  const stats = await stat(Buffer.from(path, 'latin1')).catch(() => undefined);
  return { file: { path, stamp: `${input.content.length}:${stats?.mtimeMs ?? ''}` } };
}

/** `listed` begins with the input of the request that the place is in and, in a dataset, with its part; in S3, with its object. */
export async function seek(
  listed: AsyncGenerator<Input | SkipItem>,
  { place, totals }: Checkpoint,
  signal: AbortSignal,
): Promise<Remainder> {
  const reported = new Set(totals.skipped.map(({ input }) => input));
  const first: (Input | SkipItem)[] = [];
  let reached: Input | undefined;
  while (!reached) {
    signal.throwIfAborted();
    const next = await listed.next();
    if (next.done) break;
    const entry = next.value;
    if (entry.type === 'skip') {
      // One that is new counts wherever it is: a folder that cannot be listed any more may hide unscanned files.
      if (entry.skip.input > place.name || !reported.has(entry.skip.input)) first.push(entry);
    } else if (isBefore(entry, place)) {
      entry.content.close();
    } else {
      reached = entry;
    }
  }

  const isFound = reached?.index === place.index && reached.part === place.part && reached.name === place.name;
  const isContinued = isFound && (await isUnchanged(reached!, place));
  if (!isContinued && !first.some((entry) => entry.type === 'skip' && entry.skip.input === place.name)) {
    const message = `The ${place.object ? 'object' : 'file'} ${isFound ? 'changed' : 'went away'} while the job was interrupted: scan it again.`;
    first.unshift(skipItem(place.name, 'unreadable', message));
  }
  if (reached && (isContinued || !isFound)) first.push(reached);
  else reached?.content.close();
  return { inputs: concat(first, listed), isContinued };
}

function isBefore(input: Input, { index, part, name, file, object }: Place): boolean {
  if (input.index !== index || input.part !== part) return false;
  // A dataset sorts its objects by name. Elsewhere the order is the server's, which was asked to begin at the place.
  if (!file) return object !== undefined && part !== undefined && input.name < name;
  // Names that are not UTF-8 can look alike. For others the path says nothing, since a root may have moved.
  return input.name === name ? name.includes('\ufffd') && pathOf(input) !== file.path : input.name < name;
}

/** Hits from the old bytes cannot be taken back, so a changed file is good only if none of it was reported. */
async function isUnchanged(input: Input, { file, object, position }: Place): Promise<boolean> {
  if (position === 0) return true;
  if (object) return object.etag !== '' && input.object?.etag === object.etag && input.object.size === object.size;
  return !file || (await identify(input)).file?.stamp === file.stamp;
}

function pathOf({ content }: Input): string | undefined {
  const source = content.source(0, 0);
  return source.kind === 'file' ? source.path : undefined;
}

async function* concat(first: readonly (Input | SkipItem)[], rest: Inputs): Inputs {
  yield* first;
  yield* rest;
}
