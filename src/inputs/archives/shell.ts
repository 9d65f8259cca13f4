/** Gathers the bytes of an archive that belong to no member, as segments with a line feed between them. */
import { MiB } from '../../base/limits.js';
import { leadingZeros, type Reader } from '../reader.js';
import type { ViewWriter } from './output.js';

const SEPARATOR = Buffer.from('\n');
/** A decoder that fails may still ask for bytes this far back. */
const REACH_BYTES = 4 * MiB;

export class Shell {
  /** For each segment, its offset in the shell and then that in the archive. */
  readonly segments: number[] = [];
  /** A document's shell is all of it, and counts as an input. */
  isDocument = false;
  private length = 0;
  /** The offset in the archive at which the last segment may go on. */
  private openEnd = -1;

  constructor(
    protected readonly reader: Reader,
    private readonly view: ViewWriter,
  ) {}

  /** Adds a segment of its own. */
  async add(offset: number, bytes: Buffer): Promise<void> {
    this.openEnd = -1;
    await this.extend(offset, bytes);
    this.openEnd = -1;
  }

  /** The same, without the NULs around it. */
  async addTrimmed(offset: number, bytes: Buffer): Promise<void> {
    const start = leadingZeros(bytes);
    let end = bytes.length;
    while (end > start && bytes[end - 1] === 0) end--;
    if (end > start) await this.add(offset + start, bytes.subarray(start, end));
  }

  /** Goes on with the last segment if that came from `extend` and ends at `offset`. */
  async extend(offset: number, bytes: Buffer): Promise<void> {
    if (bytes.length === 0) return;
    await this.continueAt(offset);
    await this.view.write(bytes);
    this.length += bytes.length;
    this.openEnd += bytes.length;
  }

  /** Extends it with `chunks`, each of which has just been taken from the archive. */
  async copy(chunks: AsyncIterable<Buffer>): Promise<void> {
    for await (const bytes of chunks) await this.extend(this.reader.position - bytes.length, bytes);
  }

  isOpenAt(offset: number): boolean {
    return this.openEnd === offset;
  }

  /** Makes the next bytes in the view stand for those from `offset` on. */
  async continueAt(offset: number): Promise<void> {
    if (this.isOpenAt(offset)) return;
    if (this.length > 0) {
      await this.view.write(SEPARATOR);
      this.length++;
    }
    this.segments.push(this.length, offset);
    this.openEnd = offset;
  }
}

/** For a file that only holds archives, such as a script. Spaces stand for their members, so its lines stay as they were. */
export class WholeShell extends Shell {
  /** It is a file in its own right, and its bytes count among those scanned. */
  override isDocument = true;
  /** The bytes from `settledTo` on. */
  private readonly unsettled: Buffer[] = [];
  private settledTo = 0;

  /** Is given all the file's bytes, as they are read. */
  async see(bytes: Buffer): Promise<void> {
    this.unsettled.push(Buffer.from(bytes));
    await this.blankTo(this.reader.position - REACH_BYTES);
  }

  override add(offset: number, bytes: Buffer): Promise<void> {
    return this.extend(offset, bytes);
  }

  override async extend(offset: number, bytes: Buffer): Promise<void> {
    await this.blankTo(offset);
    await super.extend(offset, bytes);
    while (this.settledTo < offset + bytes.length) this.settle(offset + bytes.length);
  }

  async blankTo(end: number): Promise<void> {
    while (this.settledTo < end) await super.extend(this.settledTo, blank(this.settle(end)));
  }

  private settle(end: number): Buffer {
    const bytes = this.unsettled[0]!.subarray(0, end - this.settledTo);
    this.unsettled[0] = this.unsettled[0]!.subarray(bytes.length);
    if (this.unsettled[0].length === 0) this.unsettled.shift();
    this.settledTo += bytes.length;
    return bytes;
  }
}

/** For bytes that have been scanned as they are. */
export class NoShell extends Shell {
  override extend(): Promise<void> {
    return Promise.resolve();
  }
}

/** Puts spaces in place of all but line feeds. */
export function blank(bytes: Buffer): Buffer {
  for (let at = 0; at < bytes.length; at++) if (bytes[at] !== 0x0a) bytes[at] = 0x20;
  return bytes;
}
