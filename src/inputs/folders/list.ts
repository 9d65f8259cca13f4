/** Lists folders, and finds each file's size, inode, times and signature with one open. */
import { createHash } from 'node:crypto';
import { closeSync, constants, fstatSync, lstatSync, openSync, readSync, statfsSync } from 'node:fs';
import { FilePacker, stampsOf, timesOf } from '../../protocol/file-list.js';
import {
  STEP_CHILDREN,
  type Child,
  type ListedPath,
  type Listing,
  type ListTask,
  type StepRequest,
} from '../../protocol/listing.js';
import type { Signature } from '../../protocol/signatures.js';
import { describeFileError } from '../../protocol/source.js';
import { signatureOfEnds } from '../../formats/signature.js';
import { EDGE_BYTES, endsPdf, mayHideArchive, TAIL_BYTES } from '../../formats/tail.js';
import { childrenOf, fileInfoOf, isFolder, mayBeUnsized, withSeparator } from './children.js';
import { holdFolder, toPath, type HeldFolder } from './exact.js';
import { isUnchanged, SnapshotWriter } from './snapshot.js';

/** The folders that are left in a step's own folder are shared out over this many steps. Those further down seldom hold as much. */
const [SHARES, DEEPER_SHARES] = [4, 2];
/** Without O_NONBLOCK, a pipe put in the file's place would hang the thread. */
const OPEN_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;
/** Where `stat` alone does not tell of a change. */
const STALE_FILE_SYSTEMS = new Set([
  // NFS, SMB, CIFS, 9P and FUSE may answer from a cache that only opening the file refreshes.
  0x6969, 0xfe534d42, 0xff534d42, 0x01021997, 0x65735546,
  // proc, sysfs and cgroup2 make their files up as they are read.
  0x9fa0, 0x62656572, 0x63677270,
]);

const head = Buffer.alloc(EDGE_BYTES);
const tail = Buffer.alloc(TAIL_BYTES);

export function list({ steps, hidden }: ListTask): Listing[] {
  return steps.map((step): Listing => {
    if (step.snapshot && isUnchanged(step.snapshot, hidden)) return { type: 'unchanged' };
    if (step.digest) {
      const writer = new SnapshotWriter();
      if (digestOf(new StepLister(step, hidden, writer).run()) === step.digest)
        return { type: 'unchanged', snapshot: writer.take(hidden) };
    }
    const found = new StepLister(step, hidden).run();
    const digest = digestOf(found);
    return digest === step.digest ? { type: 'unchanged' } : { type: 'new', found, digest };
  });
}

/** Of all but the signatures, which change only when the stamps do. */
function digestOf(found: readonly ListedPath[]): string {
  const digest = createHash('sha256');
  for (const next of found) {
    if (next.type === 'files') digest.update(`${next.paths as string}\0`, 'latin1').update(stampsOf(next));
    else digest.update(JSON.stringify(next));
  }
  return digest.digest('base64');
}

/** Lists one step: as much of a folder and those below it as its quota allows. The rest become further steps. */
class StepLister {
  private readonly found: ListedPath[] = [];
  private readonly files = new FilePacker();
  private readonly prefix: string;
  private readonly began = Date.now();
  private quota: number;

  /** With a `snapshot` to write, it opens no file and holds no folder: it only tells whether anything has changed. */
  constructor(
    private readonly step: StepRequest,
    private readonly hidden: readonly string[],
    private readonly snapshot?: SnapshotWriter,
  ) {
    this.prefix = withSeparator(step.folder);
    this.quota = step.isDeep ? step.quota : 0;
  }

  run(): ListedPath[] {
    const { children } = this.step;
    this.listFolder('', children === undefined ? undefined : (JSON.parse(children) as Child[]));
    this.endFiles();
    return this.found;
  }

