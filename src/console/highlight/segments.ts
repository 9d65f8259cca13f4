/**
 * Cuts text at the edges of marks. The service counts UTF-8 bytes and JavaScript counts UTF-16 units, so the cutting
 * is done on bytes, and each segment is decoded on its own.
 */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Mark extends Span {
  /** `hidden` is not drawn: it masks the text. */
  readonly kind: 'hit' | 'current' | 'error' | 'hidden';
}

export interface Segment {
  readonly text: string;
  /** How many marks of each kind cover it. */
  readonly depths: Readonly<Record<Mark['kind'], number>>;
}

const MAX_CONTINUATION_BYTES = 3;
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
export const bytesOf = (text: string): Uint8Array => new TextEncoder().encode(text);

/** The nearest edge of a character in that direction. A `bytes` or `hex` rule can match a part of one. */
export function charEdge(bytes: Uint8Array, position: number, direction: 1 | -1): number {
  let edge = Math.max(0, Math.min(bytes.length, position));
  const isInside = (): boolean => edge > 0 && ((bytes[edge] ?? 0) & 0xc0) === 0x80;
  for (let steps = 0; steps < MAX_CONTINUATION_BYTES && isInside(); steps++) edge += direction;
  return edge;
}

/** Marks may overlap, come in any order and reach past either end. */
export function segmentsOf(bytes: Uint8Array, marks: readonly Mark[]): Segment[] {
  const edges = marks
    .filter(({ start, end }) => start < end)
    .flatMap(({ start, end, kind }) => [
      { at: charEdge(bytes, start, -1), kind, change: 1 },
      { at: charEdge(bytes, end, 1), kind, change: -1 },
    ])
    .sort((first, second) => first.at - second.at);
  const segments: Segment[] = [];
  const depths = { hit: 0, current: 0, error: 0, hidden: 0 };
  let from = 0;
  const cutAt = (to: number): void => {
    if (to > from) segments.push({ text: decoder.decode(bytes.subarray(from, to)), depths: { ...depths } });
    from = to;
  };
  for (const { at, kind, change } of edges) {
    cutAt(at);
    depths[kind] += change;
  }
  cutAt(bytes.length);
  return segments;
}

/** The character at a rule error's offset. An error at the very end marks a space that is added there. */
export function errorSegments(pattern: string, offset: number): Segment[] {
  return segmentsOf(bytesOf(`${pattern} `), [{ start: offset, end: offset + 1, kind: 'error' }]);
}
