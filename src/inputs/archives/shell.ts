/** Gathers the bytes of an archive that belong to no member, as segments with a line feed between them. */
import { leadingZeros, type Reader } from '../reader.js';
import type { ViewWriter } from './output.js';

const SEPARATOR = Buffer.from('\n');

export class Shell {
  /** For each segment, its offset in the shell and then that in the archive. */
  readonly segments: number[] = [];
  /** A document's shell is all of it, and counts as an input. */
  isDocument = false;
  private length = 0;
  /** The offset in the archive at which the last segment may go on. */
  private openEnd = -1;

  constructor(
    private readonly reader: Reader,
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