  /** `folder` is empty, or ends in a slash. */
  private listFolder(folder: string, only?: readonly Child[]): void {
    const path = this.prefix + folder;
    let held: HeldFolder | undefined;
    try {
      if (this.snapshot) {
        const { type } = statfsSync(toPath(path));
        if (STALE_FILE_SYSTEMS.has(type)) throw new Error('its files must be opened');
        this.snapshot.addFolder(path, type);
      } else held = holdFolder(path);
      const prefix = held?.prefix ?? path;
      const children = only ?? childrenOf(path, prefix, this.hidden);
      if (!only)
        for (const child of children)
          if (typeof child !== 'string') this.snapshot?.addOther(path + child.name, child.info);
      this.visit(folder, prefix, children);
    } catch (error) {
      this.addUnreadable(folder.slice(0, -1), error);
    } finally {
      held?.close();
    }
  }

  private visit(folder: string, held: string, children: readonly Child[]): void {
    for (let i = 0; i < children.length; i++) {
      const child = children[i]!;
      if (this.quota <= (this.step.isDeep && isFolder(child) ? 0 : -STEP_CHILDREN)) {
        this.leave(folder, children.slice(i));
        return;
      }
      this.quota--;
      if (typeof child !== 'string') this.add({ type: 'other', path: folder + child.name, info: child.info });
      else if (!isFolder(child)) this.inspect(folder + child, held + child);
      else if (this.step.isDeep) this.listFolder(folder + child);
      else this.add({ type: 'step', path: folder + child.slice(0, -1) });
    }
  }

  private leave(folder: string, rest: readonly Child[]): void {
    const shares = folder === '' ? SHARES : DEEPER_SHARES;
    const maxFolders = this.step.isDeep ? Math.ceil(rest.filter(isFolder).length / shares) : Infinity;
    for (let start = 0, end = 0; start < rest.length; start = end) {
      for (let folders = 0; end < rest.length && end - start < STEP_CHILDREN; end++) {
        if (isFolder(rest[end]!) && folders++ === maxFolders) break;
      }
      this.add({ type: 'step', path: folder.slice(0, -1), children: JSON.stringify(rest.slice(start, end)) });
    }
  }

  private inspect(path: string, heldPath: string): void {
    let fd: number | undefined;
    try {
      if (!this.snapshot) fd = openSync(toPath(heldPath), OPEN_FLAGS);
      const stats = fd === undefined ? lstatSync(toPath(heldPath)) : fstatSync(fd);
      const { size, ino } = stats;
      this.snapshot?.add(heldPath, stats);
      if (!stats.isFile()) this.add({ type: 'other', path, info: { type: 'special' } });
      else if (fd !== undefined && mayBeUnsized(stats) && (size > 0 || readSync(fd, head, 0, 1, 0) > 0))
        this.add({ type: 'other', path, info: fileInfoOf(this.prefix + path, stats, this.began) });
      else
        this.files.add(path, fd === undefined ? 'plain' : sniff(fd, size, path), size, ino, timesOf(stats, this.began));
    } catch (error) {
      this.addUnreadable(path, error);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }

  private addUnreadable(path: string, error: unknown): void {
    this.snapshot?.spoil();
    this.add({ type: 'other', path, info: { type: 'unreadable', message: describeFileError(error) } });
  }

  private add(next: ListedPath): void {
    this.endFiles();
    this.found.push(next);
  }

  private endFiles(): void {
    const files = this.files.take();
    if (files) this.found.push({ type: 'files', ...files });
  }
}

function sniff(fd: number, size: number, path: string): Signature {
  const length = size > 0 ? readSync(fd, head, 0, EDGE_BYTES, 0) : 0;
  const first = length === EDGE_BYTES ? head : head.subarray(0, length);
  if (size <= length) return signatureOfEnds(first, first, path);
  // Of text, only a little of the end is read: any archive there has a NUL.
  if (!mayHideArchive(first)) {
    const end = tail.subarray(0, readSync(fd, tail, 0, EDGE_BYTES, Math.max(0, size - EDGE_BYTES)));
    if (!end.includes(0) && !endsPdf(end)) return signatureOfEnds(first, undefined, path);
  }
  const last = tail.subarray(0, readSync(fd, tail, 0, TAIL_BYTES, Math.max(0, size - TAIL_BYTES)));
  // Text that ends in other bytes is rare, so all that was read of it is searched, as when it is named.
  return signatureOfEnds(
    size === last.length && !first.includes(0) && last.includes(0) ? last : first,
    last,
    path,
    size,
  );
}
