/**
 * zip, read from the front, since a stream has no end to start from. Other programs trust the central directory at the
 * end instead, so that is checked against what was met: where they differ, something may have gone unscanned.
 */
import { crc32 } from 'node:zlib';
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
  /** Where the directory that last listed it begins. */
  listedIn?: number;
}

const RECORDS = [LOCAL, CENTRAL, END, END_64, LOCATOR_64];
const END_BYTES = 22;
const END_64_BYTES = 56;
const LOCATOR_BYTES = 20;

export async function unpackZip(archive: Archive): Promise<void> {
  const { reader, shell, budget } = archive;
  /** By the offset of the local header. */
  const met = new Map<number, LocalHeader>();
  /** Offsets may count from the start of the current zip, of the first, or of the file. */
  const bases = [reader.position, reader.position, 0];
  /** The directory in hand. A zip that was edited in place may have kept earlier ones. */
  const directory = { start: -1, end: -1 };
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
      if (reader.position !== directory.end) {
        if (directory.start >= 0 && !(await budget.countEntry())) break;
        directory.start = reader.position;
      }
      const entry = await readEntry(reader, CENTRAL);
      if (!entry) break;
      directory.end = reader.position;
      const locals = bases.flatMap((base) => met.get(base + entry.localOffset) ?? []);
      await checkListed(archive, entry, locals, directory.start);
    } else if (!(await readEndRecord(archive, signature))) {
      break;
    } else if (signature === END) {
      if (signatureAt(await reader.peek(4), 0) !== LOCAL) return;
      bases[0] = reader.position;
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

/** `locals` are the members that the entry may mean. */
async function checkListed(archive: Archive, entry: ZipEntry, locals: LocalHeader[], directory: number): Promise<void> {
  const { shell, budget } = archive;
  const nameCrc = crc32(entry.name.bytes);
  const fitting = locals.filter(
    ({ listedIn, method, packedSize = entry.packedSize }) =>
      listedIn !== directory && method === entry.method && packedSize === entry.packedSize,
  );
  const local = fitting.find((each) => each.nameCrc === nameCrc) ?? fitting[0];
  if (local?.nameCrc !== nameCrc) await addToShell(shell, entry.name);
  await addToShell(shell, entry.extra, entry.comment);
  if (local) return void (local.listedIn = directory);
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
