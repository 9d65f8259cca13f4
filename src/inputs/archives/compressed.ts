/** A stream that 7-Zip decompresses: xz, lzma, bzip2, or the frames of zstd. It keeps the archive's name. */
import { MiB } from '../../base/limits.js';
import { Reader } from '../reader.js';
import type { Archive } from './archive.js';
import { SevenZipRun } from './seven-zip/run.js';

/** The decoder does not say where it stopped, so this much of what it last read is scanned as it is after a failure. */
const KEPT_BYTES = 2.5 * MiB;

/** `packed` is given where only some of the archive's bytes are for the decoder. */
export async function decompress(
  archive: Archive,
  format: 'xz' | 'lzma' | 'bzip2' | 'zstd',
  packed = archive.reader,
): Promise<void> {
  const { reader, shell } = archive;
  const kept: { offset: number; bytes: Buffer }[] = [];
  let keptLength = 0;
  const input = async (length: number): Promise<Buffer> => {
    await packed.peek();
    const bytes = Buffer.from(packed.take(length));
    kept.push({ offset: reader.position - packed.available * Number(packed !== reader) - bytes.length, bytes });
    keptLength += bytes.length;
    while (keptLength - kept[0]!.bytes.length >= KEPT_BYTES) keptLength -= kept.shift()!.bytes.length;
    return bytes;
  };
  const run = new SevenZipRun(['x', '-si', '-so', `-t${format}`], archive.budget, input, archive.hasArrived());
  try {
    await archive.member(new Reader(run.output()));
  } finally {
    run.close();
  }
  if (!run.fault) return;
  archive.skip(...run.fault);
  for (const { offset, bytes } of kept) await shell.extend(offset, bytes);
  if (packed !== reader) reader.putBack(packed.take(packed.available));
}
