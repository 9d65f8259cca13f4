/** cpio, as in an rpm or an initramfs. */
import { KiB } from '../../base/limits.js';
import { MAX_CPIO_HEADER_BYTES, parseCpioHeader } from '../../formats/cpio-header.js';
import { textIn } from '../../formats/tar-header.js';
import { Reader } from '../reader.js';
import { CUT_SHORT, type Archive } from './archive.js';

const MAX_NAME_BYTES = 64 * KiB;
const [TYPE_BITS, REGULAR_FILE] = [0o170000, 0o100000];

export async function unpackCpio(archive: Archive): Promise<void> {
  const { reader, shell, budget } = archive;
  const addToShell = async (length: number): Promise<Buffer> => {
    const bytes = await reader.read(length);
    await shell.addTrimmed(reader.position - bytes.length, bytes);
    return bytes;
  };
  while (await budget.countEntry()) {
    const header = parseCpioHeader(await reader.peek(MAX_CPIO_HEADER_BYTES));
    if (!header || header.nameLength > MAX_NAME_BYTES) {
      archive.skip('damaged', reader.available < MAX_CPIO_HEADER_BYTES ? CUT_SHORT : 'A cpio header is corrupt.');
      return;
    }
    const { length, nameLength, mode, size, alignment } = header;
    reader.take(length);
    const name = textIn(await addToShell(nameLength + (-(length + nameLength) & (alignment - 1))), [0, nameLength]);
    if (name === 'TRAILER!!!' && size === 0) return;
    if ((mode & TYPE_BITS) === REGULAR_FILE) await archive.member(new Reader(reader.stream(size)), name);
    else await shell.copy(reader.stream(size));
    await addToShell(-size & (alignment - 1));
  }
}
