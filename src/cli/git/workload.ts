/**
 * The index, or a range of commits, as a workload. Whole files are scanned, so that lines and matches over several of
 * them are right. Hits are rare, so a diff is made only of a file that has one.
 */
import { existsSync } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { skipItem } from '../../inputs/input.js';
import type { Hit } from '../../protocol/hit.js';
import type { Selection } from '../scan/files.js';
import { nameOf } from '../scan/place.js';
import { lookAhead, MAX_LISTED_AHEAD, type Round, type Target, type Workload } from '../scan/workload.js';
import { notify } from '../terminal.js';
import { Blobs, totalSize } from './blobs.js';
import {
  addedLines,
  changeSetsOf,
  isShallow,
  listCommits,
  listStaged,
  type Change,
  type ChangeSet,
  type LineRange,
} from './changes.js';
import { LfsObjects, MAX_POINTER_BYTES, pointerIn } from './lfs.js';
import { Messages } from './messages.js';
import { fetchMissing } from './partial-clone.js';
import { commitsIn, isWholeHistory, type Range } from './range.js';
import { taggedFiles } from './tagged.js';

/** As far as git itself looks for a NUL. */
const SNIFFED_BYTES = 8000;
/** UTF-16 and gzip need not have a NUL, and their lines are not git's either. */
const OTHER_LINES = ['fffe', 'feff', '1f8b'];

/** Without a `range`, the index. */
export async function gitWorkload(
  { place, paths, isExcluded }: Selection,
  range: Range | undefined,
): Promise<Workload> {
  const root = place.base;
  const commits = range === undefined ? undefined : await commitsIn(root, range);
  if (commits && (await isShallow(root)))
    notify('warning', 'This clone is shallow, so its older commits are not scanned');
  const isWhole = range !== undefined && isWholeHistory(range);
  const tops = paths.map((path) => ({ path, name: nameOf(place, path), isKnown: existsSync(path) }));

  function isChosen({ name, blob, oldBlobs, isRenamed }: Change): boolean {
    const above = tops.filter((top) => top.name === '' || `${name}/`.startsWith(`${top.name}/`));
    for (const top of above) top.isKnown = true;
    const hasChanged = blob === undefined || isRenamed || !oldBlobs.includes(blob);
    return hasChanged && (tops.length === 0 || above.length > 0) && !isExcluded(name, false);
  }

  if (commits) await fetchMissing(root, commits, isChosen);
  const tagged = isWhole && tops.length === 0 ? (await taggedFiles(root)).filter(isChosen) : [];
  const listing = commits ? listCommits(root, commits) : await listStaged(root);
  async function* chosen(): AsyncGenerator<ChangeSet> {
    const unseen = new Set(tagged.map(({ blob }) => blob));
    for await (const set of changeSetsOf(listing)) {
      const changes = set.changes.filter(isChosen);
      for (const { blob } of changes) unseen.delete(blob);
      yield { commit: set.commit, changes };
    }
    if (unseen.size > 0) yield { commit: undefined, changes: tagged.filter(({ blob }) => unseen.has(blob)) };
    const unknown = tops.find((top) => !top.isKnown);
    if (unknown) throw new Error(`${unknown.path} cannot be scanned: it is neither on disk nor among the changes`);
  }

  let count = 0;
  const preview = await lookAhead(chosen(), ({ changes }) => (count += 1 + changes.length) >= MAX_LISTED_AHEAD);
  const seenBlobs = preview.seen.flatMap(({ changes }) => changes.flatMap(({ blob }) => blob ?? []));
  const expectedBytes = preview.isAll ? await totalSize(root, seenBlobs) : Infinity;
  const blobs = new Blobs(root);
  async function* rounds(): AsyncGenerator<Round> {
    const messages = commits && tops.length === 0 ? await Messages.open(root, blobs) : undefined;
    const repository = { root, blobs, lfs: new LfsObjects(root), messages };
    for await (const set of preview.items) yield roundOf(repository, set);
    if (messages && isWhole) yield { targets: messages.ofOtherTags() };
  }
  return {
    rounds: rounds(),
    expectedBytes,
    unit: commits ? 'commit' : 'byte',
    measure: async () => commits?.length ?? (preview.isAll ? expectedBytes : undefined),
    close() {
      listing.close();
      blobs.close();
    },
  };
}

