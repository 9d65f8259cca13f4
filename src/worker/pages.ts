/** Reads only the pages of an input that resolving asks for, where the batch's text is on the device alone. */
import { KiB, MiB } from '../base/limits.js';
import type { Readable, Stretch, StretchLoader } from '../regex/haystack.js';
import { MAX_CHAR_BYTES } from '../regex/utf8.js';

const PAGE_BYTES = 2 * KiB;
const SLOT_BYTES = PAGE_BYTES + 2 * MAX_CHAR_BYTES;
/** Serves one piece after another. Its memory is taken only as far as it is used. */
let arena: Buffer | undefined;
const ARENA_BYTES = 16 * MiB;

/** Ends the life of the pages of the loader before it. */
export function pagedLoader(read: (start: number, target: Uint8Array) => void, readable: Readable): StretchLoader {
  const pages = new Map<number, Stretch>();
  return (position) => {
    const page = Math.floor(position / PAGE_BYTES);
    const known = pages.get(page);
    if (known) return known;
    const start = Math.max(readable.start, page * PAGE_BYTES - MAX_CHAR_BYTES);
    const end = Math.min(readable.end, (page + 1) * PAGE_BYTES + MAX_CHAR_BYTES);
    const slot = pages.size * SLOT_BYTES;
    const isKept = slot + SLOT_BYTES <= ARENA_BYTES;
    const bytes = isKept ? (arena ??= Buffer.allocUnsafeSlow(ARENA_BYTES)) : Buffer.allocUnsafe(SLOT_BYTES);
    const origin = start - (isKept ? slot : 0);
    read(start, bytes.subarray(start - origin, end - origin));
    const stretch = { bytes, origin, start, end };
    if (isKept) pages.set(page, stretch);
    return stretch;
  };
}
