/** rpm: a lead, two headers, which hold its scripts, and a compressed cpio archive, which keeps the package's name. */
import { HEAD_BYTES, signatureOf } from '../../formats/signature.js';
import { Reader } from '../reader.js';
import { CUT_SHORT, type Archive } from './archive.js';

const LEAD_BYTES = 96;
const HEADER_MARK = 0x8eade801;
/** The start of a header, and each entry of its index. */
const ENTRY_BYTES = 16;

export async function unpackRpm(archive: Archive): Promise<void> {
  const { reader, shell } = archive;
  await shell.copy(reader.stream(LEAD_BYTES));
  for (const alignment of [8, 1]) {
    const start = await reader.peek(ENTRY_BYTES);
    if (start.length < ENTRY_BYTES) {
      archive.skip('damaged', CUT_SHORT);
      return;
    }
    if (start.readUInt32BE(0) !== HEADER_MARK) {
      archive.skip('damaged', 'An rpm header is corrupt.');
      return;
    }
    const length = ENTRY_BYTES * (1 + start.readUInt32BE(8)) + start.readUInt32BE(12);
    await shell.copy(reader.stream(length + (-length & (alignment - 1))));
  }
  const payload = await reader.peek(HEAD_BYTES);
  if (payload.length === 0) {
    archive.skip('damaged', CUT_SHORT);
    return;
  }
  if (signatureOf(payload) === 'plain') archive.skip('unsupported', 'Its files are packed in an unknown way.');
  await archive.member(new Reader(reader.stream()));
}
