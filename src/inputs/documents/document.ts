/** Unpacks a document: its text and its files become members, and all its other bytes stay to be scanned as they are. */
import { describeLimit, KiB } from '../../base/limits.js';
import type { Archive } from '../archives/archive.js';
import { blank } from '../archives/shell.js';
import { Reader, type Chunks } from '../reader.js';
import { readInProcess } from './processes.js';
import type { ReaderName, Sources } from './reading.js';

const CHUNK_BYTES = 256 * KiB;
/** What follows the last of these is no part of the document. */
const LAST_WORDS: Partial<Record<ReaderName, string>> = { pdf: '%%EOF', parquet: 'PAR1' };
const WITH_CELLS: readonly ReaderName[] = ['ooxml', 'opendocument', 'parquet', 'rtf'];

/** For a format that is read whole. */
export async function unpackWhole(archive: Archive, reader: ReaderName): Promise<void> {
  archive.shell.isDocument = true;
  const offset = archive.reader.position;
  const bytes = await gather(archive.reader.stream(), archive.limits.maxDocument);
  if (bytes.length > archive.limits.maxDocument) skipAsTooLarge(archive);
  else await addParts(archive, reader, new Map([['', bytes]]));
  const word = LAST_WORDS[reader];
  const last = !word || bytes.length > archive.limits.maxDocument ? -1 : bytes.lastIndexOf(word);
  const end = last > 0 ? last : bytes.length;
  await archive.shell.extend(offset, bytes.subarray(0, end));
  await archive.searched(offset + end, bytes.subarray(end), archive.reader.stream());
}

/** Copies chunks until they end or have more than `limit` bytes. */
export async function gather(chunks: AsyncIterator<Buffer>, limit: number): Promise<Buffer> {
  const copies: Buffer[] = [];
  for (let length = 0; length <= limit;) {
    const next = await chunks.next();
    if (next.done) break;
    copies.push(Buffer.from(next.value));
    length += next.value.length;
  }
  return Buffer.concat(copies);
}

export function skipAsTooLarge(archive: Archive, path?: string): void {
  archive.skip(
    'limit',
    `It is beyond ${describeLimit(archive.limits, 'maxDocument')}, so it was scanned as bytes.`,
    path,
  );
}

/** Afterwards, the sources have spaces in place of what the members stand for. Offsets and lines stay as they were. */
export async function addParts(archive: Archive, reader: ReaderName, sources: Sources, within?: string): Promise<void> {
  const { budget } = archive;
  const hasRoom = (): boolean => !budget.isSpent;
  if (!hasRoom()) return;
  const { parts, taken } = await readInProcess(archive, reader, sources);
  const pathOf = (path: string): string => (within === undefined ? path : `${within}!${path}`);
  for (const part of parts) {
    if (!(await budget.countEntry())) return;
    if (part.type === 'skip') {
      archive.skip(part.code, part.message, part.path === undefined ? within : pathOf(part.path));
    } else {
      const content = readerOf(archive, part.bytes.subarray(0, await budget.spend(part.bytes.length)));
      if (part.type === 'file') await archive.member(content, pathOf(part.path));
      else await archive.text(content, pathOf(part.path), WITH_CELLS.includes(reader));
    }
  }
  if (!hasRoom()) return;
  for (const [source, ranges] of taken) {
    const bytes = sources.get(source)!;
    for (let i = 0; i < ranges.length; i += 2)
      blank(bytes.subarray(Math.max(0, ranges[i]!), Math.max(0, ranges[i + 1]!)));
  }
}

export function readerOf(archive: Archive, bytes: Buffer, rest?: Reader): Reader {
  async function* chunks(): Chunks<void> {
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
      await archive.giveWay();
      yield bytes.subarray(at, at + CHUNK_BYTES);
    }
    if (rest) yield* rest.stream();
  }
  return new Reader(chunks());
}
