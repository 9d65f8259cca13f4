/**
 * What a step's files, folders and links were like when it was last found unchanged. While they all are still like
 * that, so is its listing, and no folder has to be read: adding, removing or renaming a child moves a folder's times.
 */
import { lstatSync, type Stats } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { timesOf } from '../../protocol/file-list.js';
import type { PathInfo } from '../../protocol/listing.js';
import { examine } from './children.js';
import { toPath } from './exact.js';

/** Those that are known to keep a folder's times so: ext2 to ext4, XFS, Btrfs, tmpfs, OverlayFS, ZFS and F2FS. */
const EXACT_FILE_SYSTEMS = new Set([0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010]);

type Contents = [hidden: string, paths: (string | Buffer)[], stamps: Float64Array, others: [string, string][]];

export class SnapshotWriter {
  private readonly paths: Contents[1] = [];
  private readonly stamps: number[] = [];
  private readonly others: Contents[3] = [];
  private readonly began = Date.now();
  private isSound = true;

  /** Call before it is read. */
  addFolder(path: string, fileSystem: number): void {
    this.isSound &&= EXACT_FILE_SYSTEMS.has(fileSystem);
    if (this.isSound) this.add(path, lstatSync(toPath(path)));
  }

  add(path: string, stats: Stats): void {
    this.isSound &&= timesOf(stats, this.began).nonce === 0;
    this.paths.push(toPath(path));
    this.stamps.push(stats.dev, stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs);
  }

  /** A link can come to lead elsewhere without any change to its folder. */
  addOther(path: string, info: PathInfo): void {
    this.others.push([path, JSON.stringify(info)]);
  }

  /** Something was seen that no stamp stands for. */
  spoil(): void {
    this.isSound = false;
  }

  /** In shared memory, so that it passes through the HTTP thread without a copy. */
  take(hidden: readonly string[]): Uint8Array | undefined {
    if (!this.isSound) return undefined;
    const bytes = serialize([
      hidden.join('\0'),
      this.paths,
      new Float64Array(this.stamps),
      this.others,
    ] satisfies Contents);
    return Buffer.from(new SharedArrayBuffer(bytes.length)).fill(bytes);
  }
}

export function isUnchanged(snapshot: Uint8Array, hidden: readonly string[]): boolean {
  const [wasHidden, paths, stamps, others] = deserialize(snapshot) as Contents;
  const isAsStamped = (path: string | Buffer, i: number): boolean => {
    const { dev, ino, size, mtimeMs, ctimeMs } = lstatSync(path);
    const at = 5 * i;
    return (
      dev === stamps[at] &&
      ino === stamps[at + 1] &&
      size === stamps[at + 2] &&
      mtimeMs === stamps[at + 3] &&
      ctimeMs === stamps[at + 4]
    );
  };
  try {
    const isAsBefore = ([path, json]: [string, string]): boolean => JSON.stringify(examine(path, true)) === json;
    return wasHidden === hidden.join('\0') && paths.every(isAsStamped) && others.every(isAsBefore);
  } catch {
    return false;
  }
}
