/** ar, as in a Debian package, with the long names of GNU and of BSD. */
import { KiB, MiB } from '../../base/limits.js';
import { textIn } from '../../formats/tar-header.js';
import { Reader } from '../reader.js';
import { CUT_SHORT, type Archive } from './archive.js';

const AR_MARK_BYTES = 8;
const HEADER_BYTES = 60;
const HEADER = /^(.{16}).{32}(\d[\d ]{9})`\n$/s;
const MAX_NAMES_BYTES = MiB;

export async function unpackAr(archive: Archive): Promise<void> {
  const { reader, shell, budget } = archive;
  const readNames = async (length: number): Promise<Buffer> => {
    const bytes = await reader.read(Math.min(length, MAX_NAMES_BYTES));
    await shell.addTrimmed(reader.position - bytes.length, bytes);
    return bytes;
  };
  await reader.read(AR_MARK_BYTES);
  let longNames: Buffer = Buffer.alloc(0);
  while ((await reader.peek()).length > 0 && (await budget.countEntry())) {
    const header = (await reader.peek(HEADER_BYTES)).toString('latin1', 0, HEADER_BYTES);
    const [, field, size] = HEADER.exec(header) ?? [];
    if (!field) {
      archive.skip('damaged', header.length < HEADER_BYTES ? CUT_SHORT : 'An ar header is corrupt.');
      return;
    }
    const length = parseInt(size!, 10);
    const end = reader.position + HEADER_BYTES + length;
    let name = (await readNames(field.length)).toString().trimEnd();
    reader.take(HEADER_BYTES - field.length);
    if (name === '//') {
      longNames = await readNames(length);
      await shell.copy(reader.stream(end - reader.position));
    } else {
      if (/^#1\/\d+$/.test(name)) {
        name = textIn(await readNames(Math.min(length, Number(name.slice(3)))), [0, length]);
      } else if (/^\/\d+$/.test(name)) {
        const start = Number(name.slice(1));
        name = longNames.toString('utf8', start, start + 4 * KiB).split('\n', 1)[0]!;
      }
      await archive.member(new Reader(reader.stream(end - reader.position)), name.replace(/\/$/, ''));
    }
    if (reader.position < end) {
      archive.skip('damaged', CUT_SHORT);
      return;
    }
    if (length % 2 === 1 && (await reader.peek())[0] === 0x0a) reader.take(1);
  }
}
