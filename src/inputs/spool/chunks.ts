import { Condition } from '../../base/condition.js';
import { BLOCK_BYTES, UnreadableError, type FileSource, type Source } from '../../protocol/source.js';
import type { Content } from '../input.js';
import type { Spool } from './spool.js';

/** Reads an upload or a member as it arrives, giving its room in the spool back as it goes. */
export async function* chunksOf(content: Content, spool: Spool): AsyncGenerator<Uint8Array> {
  for (let start = 0; ;) {
    await untilPast(content, start);
    const end = Math.min(content.length, start + BLOCK_BYTES);
    if (end === start) return;
    yield await readRange(content, start, end, spool);
    content.release((start = end));
  }
}

/** Waits until it has ended or has bytes after `position`, and throws if it fails. */
export async function untilPast(content: Content, position: number): Promise<void> {
  const changed = new Condition();
  content.onChange = () => changed.notify();
  await changed.until(() => content.ended || content.length > position || content.error !== undefined);
  if (content.error) throw content.error;
}

/** For content that is in no file. */
export async function readRange(content: Content, start: number, end: number, spool: Spool): Promise<Buffer> {
  const source = content.source(start, end) as Exclude<Source, FileSource>;
  if (source.kind === 'inline')
    return Buffer.from(source.bytes.buffer, source.bytes.byteOffset + start - source.start, end - start);
  if (source.fault !== undefined) throw new UnreadableError(source.fault);
  // An extent can begin before these bytes and end after them.
  const reads = source.extents.map((extent) => {
    const [from, to] = [Math.max(start, extent.start), Math.min(end, extent.start + extent.length)];
    return spool.read(extent.position + from - extent.start, to - from);
  });
  return reads.length === 1 ? reads[0]! : Buffer.concat(await Promise.all(reads));
}
