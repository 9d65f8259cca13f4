/** brotli (RFC 7932). It has no mark and no checksum, and keeps the archive's name. */
import { createBrotliDecompress } from 'node:zlib';
import { asError } from '../../base/errors.js';
import { KiB } from '../../base/limits.js';
import { Reader, type Chunks } from '../reader.js';
import { CORRUPT, CUT_SHORT, type Archive } from './archive.js';
import { Kept } from './kept.js';

const OUTPUT_BYTES = 256 * KiB;

export function unpackBrotli(archive: Archive): Promise<void> {
  return archive.member(new Reader(contentOf(archive)));
}

async function* contentOf(archive: Archive): Chunks<void> {
  const { reader, budget } = archive;
  const kept = new Kept(archive);
  const decoder = createBrotliDecompress({ chunkSize: OUTPUT_BYTES });
  const output = (decoder as AsyncIterable<Buffer>)[Symbol.asyncIterator]();
  const nextOutput = (): Promise<IteratorResult<Buffer> | Error> => output.next().catch(asError);
  const start = reader.position;
  let [made, given] = [nextOutput(), 0];
  let written: Promise<void> | undefined = Promise.resolve();
  let fault: Error | undefined;
  while (!budget.isSpent) {
    const next = await Promise.race(written ? [made, written] : [made]);
    if (next instanceof Error) fault = next;
    if (next instanceof Error || next?.done) break;
    if (next) {
      yield next.value.subarray(0, await budget.spend(next.value.length));
      made = nextOutput();
      continue;
    }
    // The reader is touched only here, so never while these chunks are not being asked for.
    reader.take(start + decoder.bytesWritten - reader.position);
    const bytes = Buffer.from(decoder.bytesWritten < given ? [] : await reader.peek());
    given += bytes.length;
    written = bytes.length > 0 ? new Promise((resolve) => decoder.write(bytes, () => resolve())) : void decoder.end();
  }
  decoder.destroy();
  reader.take(start + decoder.bytesWritten - reader.position);
  // With no checksum, bytes left over are the only other sign that it was no brotli.
  const hasRest = !fault && !budget.isSpent && (await reader.peek()).length > 0;
  await kept.end(fault !== undefined || hasRest);
  if (hasRest) archive.skip('damaged', 'Other bytes follow its end.');
  if (fault) archive.skip('damaged', fault.message.includes('end of file') ? CUT_SHORT : CORRUPT);
}
