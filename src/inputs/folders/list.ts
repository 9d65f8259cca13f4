/** Lists folders, and finds each file's size, inode and signature with one open. */
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { FilePacker } from '../../protocol/file-list.js';
import type { Child, Item, Listing, ListTask, Step } from '../../protocol/listing.js';
import type { Signature } from '../../protocol/signatures.js';
import { describeFileError } from '../../protocol/source.js';
import { HEAD_BYTES, signatureOf } from '../formats/signature.js';
import { mayHideZip, TAIL_BYTES } from '../formats/zip-tail.js';
import { childrenOf, isFolder, withSeparator } from './children.js';
import { holdFolder, toPath, type HeldFolder } from './exact.js';

/** How many entries a step takes past its quota, and the most that it leaves to any one other step. */
export const PORTION = 256;
/** The folders that are left in a step's own folder are shared out over this many steps. Those further down seldom hold as much. */
const SHARES = 4;
/** Without O_NONBLOCK, a pipe put in the file's place would hang the thread. */
const OPEN_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;

const head = Buffer.alloc(HEAD_BYTES);
const tail = Buffer.alloc(TAIL_BYTES);

export function list(task: ListTask): Listing[] {
  return task.steps.map((step) => new StepLister(step, task).run());
}

class StepLister {
  private readonly items: Item[] = [];
  private readonly files = new FilePacker();
  private readonly prefix: string;
  private quota: number;

  constructor(
    private readonly step: Step,
    private readonly task: ListTask,
  ) {
    this.prefix = withSeparator(step.folder);
    this.quota = step.isDeep ? task.quota : 0;
  }

  run(): Listing {
    const fault = this.listFolder('', this.step.children);
    if (fault !== undefined) return { fault };
    this.endFiles();
    return { items: this.items };
  }

  /** `folder` is empty, or ends in a slash. Gives the reason if it cannot be listed. */
  private listFolder(folder: string, leftOver?: readonly Child[]): string | undefined {
    let held: HeldFolder | undefined;
    try {
      held = holdFolder(this.prefix + folder);
      this.visit(folder, held.prefix, leftOver ?? childrenOf(this.prefix + folder, held.prefix, this.task.hidden));
      return undefined;
    } catch (error) {
      return describeFileError(error);
    } finally {
      held?.close();
    }
  }

  private visit(folder: string, held: string, children: readonly Child[]): void {
    for (let i = 0; i < children.length; i++) {
      const child = children[i]!;
      if (this.quota <= (this.step.isDeep && isFolder(child) ? 0 : -PORTION)) {
        this.leave(folder, children.slice(i));
        return;
      }
      this.quota--;
      if (typeof child !== 'string') this.add({ path: folder + child.name, oddity: child.oddity });
      else if (isFolder(child)) this.enter(folder + child);
      else this.inspect(folder + child, held + child);
    }
  }

  private enter(folder: string): void {
    const path = folder.slice(0, -1);
    const fault = this.step.isDeep ? this.listFolder(folder) : undefined;
    if (!this.step.isDeep) this.add({ path });
    else if (fault !== undefined) this.add({ path, oddity: { kind: 'unreadable', message: fault } });
  }

  private leave(folder: string, rest: readonly Child[]): void {
    const maxFolders = this.step.isDeep && folder === '' ? Math.ceil(rest.filter(isFolder).length / SHARES) : Infinity;
    let children: Child[] | undefined;
    let folders = 0;
    for (const child of rest) {
      if (!children || children.length === PORTION || (isFolder(child) && folders === maxFolders)) {
        [children, folders] = [[], 0];
        this.add({ path: folder.slice(0, -1), children });
      }
      children.push(child);
      folders += Number(isFolder(child));
    }
  }

  private inspect(path: string, heldPath: string): void {
    let fd: number | undefined;
    try {
      fd = openSync(toPath(heldPath), OPEN_FLAGS);
      const stats = fstatSync(fd);
      if (stats.isFile()) this.files.add(path, sniff(fd, stats.size), stats);
      else this.add({ path, oddity: { kind: 'special' } });
    } catch (error) {
      this.add({ path, oddity: { kind: 'unreadable', message: describeFileError(error) } });
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }

  private add(item: Item): void {
    this.endFiles();
    this.items.push(item);
  }

  private endFiles(): void {
    const files = this.files.take();
    if (files) this.items.push(files);
  }
}

function sniff(fd: number, size: number): Signature {
  const length = size > 0 ? readSync(fd, head, 0, HEAD_BYTES, 0) : 0;
  const first = length === HEAD_BYTES ? head : head.subarray(0, length);
  if (size <= length) return signatureOf(first, first);
  if (!mayHideZip(first)) return signatureOf(first);
  return signatureOf(first, tail.subarray(0, readSync(fd, tail, 0, TAIL_BYTES, Math.max(0, size - TAIL_BYTES))));
}
