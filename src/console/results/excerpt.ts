/** The text around a hit, with marks: from the page's own copy of the input, or else from what the service revealed. */
import type { Hit } from '../../client/index.js';
import { visible } from '../format.js';
import { bytesOf, charEdge, segmentsOf, type Mark, type Segment, type Span } from '../highlight/segments.js';

export interface Excerpt {
  readonly firstLine: number;
  readonly lines: readonly (readonly Segment[])[];
}

/** Bytes of an input, from its offset `start`. */
export interface Window {
  readonly start: number;
  readonly bytes: Uint8Array;
}

const HEAD_BYTES = 256;
const MARGIN_BYTES = 240;
const MAX_MATCH_BYTES = 2048;
const MIN_REPEAT_BYTES = 4;
const CONTEXT_LINES = 2;
const MAX_CHAR_BYTES = 4;
const LINE_FEED = 0x0a;
const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes, { stream: true });
/** In a compressed file or UTF-16, hits count other bytes than the file's, so masks would lie beside the secrets. */
// eslint-disable-next-line no-control-regex -- those that a text file does not have
const NOT_PLAIN = /[\0-\x08\x0e-\x1a\x1c-\x1f\ufffd]/;

/** Reads only the lines around the hit. Gives nothing where they are not plain text. */
export async function windowAround(file: Blob, hit: Span): Promise<Window | undefined> {
  const read = async (start: number, end: number): Promise<Uint8Array> =>
    new Uint8Array(await file.slice(start, end).arrayBuffer());
  const hitEnd = Math.min(hit.end, hit.start + MAX_MATCH_BYTES);
  const base = Math.max(0, hit.start - MARGIN_BYTES);
  const [head, bytes] = await Promise.all([read(0, HEAD_BYTES), read(base, hitEnd + MARGIN_BYTES + MAX_CHAR_BYTES)]);
  if (NOT_PLAIN.test(textOf(head)) || bytes.includes(0)) return undefined;

  const feeds = [...bytes.keys()].filter((at) => bytes[at] === LINE_FEED);
  const before = feeds.filter((at) => at < hit.start - base);
  const after = feeds.filter((at) => at >= hitEnd - base - 1);
  // Where the margin ends inside a line of context, that line is left out.
  const feedBefore = before.at(-CONTEXT_LINES - 1) ?? (base > 0 ? before[0] : undefined);
  const feedAfter = after[CONTEXT_LINES] ?? (base + bytes.length < file.size ? after.at(-1) : undefined);
  const start = feedBefore === undefined ? (base > 0 ? charEdge(bytes, 1, 1) : 0) : feedBefore + 1;
  const end = feedAfter ?? charEdge(bytes, hitEnd - base + MARGIN_BYTES, -1);
  return { start: base + start, bytes: bytes.subarray(start, end) };
}

/** Unless `isRevealed`, the secrets of all `hits` are masked, and not only the current one's, also where they are repeated. */
export function excerptOfWindow(
  { start, bytes }: Window,
  current: Hit,
  hits: readonly Hit[],
  isRevealed: boolean,
): Excerpt {
  const markOf = (span: Span, kind: Mark['kind']): Mark => ({ start: span.start - start, end: span.end - start, kind });
  const marks = hits
    .filter(
      (hit) =>
        hit.end > start &&
        hit.start < start + bytes.length &&
        hit.inputIndex === current.inputIndex &&
        hit.input === current.input,
    )
    .flatMap((hit) => {
      // A decoded hit's `secret` counts decoded bytes, so all of its encoded run is masked.
      const secret = hit.decoded ? hit : (hit.secret ?? hit);
      return [markOf(hit, hit === current ? 'current' : 'hit'), ...(isRevealed ? [] : [markOf(secret, 'hidden')])];
    });
  const repeats = marks.flatMap((mark) => (mark.kind === 'hidden' ? repeatsOf(bytes, mark) : []));
  const feedsBefore = bytes.subarray(0, current.start - start).filter((byte) => byte === LINE_FEED).length;
  return { firstLine: current.line - feedsBefore, lines: linesOf(segmentsOf(bytes, [...marks, ...repeats])) };
}

/** A password that one line sets and the next one uses is a hit only in the first. */
function repeatsOf(bytes: Uint8Array, mark: Mark): Mark[] {
  const secret = bytes.subarray(Math.max(0, mark.start), Math.max(0, mark.end));
  if (secret.length < MIN_REPEAT_BYTES) return [];
  return [...bytes.keys()]
    .filter((start) => secret.every((byte, offset) => byte === bytes[start + offset]))
    .map((start) => ({ start, end: start + secret.length, kind: mark.kind }));
}

export function excerptOfRevealed({ lineText, text = '', line, column, decoded }: Hit): Excerpt | undefined {
  if (lineText === undefined) return undefined;
  // A long line comes without its start, and then the match can be placed only if it occurs once.
  const lead = Array.from(lineText)
    .slice(0, column - 1)
    .join('');
  const sole = lineText.indexOf(text) === lineText.lastIndexOf(text) ? lineText.indexOf(text) : -1;
  const at = decoded ? -1 : lineText.startsWith(text, lead.length) ? lead.length : sole;
  const start = bytesOf(lineText.slice(0, Math.max(0, at))).length;
  const marks: Mark[] = at < 0 ? [] : [{ start, end: start + bytesOf(text).length, kind: 'current' }];
  return { firstLine: line, lines: linesOf(segmentsOf(bytesOf(lineText), marks)) };
}

function linesOf(segments: readonly Segment[]): Segment[][] {
  const lines: Segment[][] = [[]];
  segments.forEach(({ text, depths }, place) => {
    const parts = text.split('\n');
    parts.forEach((part, index) => {
      if (index > 0) lines.push([]);
      const endsLine = index < parts.length - 1 || (segments[place + 1]?.text.startsWith('\n') ?? true);
      const content = endsLine && part.endsWith('\r') ? part.slice(0, -1) : part;
      const shown = depths.hidden > 0 ? '•'.repeat(Array.from(content).length) : visible(content);
      if (shown !== '') lines.at(-1)!.push({ text: shown, depths });
    });
  });
  return lines.length > 1 && lines.at(-1)!.length === 0 ? lines.slice(0, -1) : lines;
}