export function contentOf(root: string, files: Change[]): { targets: Round['targets']; close(): void } {
  const blobs = new Blobs(root);
  const repository = { root, blobs, lfs: new LfsObjects(root), messages: undefined };
  return { targets: roundOf(repository, { commit: undefined, changes: files }).targets, close: () => blobs.close() };
}

interface Repository {
  readonly root: string;
  readonly blobs: Blobs;
  readonly lfs: LfsObjects;
  /** Unless paths narrow the scan. */
  readonly messages: Messages | undefined;
}

function roundOf({ root, blobs, lfs, messages }: Repository, { commit, changes }: ChangeSet): Round {
  const binaries = new Set<Change>();
  let diffed: { change: Change; perParent: LineRange[][] } | undefined;

  async function* sniffed(change: Change, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let head = Buffer.alloc(0);
    for await (const chunk of chunks) {
      if (head.length < SNIFFED_BYTES) {
        head = Buffer.concat([head, chunk.subarray(0, SNIFFED_BYTES - head.length)]);
        if (head.includes(0) || OTHER_LINES.includes(head.toString('hex', 0, 2))) binaries.add(change);
      }
      yield chunk;
    }
  }

  async function targetOf(change: Change, index: number): Promise<Target> {
    const { name, blob, oldBlobs } = change;
    const stream = (chunks: AsyncIterable<Buffer>): Target => ({
      type: 'stream',
      name,
      index,
      chunks: sniffed(change, chunks),
    });
    if (!blob) return skipItem(name, 'unreadable', 'It has a conflict that is not resolved.');
    // A file that has only moved adds no line, but a rule may be about its new name.
    if (oldBlobs.includes(blob)) return stream(Readable.from([]));
    const opened = await blobs.open(blob);
    if (!opened) return skipItem(name, 'unreadable', 'The repository does not have its content.');
    if (opened.size > MAX_POINTER_BYTES) return stream(opened.chunks);
    const bytes = await buffer(opened.chunks);
    const pointer = pointerIn(bytes);
    if (!pointer) return stream(Readable.from([bytes]));
    binaries.add(change);
    const content = await lfs.open(pointer);
    return content
      ? stream(content)
      : skipItem(name, 'unreadable', 'Its content is in Git LFS: run `git lfs fetch --all` first.');
  }

  async function* targets(): AsyncGenerator<Target> {
    for (const [index, change] of changes.entries()) yield await targetOf(change, index);
    if (messages && commit) yield* messages.ofCommit(commit, changes.length);
  }

  async function isWanted(hit: Hit): Promise<boolean> {
    const change = changes[hit.inputIndex];
    // A message, an archive's member, a hit on the path alone and a binary file have no lines in a diff, so they are reported.
    if (hit.input !== change?.name || hit.end === 0 || binaries.has(change)) return true;
    if (diffed?.change !== change) {
      const diffs = change.oldBlobs.flatMap((old) => (old ? [addedLines(root, old, change.blob!)] : []));
      diffed = { change, perParent: await Promise.all(diffs) };
    }
    // A match that ends with a line feed does not touch the line after it.
    const lastLine = hit.endColumn === 1 ? Math.max(hit.line, hit.endLine - 1) : hit.endLine;
    return diffed.perParent.every((ranges) => ranges.some(([first, last]) => first <= lastLine && hit.line <= last));
  }

  return { targets: changes.length > 0 || messages ? targets() : [], commit, isWanted };
}
