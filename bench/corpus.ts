/** The benchmark's inputs. Each is made on all cores when first needed, and found again by later runs in its folder. */
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { KiB, MiB } from '../src/base/limits.js';
import type { Chore } from './corpus-thread.js';
import { accessLog, makeLog, type EscapedLog } from './logs.js';
import { deal, onThreads } from './threads.js';

export interface Files {
  readonly paths: readonly string[];
  readonly bytes: number;
}

interface Source {
  /** A copy of the source files, and a file that holds them end to end. */
  readonly tree: string;
  readonly whole: string;
  readonly count: number;
  readonly bytes: number;
}

const SOURCE_NAME = /\.(py|pyi|pyx|[cm]?[jt]s|json|[ch](pp)?|cc|cuh?|inl|rs|go|java|md|rst|txt|ya?ml|toml|cmake)$/;
const FILES_PER_FOLDER = 100;
const CORES = availableParallelism();

function* sourceFiles(folder: string): Generator<string> {
  for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.isDirectory()) yield* sourceFiles(join(folder, entry.name));
    else if (entry.isFile() && SOURCE_NAME.test(entry.name)) yield join(folder, entry.name);
  }
}

export async function doChores(chores: readonly Chore[]): Promise<void> {
  await onThreads('./corpus-thread.js', deal(chores, CORES));
}

export class Corpus {
  constructor(
    private readonly folders: readonly string[],
    private readonly maxBytes: number,
    private readonly home: string,
  ) {}

  /** The distinct source: the folders' files, until they run out or reach the size. */
  source(): Promise<Source> {
    return this.cached('source', [], async (folder) => {
      const [tree, whole] = [join(folder, 'tree'), join(folder, 'whole')];
      const chores: Chore[] = [];
      let bytes = 0;
      for (const [index, root] of this.folders.entries()) {
        for (const from of sourceFiles(root)) {
          if (bytes >= this.maxBytes) break;
          chores.push({
            kind: 'copy',
            from,
            to: join(tree, String(index), relative(root, from)),
            whole,
            offset: bytes,
          });
          bytes += statSync(from).size;
        }
      }
      if (bytes === 0) throw new Error(`there are no source files in ${this.folders.join(', ')}`);
      writeFileSync(whole, '');
      await doChores(chores);
      return { tree, whole, count: chores.length, bytes };
    });
  }

  /** The original files, named as often as it takes to reach the size. */
  async smallFiles(): Promise<Files & { count: number }> {
    const { tree, count, bytes } = await this.source();
    const times = Math.ceil(this.maxBytes / bytes);
    return { paths: new Array<string>(times).fill(tree), bytes: times * bytes, count: times * count };
  }

  /** The source, repeated if need be, in files of at most 64 MiB. The peers need at least one for each core. */
  joined(bytes: number, minFiles = CORES, isOneLine = false): Promise<Files> {
    return this.cached('joined', [bytes, minFiles, isOneLine], async (folder) => {
      const { whole } = await this.source();
      const step = Math.min(64 * MiB, Math.ceil(bytes / minFiles));
      const paths = numbered(folder, Math.ceil(bytes / step), '');
      const lengthOf = (i: number): number => Math.min(step, bytes - i * step);
      await doChores(
        paths.map((to, i) => ({ kind: 'cut', to, whole, offset: i * step, bytes: lengthOf(i), isOneLine })),
      );
      return { paths, bytes };
    });
  }

  /** Gzipped logs that now and then name a domain from `list`. `bytes` counts them unpacked. */
  logs(bytes: number, list: string): Promise<Files> {
    return this.cached('logs', [bytes], async (folder) => {
      const paths = numbered(folder, Math.max(4 * CORES, Math.ceil(bytes / (16 * MiB))), '.log.gz');
      const each = Math.ceil(bytes / paths.length);
      await doChores(paths.map((to, seed) => ({ kind: 'log', to, bytes: each, seed, list })));
      return { paths, bytes: each * paths.length };
    });
  }

  escapedLogs(log: EscapedLog, bytes: number): Promise<Files> {
    return this.cached('escaped-logs', [log, bytes], async (folder) => {
      const paths = numbered(folder, 2 * CORES, '.log');
      const each = Math.ceil(bytes / paths.length);
      await doChores(paths.map((to, seed) => ({ kind: 'escaped log', to, log, bytes: each, seed })));
      return { paths, bytes: each * paths.length };
    });
  }

  /** A log that names exactly this many IP addresses, each a hit of `pii`. */
  accessLog(addresses: number): Promise<Files> {
    return this.cached('access-log', [addresses], async (folder) => {
      const path = join(folder, 'access.log');
      await writeFile(path, accessLog(addresses));
      return { paths: [path], bytes: statSync(path).size };
    });
  }

  /** Files of 1 KB in folders of a hundred. The first of each folder holds a made-up token. */
  tinyFiles(count: number): Promise<Files & { tokens: number }> {
    return this.cached('tiny-files', [count], async (folder) => {
      const log = makeLog(count * KiB, 0, ['listed.example']);
      for (let i = 0; i < count; i++) {
        const inner = join(folder, String(Math.floor(i / FILES_PER_FOLDER)));
        const content = log.subarray(i * KiB, (i + 1) * KiB);
        if (i % FILES_PER_FOLDER === 0) {
          mkdirSync(inner);
          content.write(` ghp_${String(i).padStart(36, 'aB3')} `);
        }
        writeFileSync(join(inner, `${i}.log`), content);
      }
      return { paths: [folder], bytes: log.length, tokens: Math.ceil(count / FILES_PER_FOLDER) };
    });
  }

  private async cached<T>(name: string, settings: unknown[], make: (folder: string) => Promise<T>): Promise<T> {
    const key = JSON.stringify([this.folders.map((folder) => resolve(folder)), this.maxBytes, settings]);
    const folder = join(this.home, `${name}-${hash('sha256', key).slice(0, 8)}`);
    const note = `${folder}.json`;
    if (!existsSync(note)) {
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(folder, { recursive: true });
      writeFileSync(note, JSON.stringify(await make(folder)));
    }
    return JSON.parse(readFileSync(note, 'utf8')) as T;
  }
}

function numbered(folder: string, count: number, extension: string): string[] {
  return Array.from({ length: count }, (_, i) => join(folder, `part-${i}${extension}`));
}
