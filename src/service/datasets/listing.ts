/** Lists a dataset's parts: the files that each comes to now, with stamps that tell whether their bytes have changed. */
import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import pLimit from 'p-limit';
import type { Roots } from '../../inputs/files/roots.js';
import { walk } from '../../inputs/files/walk.js';
import type { Input } from '../../inputs/input.js';
import { signatureOfFile } from '../../inputs/unpack/sniff.js';
import type { FileTimes } from '../../protocol/file-list.js';
import type { Skip } from '../../protocol/skip.js';
import type { FileSource } from '../../protocol/source.js';
import type { Part, S3Part } from '../store/dataset-record.js';
import type { DatasetRecords } from '../store/store.js';

export interface Item {
  readonly input: Input;
  /** Changes whenever the bytes may have. */
  readonly stamp: string;
}

/** The references that may be read. */
export interface Locations {
  /** The real path of each `path` part that is under a root. */
  readonly paths: ReadonlyMap<Part, string>;
  readonly inBuckets: readonly S3Part[];
}

export const PARALLEL_LOOKUPS = 64;
/** File times move in ticks: of the kernel's clock or, where they are whole seconds, of the file system's. */
const TICK_MS = 20;
const COARSE_TICK_MS = 2000 + TICK_MS;

export class Listing {
  /** The parts that are one file, whose heads need no second look while their stamps hold. */
  private readonly known = new Map<Part, Item>();

  constructor(
    private readonly roots: Roots,
    private readonly records: DatasetRecords,
  ) {}

  /** For each part, what it comes to. Those in S3 are left empty. */
  async list(parts: readonly Part[], locations: Locations, signal: AbortSignal): Promise<(Item | Skip)[][]> {
    return pLimit(PARALLEL_LOOKUPS).map(parts, async (part) => {
      signal.throwIfAborted();
      const path = locations.paths.get(part);
      const known = this.known.get(part);
      const isCurrent = known && ('content' in part || (path !== undefined && (await isUnchanged(known, path))));
      return isCurrent ? [known] : this.listAfresh(part, path, signal);
    });
  }

  private async listAfresh(part: Part, path: string | undefined, signal: AbortSignal): Promise<(Item | Skip)[]> {
    const found: (Item | Skip)[] = [];
    if ('content' in part) {
      const input: Input = {
        type: 'input',
        name: part.name,
        index: 0,
        content: await this.records.content(part.content),
      };
      found.push({
        input: await withSignature(input),
        stamp: `${part.content.file}:${part.content.start}+${part.content.length}`,
      });
    } else if (path !== undefined) {
      const listedAt = Date.now();
      for await (const entry of walk(this.roots, path, part.name, 0)) {
        signal.throwIfAborted();
        if (entry.type === 'skip') {
          found.push(entry.skip);
          continue;
        }
        const stamp = stampOf(sourceOf(entry).inode, entry.content.length, entry.times!, listedAt);
        found.push({ input: entry.signature ? entry : await withSignature(entry), stamp });
      }
    }
    const [first] = found;
    const isOneFile = first && !('code' in first) && first.input.name === part.name && first.input.signature;
    if (isOneFile && found.length === 1) this.known.set(part, first);
    else this.known.delete(part);
    return found;
  }
}

async function isUnchanged({ input, stamp }: Item, path: string): Promise<boolean> {
  if (sourceOf(input).path !== path) return false;
  const listedAt = Date.now();
  const stats = await stat(Buffer.from(path, 'latin1')).catch(() => undefined);
  return stats !== undefined && stampOf(stats.ino, stats.size, stats, listedAt) === stamp;
}

function stampOf(inode: number, size: number, { mtimeMs, ctimeMs }: FileTimes, listedAt: number): string {
  // A second edit within the same tick would leave the times as they are, so such a file is never taken as known.
  const isFresh = ctimeMs > listedAt - (ctimeMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS);
  return isFresh ? randomUUID() : `${inode}:${size}:${mtimeMs}:${ctimeMs}`;
}

function sourceOf({ content }: Input): FileSource {
  return content.source(0, 0) as FileSource;
}

/** A file that cannot be read gets none, and is left for the scan to report. */
async function withSignature(input: Input): Promise<Input> {
  const signature = await signatureOfFile(sourceOf(input), input.content.length);
  return signature ? { ...input, signature } : input;
}
