/**
 * zip, read from the front, since a stream has no end to start from. Other programs trust the central directory at the
 * end instead, so that is checked against what was met: where they differ, something may have gone unscanned.
 */
import { crc32 } from 'node:zlib';
import { MARK_BYTES, zipIn } from '../formats/embedded.js';
import { CUT_SHORT, type Archive } from './archive.js';
import type { Shell } from './shell.js';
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
interface LocalHeader {
  readonly nameCrc: number;
  readonly method: number;
  readonly packedSize: number | undefined;
}

const RECORDS = [LOCAL, CENTRAL, END, END_64, LOCATOR_64];
const END_BYTES = 22;
const END_64_BYTES = 56;
const LOCATOR_BYTES = 20;

/** What comes before it, such as the program of a self-extractor, goes to the shell. */
export async function unpackLateZip(archive: Archive): Promise<void> {
  await archive.shell.copy(archive.reader.upTo(zipIn, MARK_BYTES));
  await unpackZip(archive);
}

export async function unpackZip(archive: Archive): Promise<void> {
  const { reader, shell, budget } = archive;
  /** By the offset of the local header. */
  const met = new Map<number, LocalHeader>();
  /** Where the current zip begins, if it follows other bytes. */
  let base = reader.position;
  while (!budget.isSpent) {
    const signature = signatureAt(await reader.peek(4), 0);
    if (reader.available === 0) break;
    if (!RECORDS.includes(signature)) {
      // The last three bytes may begin a signature.
      await shell.copy(reader.upTo(recordIn, 3));
    } else if (signature === LOCAL) {
      const entry = (await budget.countEntry()) && (await readEntry(reader, LOCAL));
      if (!entry) break;
      await addToShell(shell, entry.name, entry.extra);
      const packedSize = await unpackMember(archive, entry);
      met.set(entry.localOffset, { nameCrc: crc32(entry.name.bytes), method: entry.method, packedSize });
    } else if (signature === CENTRAL) {
      const entry = await readEntry(reader, CENTRAL);
      if (!entry) break;
      // Some programs count offsets from the start of the file, and some from that of the zip.
      if (met.has(entry.localOffset) && !met.has(base + entry.localOffset)) base = 0;
      await checkListed(archive, entry, met.get(base + entry.localOffset));
      met.delete(base + entry.localOffset);
    } else if (!(await readEndRecord(archive, signature))) {
      break;
    } else if (signature === END) {
      if (signatureAt(await reader.peek(4), 0) !== LOCAL) return;
      base = reader.position;
    }
  }
  archive.skip('damaged', CUT_SHORT);
}

/** Returns whether to go on. */
async function readEndRecord({ reader, shell, budget }: Archive, signature: number): Promise<boolean> {
  const length = signature === END ? END_BYTES : signature === END_64 ? END_64_BYTES : LOCATOR_BYTES;
  if (!(await budget.countEntry()) || (await reader.peek(length)).length < length) return false;
  const record = reader.take(length);
  // A zip64 record's own size, less the fixed part, is that of its extensible data.
  const rest = signature === END ? record.readUInt16LE(20) : signature === END_64 ? readWide(record, 4) - 44 : 0;
  const end = reader.position + rest;
  await shell.copy(reader.stream(rest));
  return reader.position >= end;
}

async function checkListed(archive: Archive, entry: ZipEntry, local: LocalHeader | undefined): Promise<void> {
  const { shell, budget } = archive;
  if (local?.nameCrc !== crc32(entry.name.bytes)) await addToShell(shell, entry.name);
  await addToShell(shell, entry.extra, entry.comment);
  if (local?.method === entry.method && (local.packedSize ?? entry.packedSize) === entry.packedSize) return;
  // A bomb lists the same bytes many times. Its claims count, so that the list need not be read to its end.
  if (await budget.countEntry()) await budget.spend(entry.size);
  archive.skip('damaged', 'Its central directory lists members that are not where it says, or that overlap.');
}

async function addToShell(shell: Shell, ...spans: Span[]): Promise<void> {
  for (const { offset, bytes } of spans) if (bytes.length > 0) await shell.add(offset, bytes);
}

function recordIn(bytes: Buffer): number {
  let at = bytes.indexOf(SIGNATURE_START);
  while (at >= 0 && !RECORDS.includes(signatureAt(bytes, at))) at = bytes.indexOf(SIGNATURE_START, at + 1);
  return at;
}
