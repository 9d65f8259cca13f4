/** Reads only the pages of an input that resolving asks for, where the batch's text is on the device alone. */
import { KiB, MiB } from '../base/limits.js';
import { returnableBuffer, whenResting } from '../base/rest.js';
import type { Readable, Stretch, StretchLoader } from '../regex/haystack.js';
import { MAX_CHAR_BYTES } from '../regex/utf8.js';

const PAGE_BITS = 10;
const PAGE_BYTES = 1 << PAGE_BITS;
/** Resolving mostly reads no further than this from a candidate. */
const NEAR_BYTES = 384;
/** A read costs as much as copying so many pages, so one serves candidates that lie no further apart. */
const MAX_GAP_PAGES = 8;
/** It is read at once, since its start is searched for a header anyway. */
const SMALL_INPUT_BYTES = 12 * KiB;
/** A search that keeps moving on gets ever more at a time. */
const MAX_PAGES_PER_READ = 64;
/** The pages of a search that has gone on for so many are not kept. */
const MAX_KEPT_IN_TURN = 256;

/** Serves one piece after another. Its memory is taken only as far as it is used. */
let arena: Uint8Array | undefined;
const ARENA_BYTES = 16 * MiB;
whenResting(() => (arena = undefined));

/** By the low bits of a page, which read of its piece last had such a one. A `Map` would take as long as a small read. */
const lastKept = new Uint16Array(1 << 16);

/** A bit for each page of a batch that has a candidate. */
export function pagesWith(pairs: Uint32Array, length: number): Uint8Array {
  const pages = new Uint8Array((length >>> (PAGE_BITS + 3)) + 1);
  for (let i = 0; i < pairs.length; i += 2) {
    const page = pairs[i]! >>> PAGE_BITS;
    pages[page >> 3]! |= 1 << (page & 7);
  }
  return pages;
}

/**
 * Makes a loader for each haystack of a piece, and ends the life of the pages of the piece before. They are counted from
 * `origin`, as the batch's segments are, so that a hit is located within its page.
 */
export function pagedLoaders(
  read: (start: number, target: Uint8Array) => void,
  readable: Readable,
  origin: number,
  wanted: Uint8Array,
): () => StretchLoader {
  const bytes = (arena ??= new Uint8Array(returnableBuffer(ARENA_BYTES)));
  let used = 0;
  function keep(start: number, end: number): Stretch {
    read(start, bytes.subarray(used, (used += end - start)));
    return { bytes, origin: end - used, start, end };
  }

  if (readable.end - readable.start <= SMALL_INPUT_BYTES) {
    let whole: Stretch | undefined;
    return () => () => (whole ??= keep(readable.start, readable.end));
  }
  const pageOf = (position: number): number => Math.floor((position - origin) / PAGE_BYTES);
  const kept: { readonly first: number; readonly last: number; readonly stretch: Stretch }[] = [];
  function keptAt(page: number): Stretch | undefined {
    const index = lastKept[page & (lastKept.length - 1)]!;
    const pages = index < kept.length ? kept[index] : undefined;
    return pages && page >= pages.first && page <= pages.last ? pages.stretch : undefined;
  }
  let nextPage: number | undefined;
  let pagesInTurn = 0;
  function load(position: number, spare: () => Uint8Array): Stretch {
    const page = pageOf(position);
    const known = keptAt(page);
    if (known) return known;
    if (page !== nextPage) pagesInTurn = 0;
    const first = page === nextPage ? page : pageOf(position - NEAR_BYTES);
    let last = Math.max(pageOf(position + NEAR_BYTES), page + Math.min(pagesInTurn >> 1, MAX_PAGES_PER_READ));
    // The gaps must leave room for the pages that are needed.
    const limit = used < ARENA_BYTES / 2 ? first + MAX_PAGES_PER_READ : first;
    for (let next = last; next <= last + MAX_GAP_PAGES && next < limit; next++) {
      if (next === page || !(wanted[next >> 3]! & (1 << (next & 7)))) continue;
      if (keptAt(next)) break;
      last = next + 1;
    }
    pagesInTurn += last + 1 - page;
    nextPage = last + 1;
    const start = Math.max(readable.start, origin + first * PAGE_BYTES - MAX_CHAR_BYTES);
    const end = Math.min(readable.end, origin + nextPage * PAGE_BYTES + MAX_CHAR_BYTES);
    if (pagesInTurn > MAX_KEPT_IN_TURN || used + end - start > ARENA_BYTES) {
      read(start, spare().subarray(0, end - start));
      return { bytes: spare(), origin: start, start, end };
    }
    const stretch = keep(start, end);
    for (let i = first; i <= last; i++) lastKept[i & (lastKept.length - 1)] = kept.length;
    kept.push({ first, last, stretch });
    return stretch;
  }
  return () => {
    // Memory that is used again stays in the cache, so a read into it is several times quicker.
    let own: Uint8Array | undefined;
    const spare = (): Uint8Array => (own ??= new Uint8Array(2 * MAX_PAGES_PER_READ * PAGE_BYTES));
    return (position) => load(position, spare);
  };
}
