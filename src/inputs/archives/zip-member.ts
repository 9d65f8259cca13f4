/** The data of one zip member. */
import { crc32 } from 'node:zlib';
import { Reader, type Chunks } from '../reader.js';
import { BAD_CHECKSUM, CORRUPT, CUT_SHORT, type Archive } from './archive.js';
import { inflate, type Inflated } from './inflate.js';
import { Kept } from './kept.js';
import { readDescriptor, upToDescriptor } from './zip-descriptor.js';
import { DEFLATED, pathOf, signatureAt, STORED, type ZipEntry } from './zip-records.js';

/** Returns how many bytes its data took, unless it is damaged. */
export async function unpackMember(archive: Archive, entry: ZipEntry): Promise<number | undefined> {
  const { reader, shell } = archive;
  const path = pathOf(entry);
  const start = reader.position;
  let found: Inflated | undefined;
  if (entry.isEncrypted || (entry.method !== STORED && entry.method !== DEFLATED)) {
    if (entry.isEncrypted) archive.skip('encrypted', 'It is encrypted.', path);
    else archive.skip('unsupported', `It is packed with zip method ${entry.method}, not stored or deflated.`, path);
    await shell.copy(rawData(reader, entry));
  } else {
    const content = new Reader(
      (async function* () {
        found = yield* dataOf(archive, entry);
      })(),
    );
    const isFolder = path.endsWith('/') && (await content.peek()).length === 0;
    if (!isFolder) await archive.member(content, path);
  }

  if (archive.budget.isSpent) return undefined;
  // What the deflate stream left of the stated size, where a search for the next header could go astray.
  if (!entry.hasDescriptor) await shell.copy(reader.stream(start + entry.packedSize - reader.position));
  const packedSize = reader.position - start;
  const stated = entry.hasDescriptor ? await readDescriptor(reader, packedSize, entry.isZip64) : entry;
  if (found?.outcome === 'corrupt') archive.skip('damaged', CORRUPT, path);
  else if (stated?.packedSize !== packedSize && (await reader.peek()).length === 0) archive.skip('damaged', CUT_SHORT);
  else if (!stated || (found && (found.crc !== stated.crc || found.size !== stated.size))) {
    archive.skip('damaged', BAD_CHECKSUM, path);
  } else return packedSize;
  return undefined;
}

function rawData(reader: Reader, entry: ZipEntry): Chunks<void> {
  return entry.hasDescriptor ? upToDescriptor(reader) : reader.stream(entry.packedSize);
}

async function* dataOf(archive: Archive, entry: ZipEntry): Chunks<Inflated> {
  const { reader, budget } = archive;
  if (entry.method === DEFLATED) {
    const kept = new Kept(archive);
    const found = yield* inflate(reader, budget, entry.hasDescriptor ? Infinity : entry.packedSize);
    // A descriptor's checksum is its first or second word.
    const next = entry.hasDescriptor ? await reader.peek(8) : undefined;
    const sums = next ? [signatureAt(next, 0), signatureAt(next, 4)] : [entry.crc];
    await kept.end(found.outcome !== 'ended' || !sums.includes(found.crc));
    return found;
  }
  let [size, crc] = [0, 0];
  for await (const bytes of rawData(reader, entry)) {
    if (bytes.length === 0) continue;
    size += bytes.length;
    crc = crc32(bytes, crc);
    yield bytes;
  }
  return { outcome: 'ended', size, crc };
}
