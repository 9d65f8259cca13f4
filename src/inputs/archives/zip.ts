/**
 * zip, read from the front, since a stream has no end to start from. Other programs trust the central directory at the
 * end instead, so that is checked against what was met: where they differ, something may have gone unscanned.
 */
import { crc32 } from 'node:zlib';
import { CUT_SHORT, type Archive } from './archive.js';
import type { Chunks, Reader } from './reader.js';
import { unpackMember } from './zip-member.js';
import {
  CENTRAL,
  END,
  END_64,
  LOCAL,
  LOCATOR_64,
  readEntry,
  readWide,
  SIGNATURE_START,
  signatureAt,
  type Span,
  type ZipEntry,
} from './zip-records.js';

/** What is remembered of a member until the central directory names it. */
interface Met {
  readonly nameCrc: number;
  readonly method: number;
  readonly packedSize: number | undefined;
}

const RECORDS = [LOCAL, CENTRAL, END, END_64, LOCATOR_64];
const END_BYTES = 22;
const END_64_BYTES = 56;
const LOCATOR_BYTES = 20;

export function unpackZip(archive: Archive): Promise<void> {
  return new ZipParser(archive).run();
}

class ZipParser {
  /** By the offset of the local header. */
  private readonly met = new Map<number, Met>();
  /** Where the current zip begins, if several are joined end to end. */
  private base = 0;
  private hasEnded = false;

  constructor(private readonly archive: Archive) {}

  async run(): Promise<void> {
    const { archive } = this;
    const { reader, shell, budget } = archive;
    while (!budget.isSpent) {
      const signature = signatureAt(await reader.peek(4), 0);
      if (this.hasEnded) {
        if (signature !== LOCAL) return;
        [this.base, this.hasEnded] = [reader.position, false];
      }
      if (reader.available === 0) break;
      if (!RECORDS.includes(signature)) await shell.copy(reader, upToRecord(reader));
      else if (!(await this.readRecord(signature))) break;
    }
    archive.skip('damaged', CUT_SHORT);
  }

  /** Returns whether to go on. */
  private async readRecord(signature: number): Promise<boolean> {
    const { reader, budget } = this.archive;
    if (signature === LOCAL || signature === CENTRAL) {
      const entry = (signature === CENTRAL || (await budget.countEntry())) && (await readEntry(reader, signature));
      if (entry) await (signature === LOCAL ? this.readMember(entry) : this.checkListed(entry));
      return Boolean(entry);
    }
    const length = signature === END ? END_BYTES : signature === END_64 ? END_64_BYTES : LOCATOR_BYTES;
    if (!(await budget.countEntry()) || (await reader.peek(length)).length < length) return false;
    const record = reader.take(length);
    // A zip64 record's own size, less the fixed part, is that of its extensible data.
    const rest = signature === END ? record.readUInt16LE(20) : signature === END_64 ? readWide(record, 4) - 44 : 0;
    const end = reader.position + rest;
    await this.archive.shell.copy(reader, reader.stream(rest));
    this.hasEnded = signature === END;
    return reader.position >= end;
  }

  private async readMember(entry: ZipEntry): Promise<void> {
    await this.addToShell(entry.name, entry.extra);
    const packedSize = await unpackMember(this.archive, entry);
    this.met.set(entry.localOffset, { nameCrc: crc32(entry.name.bytes), method: entry.method, packedSize });
  }

  private async checkListed(entry: ZipEntry): Promise<void> {
    const { archive, met } = this;
    const offset = this.base + entry.localOffset;
    const local = met.get(offset);
    met.delete(offset);
    if (local?.nameCrc !== crc32(entry.name.bytes)) await this.addToShell(entry.name);
    await this.addToShell(entry.extra, entry.comment);
    if (local?.method === entry.method && (local.packedSize ?? entry.packedSize) === entry.packedSize) return;
    // A bomb lists the same bytes many times. Its claims count, so that the list need not be read to its end.
    if (await archive.budget.countEntry()) await archive.budget.spend(entry.size);
    archive.skip('damaged', 'Its central directory lists members that are not where it says, or that overlap.');
  }

  private async addToShell(...spans: Span[]): Promise<void> {
    for (const { offset, bytes } of spans) if (bytes.length > 0) await this.archive.shell.add(offset, bytes);
  }
}

async function* upToRecord(reader: Reader): Chunks<void> {
  for (;;) {
    const bytes = await reader.peek(4);
    let at = bytes.indexOf(SIGNATURE_START);
    while (at >= 0 && !RECORDS.includes(signatureAt(bytes, at))) at = bytes.indexOf(SIGNATURE_START, at + 1);
    // The last three bytes may begin a signature.
    const isLast = at >= 0 || bytes.length < 4;
    yield reader.take(at >= 0 ? at : isLast ? bytes.length : bytes.length - 3);
    if (isLast) return;
  }
}
