/** 7z. Its directory is at its end, so it is held in memory while 7-Zip lists it and writes out its members. */
import { MiB } from '../../base/limits.js';
import { ARCHIVE_PATH } from '../../protocol/seven-zip.js';
import { inOrder, Reader } from '../reader.js';
import { CUT_SHORT, type Archive } from './archive.js';
import { SevenZipRun, type Fault } from './seven-zip/run.js';
import { readWide } from './zip-records.js';

const MAX_BYTES = 256 * MiB;
const MAX_LISTING_BYTES = 64 * MiB;
/** The mark, a version, a checksum, and the place, length and checksum of the directory. */
const HEADER_BYTES = 32;
const PACKED_DIRECTORY = 0x17;
const AES_METHOD = Buffer.from('06f10701', 'hex');
/** With a password given, 7-Zip asks for none. */
const FLAGS = ['-t7z', '-p-', ARCHIVE_PATH];

export async function unpack7z(archive: Archive): Promise<void> {
  const { reader, shell, budget } = archive;
  const header = Buffer.from((await reader.peek(HEADER_BYTES)).subarray(0, HEADER_BYTES));
  if (header.length < HEADER_BYTES) {
    archive.skip('damaged', CUT_SHORT);
    return;
  }
  const length = HEADER_BYTES + readWide(header, 12) + readWide(header, 20);
  if (length > MAX_BYTES) {
    archive.skip('unsupported', 'It is a 7z archive of over 256 MiB, so only its raw bytes were scanned.');
    return;
  }
  const start = reader.position;
  const room = Buffer.from(new SharedArrayBuffer(length));
  for await (const bytes of reader.stream(length)) bytes.copy(room, reader.position - start - bytes.length);
  const file = room.subarray(0, reader.position - start);
  const giveUp = (fault: Fault): Promise<void> => {
    archive.skip(...fault);
    return shell.extend(start, file);
  };
  const directory = file.subarray(HEADER_BYTES + readWide(header, 12));
  if (directory[0] === PACKED_DIRECTORY && directory.includes(AES_METHOD))
    return giveUp(['encrypted', 'It is encrypted.']);

  const list = new SevenZipRun(['l', '-slt', '-ba', ...FLAGS], budget, file);
  const listing: Buffer[] = [];
  let listed = 0;
  try {
    for await (const bytes of list.output()) {
      if ((listed += bytes.length) > MAX_LISTING_BYTES) break;
      listing.push(Buffer.from(bytes));
    }
  } finally {
    list.close();
  }
  let { fault } = list;
  if (listed > MAX_LISTING_BYTES)
    fault = ['unsupported', 'It has too many members, so only its raw bytes were scanned.'];
  fault ??= await unpackMembers(archive, file, Buffer.concat(listing).toString());
  if (fault) await giveUp(fault);
}

/** 7-Zip writes the members one after the other, in the order of its listing. */
async function unpackMembers(archive: Archive, file: Buffer, listing: string): Promise<Fault | undefined> {
  const run = new SevenZipRun(['x', '-so', ...FLAGS], archive.budget, file);
  const output = new Reader(run.output());
  const paths: string[] = [];
  try {
    for (const entry of listing.split('\n\n')) {
      const lines = entry.split('\n');
      const field = (name: string): string | undefined =>
        lines.find((line) => line.startsWith(`${name} = `))?.slice(name.length + 3);
      const [path, size] = [field('Path'), Number(field('Size') ?? 0)];
      if (entry.trim() === '' || !(await archive.budget.countEntry())) break;
      if (path) paths.push(path);
      if (field('Encrypted') === '+') archive.skip('encrypted', 'It is encrypted.', path);
      else if (size > 0 || !field('Attributes')?.startsWith('D'))
        await archive.member(new Reader(output.stream(size)), path === '' ? undefined : path);
    }
    if ((await output.peek()).length > 0) await archive.member(output);
  } finally {
    run.close();
  }
  // The names are compressed too, so they have no place among the archive's own bytes.
  await archive.member(new Reader(inOrder([Buffer.from(paths.join('\n'))])));
  return run.fault?.[0] === 'encrypted' && listing.includes('\nEncrypted = +') ? undefined : run.fault;
}
