/**
 * Places pieces in one buffer. Each starts on a segment, after a little context, and is followed by its margin.
 * Line feeds fill the gaps: kernels take them for the edges of inputs, and the host then checks the real edges.
 */
import { MAX_CHAR_BYTES } from '../regex/utf8.js';
import { LONG_STEP_LIMIT, STEP_LIMIT } from '../rules/tables/layout.js';
import { fileCountOf, sizeAt } from './file-list.js';
import type { Piece } from './piece.js';

export const PADDING = 0x0a;
/** What a piece needs before it, for assertions and for a character that the cut divides. */
const CONTEXT_BYTES = MAX_CHAR_BYTES;
/** Kernels read ahead of the last anchor without checking for the end. */
export const TRAILING_PADDING = 64;
/** How far past a piece anchors are sought, for matches that start within it. */
const LEAD_ROOM = 2048;

export type Range = Pick<Piece, 'start' | 'end' | 'readableEnd' | 'isFinal'>;

export interface Place {
  /** The input offset that position 0 of the batch stands for. */
  readonly origin: number;
  /** The kernels find every regex anchor from the piece's start up to this input offset. */
  readonly trustedEnd: number;
}

export interface Slot<T extends Range = Piece> extends Place {
  readonly piece: T;
}

/** What the kernels must know of a batch's layout. */
export interface Bounds {
  /** With the padding: a whole number of segments. */
  readonly length: number;
  /** Anchors are sought from the second segment up to here. */
  readonly anchorEnd: number;
  /** How far a check can read from any trusted anchor, without passing the end of a margin. */
  readonly stepLimit: number;
}

export interface BatchLayout<T extends Range> extends Bounds {
  readonly slots: readonly Slot<T>[];
}

/** The input offset at which a piece's bytes in a batch start. */
export function contextStart(pieceStart: number): number {
  return Math.max(0, pieceStart - CONTEXT_BYTES);
}

/** Where the next piece starts, when so many bytes of the batch are used. */
function positionAfter(used: number, segmentBytes: number): number {
  return Math.ceil((used + 1 + CONTEXT_BYTES) / segmentBytes) * segmentBytes;
}

/** The origin of the file that follows one of `size` bytes. A file that starts at position p has the origin -p. */
export function originAfter(origin: number, size: number, segmentBytes: number): number {
  return -positionAfter(size - origin, segmentBytes);
}

/** The length that `layOut` gives, once each file has a piece of its own. */
export function lengthOf(pieces: readonly Piece[], segmentBytes: number): number {
  const align = (position: number): number => Math.ceil(position / segmentBytes) * segmentBytes;
  let used = 0;
  for (const { files, start, readableEnd } of pieces) {
    for (let i = 0, count = files ? fileCountOf(files) : 1; i < count; i++) {
      used = positionAfter(used, segmentBytes) + (files ? sizeAt(files, i) : readableEnd - start);
    }
  }
  return align(used + TRAILING_PADDING);
}

/** As in `Place`. `most` is that of a larger piece whose search stands for this one's. */
export function trustedEndOf({ start, end, readableEnd, isFinal }: Range, most = Infinity): number {
  // Near a cut, a check would mistake the padding for the text that follows.
  const soundEnd = isFinal ? readableEnd : readableEnd - STEP_LIMIT - MAX_CHAR_BYTES;
  return Math.max(start, Math.min(soundEnd, end + Math.min(LEAD_ROOM, end - start), most));
}

export function layOut<T extends Range>(pieces: readonly T[], segmentBytes: number): BatchLayout<T> {
  const align = (position: number): number => Math.ceil(position / segmentBytes) * segmentBytes;
  let used = 0;
  let anchorEnd = 0;
  let stepLimit = LONG_STEP_LIMIT;
  const slots = pieces.map((piece): Slot<T> => {
    const origin = piece.start - positionAfter(used, segmentBytes);
    const trustedEnd = trustedEndOf(piece);
    used = piece.readableEnd - origin;
    anchorEnd = Math.max(piece.end, trustedEnd) - origin;
    if (!piece.isFinal) stepLimit = Math.min(stepLimit, piece.readableEnd - MAX_CHAR_BYTES - trustedEnd);
    return { piece, origin, trustedEnd };
  });
  return { slots, length: align(used + TRAILING_PADDING), anchorEnd, stepLimit: Math.max(stepLimit, STEP_LIMIT) };
}
