import { MiB } from '../../base/limits.js';
import { UnreadableError } from '../../protocol/source.js';
import type { Content } from '../input.js';
import type { Spool } from './spool.js';

/** Reads an upload or a member as it arrives, giving its room in the spool back as it goes. */
export async function* chunksOf(content: Content, spool: Spool): AsyncGenerator<Uint8Array> {
  for (let start = 0; ;) {
    if (content.error) throw content.error;
    const end = Math.min(content.length, start + 4 * MiB);
    if (end === start) {
      if (content.ended) return;
      await new Promise<void>((resolve) => (content.onChange = resolve));
      continue;
    }
    const source = content.source(start, end);
    if (source.kind === 'file') throw new Error('An upload is never a file');
    if (source.kind === 'spool' && source.fault !== undefined) throw new UnreadableError(source.fault);
    if (source.kind === 'inline') yield source.bytes;
    // An extent can begin before these bytes and end after them.
    for (const extent of source.kind === 'spool' ? source.extents : []) {
      const [from, to] = [Math.max(start, extent.start), Math.min(end, extent.start + extent.length)];
      yield await spool.read(extent.position + from - extent.start, to - from);
    }
    content.release((start = end));
  }
}
