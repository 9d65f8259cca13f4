/**
 * Writes rows of hit tables as JSON. `assembly/` does that several times faster than JavaScript, but only within its own
 * memory, so the rows pass through there a few at a time.
 */
import { KiB } from '../base/limits.js';
import { firstWhere } from '../base/search.js';
import { instantiate } from '../base/wasm.js';
import {
  cellOf,
  DECODED,
  FLAGS,
  HAS_SECRET,
  HIT_END,
  HIT_START,
  SECRET_START,
  TEXT_END,
  textStartOf,
  type HitTable,
} from '../protocol/hit-table.js';
import type { Hit } from '../protocol/hit.js';
import type { Distance } from '../protocol/piece.js';
import type { NamedInput } from '../protocol/render.js';
import { phraseOf, putPhrase, type Phrase } from './byte-writer.js';
import type { Output } from './output.js';
import type { RuleInfo } from './rules.js';
import { WRITER_CODE } from './writer-code.js';

/** The most that a hit's frame, numbers and field names take. */
const FRAME_BYTES = 384;
/** What is written at once should stay in the cache. */
const STEP_BYTES = 64 * KiB;
const PAGE_BYTES = 64 * KiB;
const CLOSING = phraseOf('}');

interface Exports {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): number };
  firstFree(): number;
  writeRows(...numbers: number[]): number;
}

/** One thread's instance. Nothing stays in it from one call to the next. */
class Writer {
  readonly exports = instantiate(Buffer.from(WRITER_CODE, 'base64')) as Exports;
  readonly firstFree = this.exports.firstFree();
  bytes = new Uint8Array(0);
  floats = new Float64Array(0);
  view = new DataView(this.bytes.buffer);

  makeRoom(end: number): void {
    if (end <= this.bytes.length) return;
    const { memory } = this.exports;
    memory.grow(Math.ceil((end - this.bytes.length) / PAGE_BYTES));
    const { buffer } = memory;
    [this.bytes, this.floats, this.view] = [new Uint8Array(buffer), new Float64Array(buffer), new DataView(buffer)];
  }
}

let writer: Writer | undefined;

/** It has at least one of them. */
export type OtherFingerprints = Pick<Hit, 'replaces' | 'hiddenHashes'>;

/** For one input. */
export class HitJson {
  private readonly inputFields: Phrase;
  private readonly closingText: string;
  private readonly closing: Phrase;
  private readonly segments: Float64Array | undefined;

  constructor(
    private readonly output: Output,
    { name, index, view }: NamedInput,
    commit: string | undefined,
  ) {
    this.inputFields = phraseOf(`,"input":${JSON.stringify(name)},"inputIndex":${index},"start":`);
    this.closingText = commit === undefined ? '}' : `,"commit":${JSON.stringify(commit)}}`;
    this.closing = commit === undefined ? CLOSING : phraseOf(this.closingText);
    this.segments = view?.kind === 'shell' ? view.segments : undefined;
  }

  /** How many of `count` rows from `row` on `write` takes at once: at least one. */
  stepOf(table: HitTable, row: number, count: number, rule: RuleInfo): number {
    if (this.output.frame.isForOne) return 1;
    const [fixed, start] = [this.fixedBytes(rule, this.closing), textStartOf(table, row)];
    let step = Math.min(count, Math.ceil(STEP_BYTES / fixed));
    while (step > 1 && cellOf(table, row + step - 1, TEXT_END) - start > STEP_BYTES) step >>= 1;
    return step;
  }

  /** `base` is the distance from the input's start to that of the rows' piece. */
  write(table: HitTable, row: number, count: number, rule: RuleInfo, base: Distance, more?: OtherFingerprints): void {
    const { output } = this;
    const closing = more ? phraseOf(`,${JSON.stringify(more).slice(1, -1)}${this.closingText}`) : this.closing;
    const { numbers, width } = table;
    const textStart = textStartOf(table, row);
    const textBytes = cellOf(table, row + count - 1, TEXT_END) - textStart;
    const fixed = this.fixedBytes(rule, closing);
    const cells = (writer ??= new Writer()).firstFree;
    const text = cells + 8 * width * count;
    const form = text + textBytes;
    const out = form + fixed;
    writer.makeRoom(out + count * fixed + textBytes);
    const { bytes, floats, view, exports } = writer;
    copy(numbers, width * row, width * count, floats, cells / 8);
    copy(table.text, textStart, textBytes, bytes, text);
    if (this.segments) for (let i = 0; i < count; i++) moveIntoArchive(floats, cells / 8 + width * i, this.segments);

    const { numbered, opening, ending } = output.frame;
    let at = form;
    for (const phrase of numbered) at = endPart(view, at, putPhrase(view, at + 4, phrase));
    at = putPart(view, at, opening, rule.opening, this.inputFields);
    putPart(view, at, rule.notes, closing, ending);
    const seq = output.state.seq + 1;
    const { lines, columns } = base;
    const end = exports.writeRows(
      out,
      form,
      numbered.length,
      cells,
      count,
      width,
      text,
      textStart,
      seq,
      lines,
      columns,
    );
    output.addHits(bytes, out, end, count);
  }

  /** The most that a hit takes beside its row's text. */
  private fixedBytes({ opening, notes }: RuleInfo, closing: Phrase): number {
    return FRAME_BYTES + opening.length + this.inputFields.length + notes.length + closing.length;
  }
}

/** Below this, a loop copies faster than a call. */
const SHORT_COPY = 64;

function copy(from: Numbers, start: number, length: number, to: Numbers, at: number): void {
  if (length > SHORT_COPY) to.set(from.subarray(start, start + length), at);
  else for (let i = 0; i < length; i++) to[at + i] = from[start + i]!;
}

type Numbers = Uint8Array | Uint32Array | Float64Array;

function putPart(view: DataView, at: number, first: Phrase, second: Phrase, third: Phrase): number {
  return endPart(view, at, putPhrase(view, putPhrase(view, putPhrase(view, at + 4, first), second), third));
}

function endPart(view: DataView, start: number, end: number): number {
  view.setUint32(start, end - start - 4, true);
  return end;
}

/** The shell of an archive is scanned without the members in between, so its `segments` move a row's offsets back. */
function moveIntoArchive(cells: Float64Array, row: number, segments: Float64Array): void {
  // A hit of the input's name has no bytes, and stays at 0.
  if (cells[row + HIT_END] === 0) return;
  const hasSecret = (cells[row + FLAGS]! & (HAS_SECRET | DECODED)) === HAS_SECRET;
  for (const at of hasSecret ? [row + HIT_START, row + SECRET_START] : [row + HIT_START]) {
    const [start, end] = [cells[at]!, cells[at + 1]!];
    cells[at] = offsetInArchive(segments, start);
    cells[at + 1] = start === end ? cells[at] : offsetInArchive(segments, end - 1) + 1;
  }
}

export function offsetInArchive(segments: Float64Array, offset: number): number {
  const next = firstWhere({ length: segments.length / 2 }, (_, i) => segments[2 * i]! > offset);
  const at = 2 * Math.max(0, next - 1);
  return segments[at + 1]! + offset - segments[at]!;
}
