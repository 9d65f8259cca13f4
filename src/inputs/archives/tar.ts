/** tar. It reads on past end markers and bad headers, so archives joined end to end or damaged in the middle yield all they can. */
import { MiB } from '../../base/limits.js';
import { isArchive } from '../../protocol/signatures.js';
import { signatureOf } from '../../formats/signature.js';
import { BLOCK, MAP_BLOCK_GOES_ON, parseHeader, paxRecords, textIn, type TarHeader } from '../../formats/tar-header.js';
import { leadingZeros, Reader } from '../reader.js';
import { ANOTHER_FOLLOWS, CUT_SHORT, type Archive } from './archive.js';

/** What long-name and pax entries say about the member after them. */
interface Overrides {
  name?: string;
  size?: number;
  isSparse?: boolean;
  /** A sparse file's own name, where the others are made up. */
  sparseName?: string;
}

const MAX_METADATA_BYTES = MiB;
/** Pax records for one member (X on Solaris) and for all; a GNU long name and long link; a GNU folder listing. */
const METADATA_TYPES = 'xXgLKD';
/** Links, devices, folders and pipes have no data, whatever their size field says. */
const DATALESS_TYPES = '123456';

export async function unpackTar(archive: Archive): Promise<void> {
  const { reader, shell, budget } = archive;
  let overrides: Overrides = {};
  let expectsHeader = true;
  while (!budget.isSpent) {
    const bytes = await reader.peek(BLOCK);
    const zeros = leadingZeros(bytes);
    if (zeros >= BLOCK) {
      reader.take(zeros - (zeros % BLOCK));
      expectsHeader = false;
      continue;
    }
    if (bytes.length < BLOCK) {
      const isCut = zeros < bytes.length || Object.keys(overrides).length > 0;
      if (expectsHeader && isCut) archive.skip('damaged', CUT_SHORT);
      return;
    }
    const header = parseHeader(bytes);
    // A run of blocks that are no headers is one entry.
    if ((header || !shell.isOpenAt(reader.position)) && !(await budget.countEntry())) return;
    if (header) {
      overrides = await readEntry(archive, header, overrides);
    } else {
      if (expectsHeader) archive.skip('damaged', 'A tar header is corrupt.');
      else if (!shell.isOpenAt(reader.position) && isArchive(signatureOf(bytes)))
        archive.skip('unsupported', ANOTHER_FOLLOWS);
      overrides = {};
      await shell.extend(reader.position, reader.take(BLOCK));
    }
    expectsHeader = header !== undefined;
  }
}

/** Returns the overrides for the next entry. */
async function readEntry(archive: Archive, header: TarHeader, overrides: Overrides): Promise<Overrides> {
  const { reader, shell } = archive;
  const offset = reader.position;
  const block = reader.take(BLOCK);
  for (const [start, end] of header.textFields) await shell.addTrimmed(offset + start, block.subarray(start, end));
  for (let goesOn = header.hasMapBlocks; goesOn;) {
    const map = await reader.read(BLOCK);
    await shell.extend(reader.position - map.length, map);
    goesOn = Boolean(map[MAP_BLOCK_GOES_ON]);
  }

  const isMetadata = METADATA_TYPES.includes(header.type);
  const isDataless = DATALESS_TYPES.includes(header.type) && !(await isLinkWithData(reader, header, overrides));
  const size = isMetadata ? header.size : isDataless ? 0 : (overrides.size ?? header.size);
  const name = overrides.sparseName ?? overrides.name ?? header.name;
  const end = reader.position + size;
  if (isMetadata) {
    await readMetadata(archive, header, overrides);
  } else if (!isDataless && !(size === 0 && (name.endsWith('/') || header.type === 'V'))) {
    if (overrides.isSparse || header.type === 'S') {
      archive.skip('unsupported', 'It is a sparse file: its data was scanned without the holes.', name);
    }
    await archive.member(new Reader(reader.stream(size)), name);
  }
  const padding = -size & (BLOCK - 1);
  await reader.peek(padding);
  await shell.addTrimmed(reader.position, reader.take(padding));
  if (reader.position < end + padding) archive.skip('damaged', CUT_SHORT);
  return isMetadata ? overrides : {};
}

/** pax lets a hard link carry the file's data, but old programs state a size and write none. */
async function isLinkWithData(reader: Reader, header: TarHeader, overrides: Overrides): Promise<boolean> {
  if (header.type !== '1' || (overrides.size ?? header.size) === 0) return false;
  const next = (await reader.peek(BLOCK)).subarray(0, BLOCK);
  return !parseHeader(next) && leadingZeros(next) < next.length;
}

async function readMetadata(archive: Archive, { type, size }: TarHeader, overrides: Overrides): Promise<void> {
  const { reader, shell } = archive;
  const isNeeded = 'xXL'.includes(type);
  if (!isNeeded || size > MAX_METADATA_BYTES) {
    if (isNeeded) archive.skip('unsupported', 'A tar header has more than 1 MiB of names and attributes.');
    return shell.copy(reader.stream(size));
  }
  const offset = reader.position;
  const bytes = await reader.read(size);
  await shell.addTrimmed(offset, bytes);
  if (type === 'L') {
    overrides.name = textIn(bytes, [0, bytes.length]);
    return;
  }
  for (const [key, value] of paxRecords(bytes)) {
    if (key === 'path' && value) overrides.name = value;
    if (key === 'size' && /^\d{1,15}$/.test(value)) overrides.size = Number(value);
    if (key === 'GNU.sparse.name') overrides.sparseName = value;
    if (key.startsWith('GNU.sparse.')) overrides.isSparse = true;
  }
}
