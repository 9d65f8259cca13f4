/** What `hitstream redact` reads, and where each copy goes. No copy is ever written over an input. */
import { createReadStream, existsSync, fstatSync, realpathSync, statSync, type Stats } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { explaining } from '../../base/errors.js';
import { Roots } from '../../inputs/files/roots.js';
import { walk } from '../../inputs/files/walk.js';
import { defaultName, inputsOf, type Input, type SkipItem } from '../../inputs/input.js';
import { matcherOf } from '../scan/exclude-patterns.js';
import { inputOfFile, isGitData, Pipe } from '../scan/files.js';
import { isWithin, STANDARD_INPUT } from '../scan/place.js';
import type { StreamTarget } from '../scan/workload.js';
import { notify } from '../terminal.js';
import { reasonOf } from '../user-files.js';
import type { RedactFlags } from './flags.js';

export interface Copy {
  readonly source: Input | StreamTarget | SkipItem;
  /** Nothing for standard output. */
  readonly destination: string | undefined;
  /** Not everyone may read its source. */
  readonly isPrivate: boolean;
}

interface Given {
  readonly path: string;
  readonly stats: Stats;
  readonly pipe: Pipe | undefined;
}

const isSameFile = (a: Stats, b: Stats | undefined): boolean => a.isFile() && a.dev === b?.dev && a.ino === b.ino;
const isPrivate = (stats: Stats | undefined): boolean => stats?.isFile() === true && (stats.mode & 0o004) === 0;
const statIfAny = (path: string | Buffer): Stats | undefined => statSync(path, { throwIfNoEntry: false });

/** Where a path leads, or would once it is made. */
function realPathOf(path: string): string {
  const absolute = resolve(path);
  return existsSync(absolute) ? realpathSync(absolute) : join(realPathOf(dirname(absolute)), basename(absolute));
}

export class Copies {
  private readonly given: readonly Given[];
  private readonly folders: readonly string[];
  private readonly isToFolder: boolean;

  /** Throws before anything is written if the paths and `--output` do not fit. */
  constructor(
    paths: readonly string[],
    private readonly flags: RedactFlags,
  ) {
    const { output } = flags;
    const found = (paths.length > 0 ? [...new Set(paths)] : [STANDARD_INPUT]).map((path) => ({
      path,
      stats: explaining(
        `${path} cannot be read`,
        () => (path === STANDARD_INPUT ? fstatSync(0) : statSync(path)),
        reasonOf,
      ),
    }));
    this.folders = found.flatMap(({ path, stats }) => (stats.isDirectory() ? realpathSync(path) : []));
    if (output === undefined && this.folders.length > 0)
      throw new Error('A folder needs --output, a folder for its copy');
    const isFolderNamed = output !== undefined && (output.endsWith(sep) || statIfAny(output)?.isDirectory() === true);
    this.isToFolder = output !== undefined && (found.length > 1 || this.folders.length > 0 || isFolderNamed);
    if (this.isToFolder && statIfAny(resolve(output!))?.isDirectory() === false)
      throw new Error(`--output must be a folder for these inputs, and ${output!} is a file`);
    this.given = found.map((one) => ({ ...one, pipe: undefined }));
    const destinations = found.map(({ path }) => this.destinationOf(path));
    if (this.isToFolder && new Set(destinations).size < found.length)
      throw new Error('Two inputs have the same name, so their copies would too: redact them one by one');
    for (const destination of destinations) this.checkApart(destination);
    this.given = found.map(({ path, stats }) => {
      const isPipe = path === STANDARD_INPUT || !(stats.isFile() || stats.isDirectory());
      const open = (): Pipe => new Pipe(path === STANDARD_INPUT ? process.stdin : createReadStream(path), path);
      return { path, stats, pipe: isPipe ? open() : undefined };
    });
  }

  async arePipesSmall(): Promise<boolean> {
    return (await Promise.all(this.given.map(async ({ pipe }) => pipe?.endsSoon() ?? true))).every(Boolean);
  }

  async *list(): AsyncGenerator<Copy> {
    for (const [index, { path, stats, pipe }] of this.given.entries()) {
      const [name, destination] = [this.nameOf(path), this.destinationOf(path)];
      if (pipe) {
        yield {
          source: { type: 'stream', name, index, chunks: pipe.chunks },
          destination,
          isPrivate: isPrivate(stats),
        };
      } else if (stats.isDirectory()) {
        yield* this.listFolder(path, destination!);
      } else {
        const source = await inputOfFile(realpathSync(path), stats, name, index);
        yield { source, destination, isPrivate: isPrivate(stats) };
      }
    }
  }

  /** Links can lead a destination anywhere, so each is checked again before it is written. */
  checkApart(destination: string | undefined): void {
    const stats = destination === undefined ? fstatSync(1) : statIfAny(destination);
    const real = destination === undefined ? undefined : realPathOf(destination);
    const overlaps = (folder: string): boolean => isWithin(folder, real!) || isWithin(real!, folder);
    if (this.given.some((one) => isSameFile(one.stats, stats)) || (real !== undefined && this.folders.some(overlaps)))
      throw new Error(`${destination ?? 'Standard output'} is or overlaps an input, which is never written over`);
  }

  close(): void {
    for (const { pipe } of this.given) pipe?.close();
  }

  private async *listFolder(path: string, folder: string): AsyncGenerator<Copy> {
    const real = realpathSync(path);
    const place = { gitRoot: undefined, base: real, folder: real, namedFolders: [] };
    const isExcluded = matcherOf(this.flags.exclude ?? [], place, []);
    const isLeftOut = (name: string, isFolder: boolean): boolean => {
      if (!isGitData(name)) return isExcluded(name, isFolder);
      notify('note', `${join(path, name)} is left out, since git's history cannot be redacted`);
      return true;
    };
    const roots = await Roots.open([real]);
    for await (const item of walk(roots, Buffer.from(real).toString('latin1'), '', 0, { isExcluded: isLeftOut })) {
      for (const source of item.type === 'files' ? inputsOf(item) : [item]) {
        if (source.type === 'link') {
          notify('note', `${join(path, source.name)} is left out: it is a link that is broken or leaves the folder`);
          continue;
        }
        const name = source.type === 'skip' ? source.skip.input : source.name;
        const stats = source.type === 'skip' ? undefined : statIfAny(join(real, name));
        yield { source, destination: join(folder, name), isPrivate: isPrivate(stats) };
      }
    }
  }

  private nameOf(path: string): string {
    return path === STANDARD_INPUT ? (this.flags.name ?? defaultName(0)) : path;
  }

  /** A lone folder's files go straight into the output. */
  private destinationOf(path: string): string | undefined {
    const { output } = this.flags;
    const isWhole = !this.isToFolder || (this.given.length === 1 && this.folders.length === 1);
    return isWhole ? output : join(output!, basename(resolve(this.nameOf(path))));
  }
}
