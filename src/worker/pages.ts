/** Reads only the pages of an input that resolving asks for, where the batch's text is on the device alone. */
import { KiB, MiB } from '../base/limits.js';
import { returnableBuffer, whenResting } from '../base/rest.js';
import type { Readable, Stretch, StretchLoader } from '../regex/haystack.js';
import { MAX_CHAR_BYTES } from '../regex/utf8.js';

const PAGE_BYTES = 2 * KiB;
/** It is read at once, since its start is searched for a header anyway. */
const SMALL_INPUT_BYTES = 12 * KiB;
/** A read costs as much as copying a page or two, so a search that keeps moving on gets ever more at a time. */
const MAX_PAGES_PER_READ = 32;

/** Serves one piece after another. Its memory is taken only as far as it is used. */
let arena: ArrayBuffer | undefined;
const ARENA_BYTES = 16 * MiB;
whenResting(() => (arena = undefined));

/**
 * Ends the life of the pages of the loader before it. They are counted from `origin`, as the batch's segments are, so that
 * a hit is located within its page.
 */
export function pagedLoader(
  read: (start: number, target: Uint8Array) => void,
  readable: Readable,
  origin = 0,
): StretchLoader {
  const isSmall = readable.end - readable.start <= SMALL_INPUT_BYTES;
  const [pageBytes, first] = isSmall ? [SMALL_INPUT_BYTES + 1, readable.start] : [PAGE_BYTES, origin];
  const pages = new Map<number, Stretch>();
  let used = 0;
  let nextPage: number | undefined;
  let pagesInTurn = 0;
  return (position) => {
    const page = Math.floor((position - first) / pageBytes);
    const known = pages.get(page);
    if (known) return known;
    if (page !== nextPage) pagesInTurn = 0;
    const count = Math.max(1, Math.min(pagesInTurn >> 1, MAX_PAGES_PER_READ));
    pagesInTurn += count;
    nextPage = page + count;
    const start = Math.max(readable.start, first + page * pageBytes - MAX_CHAR_BYTES);
    const end = Math.min(readable.end, first + nextPage * pageBytes + MAX_CHAR_BYTES);
    const isKept = used + end - start <= ARENA_BYTES;
    const bytes = isKept
      ? new Uint8Array((arena ??= returnableBuffer(ARENA_BYTES)), used, end - start)
      : new Uint8Array(end - start);
    read(start, bytes);
    const stretch = { bytes, origin: start, start, end };
    if (!isKept) return stretch;
    used += bytes.length;
    for (let i = page; i < nextPage; i++) pages.set(i, stretch);
    return stretch;
  };
}
