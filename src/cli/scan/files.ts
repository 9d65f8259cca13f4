/** Files, folders and pipes as a workload. */
import { createReadStream, realpathSync, type Stats } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import { PassThrough, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { MiB } from '../../base/limits.js';
import { fileInput, measured } from '../../inputs/files/file-input.js';
import { Roots } from '../../inputs/files/roots.js';
import { walk } from '../../inputs/files/walk.js';
import { fileInfoOf } from '../../inputs/folders/children.js';
import { defaultName, type Input, type SkipItem } from '../../inputs/input.js';
import { fileCountOf } from '../../protocol/file-list.js';
import { notify } from '../terminal.js';
import { reasonOf } from '../user-files.js';
import { isWithin, nameOf, STANDARD_INPUT, statOf, type Place } from './place.js';
import { LARGE_BYTES, lookAhead, MAX_LISTED_AHEAD, sizeOf, type Target, type Workload } from './workload.js';

export interface Selection {
  readonly place: Place;
  readonly paths: readonly string[];
  readonly isExcluded: (name: string, isFolder: boolean) => boolean;
}

interface OnDisk {
  readonly type: 'folder' | 'file';
  readonly realPath: string;
  readonly stats: Stats;
}

type PathArgument = { readonly name: string; readonly index: number } & (
  OnDisk | { readonly type: 'pipe'; readonly pipe: Pipe }
);

/** A pipe that ends within these is a small input. */
const PIPE_PREVIEW_BYTES = 4 * MiB;
const PIPE_PATIENCE_MS = 200;

export async function fileWorkload(selection: Selection, stdinName: string | undefined): Promise<Workload> {
  const { place, isExcluded } = selection;
  const seen = new Set<string>();
  const given = selection.paths.flatMap((path, index): PathArgument[] => {
    const key = path === STANDARD_INPUT ? path : resolve(path);
    if (seen.has(key)) return [];
    seen.add(key);
    if (path === STANDARD_INPUT)
      return [{ type: 'pipe', name: stdinName ?? defaultName(index), index, pipe: new Pipe(process.stdin, path) }];
    const stats = statOf(path);
    const isFolder = stats.isDirectory();
    if (!isFolder && !stats.isFile())
      return [{ type: 'pipe', name: path, index, pipe: new Pipe(createReadStream(path), path) }];
    const name = nameOf(place, path);
    return name !== '' && isExcluded(name, isFolder)
      ? []
      : [{ type: isFolder ? 'folder' : 'file', name, index, realPath: realpathSync(path), stats }];
  });
  const pipes = given.flatMap((one) => (one.type === 'pipe' ? [one.pipe] : []));
  const folders = given.flatMap((one) => (one.type === 'folder' ? [one] : []));
  // Links are followed within the repository and the scanned folders.
  const roots = await Roots.open([
    ...(place.gitRoot ? [place.gitRoot] : []),
    ...folders.map(({ realPath }) => realPath),
  ]);
  let hasNoted = false;
  function isLeftOut(name: string, isFolder: boolean): boolean {
    if (!isGitData(name)) return isExcluded(name, isFolder);
    if (!hasNoted) notify('note', "Git's history is left out. To scan it, use --git=--all");
    return (hasNoted = true);
  }

  async function* list(): AsyncGenerator<Target> {
    for (const one of given) {
      const { name, index } = one;
      if (one.type === 'pipe') {
        yield { type: 'stream', name, index, chunks: one.pipe.chunks };
        continue;
      }
      if (folders.some((folder) => isWalkedBy(folder, one))) continue;
      const { realPath, stats } = one;
      if (stats.isDirectory()) {
        yield* walk(roots, Buffer.from(realPath).toString('latin1'), name, index, { isExcluded: isLeftOut });
      } else {
        yield await inputOfFile(realPath, stats, name, index);
      }
    }
  }

  let bytes = 0;
  let count = 0;
  const [preview, ...arePipesSmall] = await Promise.all([
    lookAhead(
      list(),
      (target) =>
        (bytes += sizeOf(target)) >= LARGE_BYTES ||
        (count += target.type === 'files' ? fileCountOf(target.list) : 1) >= MAX_LISTED_AHEAD,
    ),
    ...pipes.map((pipe) => pipe.endsSoon()),
  ]);
  const isSmall = preview.isAll && arePipesSmall.every(Boolean);
  return {
    rounds: [{ targets: preview.items }],
    expectedBytes: isSmall ? bytes : Infinity,
    unit: 'byte',
    async measure(signal) {
      if (pipes.length > 0) return undefined;
      let total = 0;
      for await (const target of preview.isAll ? preview.seen : list()) {
        if (signal.aborted) return undefined;
        total += sizeOf(target);
      }
      return total;
    },
    close: () => pipes.forEach((pipe) => pipe.close()),
  };
}

export const isGitData = (name: string): boolean => /(^|\/)\.git$/.test(name);

/** For a file that was named, and not found by a walk. */
export async function inputOfFile(
  realPath: string,
  stats: Stats,
  name: string,
  index: number,
): Promise<Input | SkipItem> {
  const info = fileInfoOf(Buffer.from(realPath).toString('latin1'), stats, Date.now());
  const input = fileInput(info, name, index);
  return info.isUnsized ? measured(input) : input;
}

/** Whether the walk of another folder comes to this path anyway. */
function isWalkedBy(folder: OnDisk, { realPath }: OnDisk): boolean {
  const way = relative(folder.realPath, realPath);
  return way !== '' && isWithin(folder.realPath, realPath) && !way.split(sep).includes('.git');
}

export class Pipe {
  readonly chunks = new PassThrough({ highWaterMark: PIPE_PREVIEW_BYTES });

  constructor(
    private readonly stream: Readable,
    path: string,
  ) {
    // Whoever reads the chunks gets the error.
    this.chunks.on('error', () => undefined);
    stream.on('error', (error) => this.chunks.destroy(new Error(`${path} cannot be read: ${reasonOf(error)}`)));
    stream.pipe(this.chunks);
  }

  async endsSoon(): Promise<boolean> {
    const patience = new AbortController();
    // Not `AbortSignal.timeout`, whose timer would let the process end while a full pipe is paused.
    const timer = setTimeout(() => patience.abort(), PIPE_PATIENCE_MS);
    await finished(this.stream, { writable: false, signal: patience.signal }).catch(() => undefined);
    clearTimeout(timer);
    return !patience.signal.aborted;
  }

  close(): void {
    this.stream.destroy();
  }
}
