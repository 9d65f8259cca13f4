/** Opens a piece for reading, as bytes and, if it is UTF-16, as text. */
import { KiB } from '../base/limits.js';
import { KEPT_HEAD_BYTES, type Piece, type Unreadable, type Wanting } from '../protocol/piece.js';
import { isUtf16 } from '../protocol/signatures.js';
import { UnreadableError, type SourceReader } from '../protocol/source.js';
import { Haystack, Starved } from '../regex/haystack.js';
import { takesBytes, type RuleSet } from '../rules/rule-set.js';
import type { TextStart } from './context/surroundings.js';
import { utf16Codec } from './decoding/codecs.js';
import { DecodedText } from './decoding/decoded-text.js';
import { GivingWay } from './decoding/giving-way.js';
import { HitWriter } from './describe.js';
import { HitFilter } from './filters/hit-filter.js';
import { BYTE_ORDER_MARK, Locator, type SegmentCounts } from './locator.js';
import type { Matchers } from './matchers.js';
import type { Reading } from './reading.js';
import type { TableRange } from './tables/inner-tables.js';
import type { HitTableBuilder } from './table-builder.js';

/** How much UTF-16 is decoded past a piece at first. */
const FIRST_LOOKAHEAD = 32 * KiB;
const LOOKAHEAD_GROWTH = 8;

export type Read = (start: number, target: Uint8Array) => void;

export function readerOf({ source }: Piece, reader: SourceReader): Read {
  return (start, target) => {
    try {
      reader.read(source, start, target);
    } catch (error) {
      // Spooled bytes can be gone too, once their scan is cancelled, and that must not fail its batch-mates.
      throw new UnreadableError((error as Error).message);
    }
  };
}

/** Runs `work`, and turns what is no fault of the worker's into a result. */
export function attempt<T>(work: () => T): T | Unreadable | Wanting {
  try {
    return work();
  } catch (error) {
    if (error instanceof Starved) return { type: 'wanting', needed: error.needed };
    if (error instanceof UnreadableError) return { type: 'unreadable', message: error.message };
    throw error;
  }
}

/** The start of the input, where a table has its header, for a piece that does not reach back to it. */
function headOf({ readable, encoding, source }: Piece, read: Read, decodes: boolean): TextStart['head'] {
  if (readable.start === 0) return undefined;
  return () => {
    const bytes = Buffer.alloc(source.kind === 'inline' ? 0 : KEPT_HEAD_BYTES);
    read(0, bytes);
    const head = Haystack.ofBytes(decodes ? utf16Codec(encoding === 'utf-16be').decode(bytes) : bytes);
    head.begin = decodes || encoding === 'utf-8' ? BYTE_ORDER_MARK.length : 0;
    return head;
  };
}

/** `index` is the reading's. */
function rangeOf(piece: Piece, index: number, start: number, end: number): TableRange {
  const { tables, created, isExact = piece.start === 0 } = piece.tables ?? {};
  return { start, end, assumed: tables?.[index], created: created?.[index], isExact };
}

export function byteReading(
  piece: Piece,
  set: RuleSet,
  haystack: Haystack,
  read: Read,
  segments?: SegmentCounts,
): Reading {
  const begin = (haystack.begin = piece.encoding === 'utf-8' ? BYTE_ORDER_MARK.length : 0);
  const locator = new Locator(haystack, piece.start, segments);
  return {
    haystack,
    start: piece.start,
    end: piece.end,
    keyOffset: 0,
    textStart: {
      first: piece.readable.start,
      head: headOf(piece, read, false),
      isDocument: piece.layout === 'document',
      mayBeRows: piece.layout === 'html rows' || piece.encoding === 'utf-8',
      range: rangeOf(piece, 0, piece.start, piece.end),
    },
    beginFor: (rule) => (begin === 0 || takesBytes(set, rule) ? 0 : begin),
    toInput: (offset) => offset,
    fromInput: (offset) => offset,
    distanceTo: (offset) => locator.moveTo(offset),
  };
}

/** The text is decoded only so far past the piece. Where `work` needs more, it is called again with more. */
export function withUtf16Text<T>(piece: Piece, bytes: Haystack, work: (text: DecodedText) => T): T {
  const { readable } = piece;
  const codec = utf16Codec(piece.encoding === 'utf-16be');
  const start = readable.start + (readable.start % 2);
  for (let lookahead = FIRST_LOOKAHEAD; ; lookahead *= LOOKAHEAD_GROWTH) {
    const end = Math.min(readable.end, piece.end + lookahead);
    const text = new DecodedText(bytes, { start, end, isFinal: readable.isFinal && end === readable.end }, codec);
    text.haystack.begin = start === 0 ? BYTE_ORDER_MARK.length : 0;
    try {
      if (text.encodedEnd < piece.end) throw new Starved(text.length + 1);
      return work(text);
    } catch (error) {
      if (!(error instanceof Starved)) throw error;
      if (end === readable.end) throw new Starved(end + Math.max(1, error.needed - text.length));
    }
  }
}

/** In both readings of UTF-16, lines and columns are those of the text. */
export function utf16Readings(
  piece: Piece,
  set: RuleSet,
  bytes: Haystack,
  read: Read,
  text: DecodedText,
  segments?: SegmentCounts,
): { raw: Reading; decoded: Reading } {
  const { haystack } = text;
  const [start, end] = [text.toDecoded(piece.start), text.toDecoded(piece.end)];
  const locator = new Locator(haystack, start, segments);
  const fromInput = (offset: number): number => {
    if (offset > text.encodedEnd) haystack.upTo(text.length + offset - text.encodedEnd);
    return text.toDecoded(offset);
  };
  return {
    raw: { ...byteReading(piece, set, bytes, read), distanceTo: (offset) => locator.moveTo(fromInput(offset)) },
    decoded: {
      haystack,
      start,
      end,
      keyOffset: set.traits.length,
      textStart: { first: 0, head: headOf(piece, read, true), mayBeRows: true, range: rangeOf(piece, 1, start, end) },
      beginFor: () => haystack.begin,
      toInput: (offset, roundUp) => text.toEncoded(offset, roundUp),
      fromInput,
      distanceTo: (offset) => locator.moveTo(offset),
    },
  };
}

export function writerFor(piece: Piece, reading: Reading, matchers: Matchers, table: HitTableBuilder): HitWriter {
  const { options } = piece;
  const filterOptions = {
    name: piece.inputName,
    commit: options.commit,
    inlineAllow: options.inlineAllow,
    namesFields: options.labels,
  };
  const hitFilter = new HitFilter(matchers, reading.haystack, filterOptions, undefined, reading.textStart);
  // Layers are sought in the text of UTF-16, and not in its bytes.
  const hasEscapes = options.layers.includes('escape') && (reading.keyOffset > 0 || !isUtf16(piece));
  return new HitWriter(
    table,
    matchers.set,
    reading,
    hitFilter,
    options,
    hasEscapes ? new GivingWay(matchers, hitFilter) : undefined,
  );
}
