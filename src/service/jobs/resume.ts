/**
 * Finds a checkpoint's place among a job's inputs. Folders are listed again and may have changed, so the place is a
 * name in their order rather than a count of files.
 */
import {
  inputAt,
  skipItem,
  type Files,
  type Input,
  type Inputs,
  type ScanItem,
  type SkipItem,
} from '../../inputs/input.js';
import { fileCountOf, sliceList } from '../../protocol/file-list.js';
import type { CapUse } from '../../protocol/render.js';
import { FORMATS } from '../../protocol/signatures.js';
import type { Totals } from '../../protocol/summary.js';
import type { ScanPosition } from '../../scan/position.js';
import { skipsAmong, withSkips } from '../store/event-lines.js';
import type { Checkpoint, Place } from '../store/job-record.js';

/** Where a run begins. */
export interface Start {
  readonly inputs: Inputs;
  /** What earlier runs found, without anything that this one counts again. */
  readonly totals: Totals;
  /** Of the first input. */
  readonly ordinal: number;
  readonly capUsed?: CapUse;
  readonly knownHits?: number | undefined;
  readonly from?: ScanPosition | undefined;
}

/** What tells whether a file under a root, or an object, is still the one that was begun. */
export function identify(input: Input): Pick<Place, 'file' | 'object'> {
  if (input.object) return { object: input.object };
  return input.times ? { file: { path: pathOf(input)!, stamp: `${input.content.length}:${input.times.mtimeMs}` } } : {};
}

/** `listed` begins with the input of the request that the place is in and, in a dataset, with its part; in S3, with its object. */
export async function resume(
  checkpoint: Checkpoint,
  listed: AsyncGenerator<ScanItem>,
  committed: () => AsyncIterable<Buffer>,
  signal: AbortSignal,
): Promise<Start> {
  const { place, capUsed } = checkpoint;
  const { skips, reached: met, rest } = await seek(listed, place, signal);
  const isFound = met?.index === place.index && met.part === place.part && met.name === place.name;
  const reached = isFound ? withFormats(met, place) : met;
  const isContinued = isFound && isUnchanged(met, place);
  // A new skip counts even before the place: a folder that cannot be listed any more may hide unscanned files.
  const known = new Set<string>();
  const earlier = new Set(skips.map(({ skip }) => skip.input).filter((name) => name <= place.name));
  if (earlier.size > 0) for await (const { input } of skipsAmong(committed())) if (earlier.has(input)) known.add(input);
  const first: ScanItem[] = skips.filter(({ skip }) => !known.has(skip.input));
  if (!isContinued && !first.some((item) => item.type === 'skip' && item.skip.input === place.name)) {
    const message = `The ${place.object ? 'object' : 'file'} ${isFound ? 'changed' : 'went away'} while the job was interrupted: scan it again.`;
    first.unshift(skipItem(place.name, 'unreadable', message));
  }
  if (reached && (isContinued || !isFound)) first.push(reached);
  else reached?.content.close();

  const inputs = concat([...first, ...rest], listed);
  const again = isContinued && checkpoint.settled ? 'settled' : 'totals';
  const totals = await withSkips(checkpoint[again]!, committed);
  const used = capUsed?.[again] ?? totals.hitsByRule;
  if (!isContinued) {
    const counted = { ...totals, inputs: totals.inputs + Number(place.position === 0) };
    return { inputs, totals: counted, capUsed: used, ordinal: place.ordinal + 1 };
  }
  const from = place.resume && { ...place, input: reached!, resume: place.resume };
  return { inputs, totals, capUsed: used, ordinal: place.ordinal, knownHits: place.hitEvents, from };
}

/** An input goes on with the formats that it was begun with, or its members would not be the ones that were counted. */
function withFormats(input: Input, { position, formats = ['gzip', 'zip', 'tar'] }: Place): Input {
  return position === 0 || FORMATS.every((format) => formats.includes(format)) ? input : { ...input, formats };
}

/** Reads up to the first input that is not before the place. `rest` is what is left of its list. The links on the way have been counted. */
async function seek(
  listed: AsyncGenerator<ScanItem>,
  place: Place,
  signal: AbortSignal,
): Promise<{ skips: SkipItem[]; reached?: Input; rest: Files[] }> {
  const skips: SkipItem[] = [];
  // Not `for await`, which would end `listed` on return.
  for (let next = await listed.next(); !next.done; next = await listed.next()) {
    signal.throwIfAborted();
    const item = next.value;
    if (item.type === 'skip') {
      skips.push(item);
    } else if (item.type === 'input') {
      if (!isBefore(item, place)) return { skips, reached: item, rest: [] };
      item.content.close();
    } else if (item.type === 'files') {
      const count = fileCountOf(item.list);
      if (isBefore(inputAt(item, count - 1), place) && !place.name.includes('\ufffd')) continue;
      for (let i = 0; i < count; i++) {
        if (isBefore(inputAt(item, i), place)) continue;
        const rest = i + 1 < count ? [{ ...item, list: sliceList(item.list, i + 1), placement: undefined }] : [];
        return { skips, reached: inputAt(item, i), rest };
      }
    }
  }
  return { skips, rest: [] };
}

function isBefore(input: Input, { index, part, name, file, object }: Place): boolean {
  if (input.index !== index || input.part !== part) return false;
  // A dataset sorts its objects by name. Elsewhere the order is the server's, which was asked to begin at the place.
  if (!file) return object !== undefined && part !== undefined && input.name < name;
  // Names that are not UTF-8 can look alike. For others the path says nothing, since a root may have moved.
  return input.name === name ? name.includes('\ufffd') && pathOf(input) !== file.path : input.name < name;
}

/** Hits from the old bytes cannot be taken back, so a changed file is good only if none of it was reported. */
function isUnchanged(input: Input, { file, object, position }: Place): boolean {
  if (position === 0) return true;
  if (object) return object.etag !== '' && input.object?.etag === object.etag && input.object.size === object.size;
  return !file || identify(input).file?.stamp === file.stamp;
}

function pathOf({ content }: Input): string | undefined {
  const source = content.source(0, 0);
  return source.kind === 'file' ? source.path : undefined;
}

async function* concat(first: readonly ScanItem[], rest: Inputs): Inputs {
  yield* first;
  yield* rest;
}
