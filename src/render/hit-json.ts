/** Writes rows of hit tables as JSON. This is the one place that gives a hit its fields. */
import { firstWhere } from '../base/search.js';
import { FINGERPRINT_LENGTH, OF_PLACE, OF_PLACE_WITH_HASH, putHex, STEM_LENGTH } from '../protocol/fingerprint.js';
import {
  COLUMNS,
  DECODED,
  END_COLUMNS,
  END_LINES,
  FLAGS,
  HAS_SECRET,
  HIT_END,
  HIT_START,
  JSON_END,
  LINES,
  SECRET_END,
  SECRET_START,
  TEXT_END,
  type HitTable,
} from '../protocol/hit-table.js';
import type { Hit } from '../protocol/hit.js';
import type { Distance } from '../protocol/piece.js';
import type { NamedInput } from '../protocol/render.js';
import { phraseOf, putNumber, putPhrase, type Phrase } from './byte-writer.js';
import type { Output } from './output.js';
import type { RuleInfo } from './rules.js';

const fieldOf = (name: keyof Hit): Phrase => phraseOf(`,"${name}":`);
const END_FIELD = fieldOf('end');
const LINE = fieldOf('line');
const COLUMN = fieldOf('column');
const END_LINE = fieldOf('endLine');
const END_COLUMN = fieldOf('endColumn');
const FINGERPRINT = phraseOf(',"fingerprint":"');
const SECRET = phraseOf(',"secret":{"start":');
const CLOSING = phraseOf('}');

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

  /** `base` is the distance from the input's start to that of the row's piece. */
  write(table: HitTable, row: number, rule: RuleInfo, base: Distance, more?: OtherFingerprints): void {
    const { output, inputFields } = this;
    const closing = more ? phraseOf(`,${JSON.stringify(more).slice(1, -1)}${this.closingText}`) : this.closing;
    const { numbers, width } = table;
    const cells = width * row;
    let textStart = row === 0 ? 0 : numbers[cells - width + TEXT_END]!;
    const textEnd = numbers[cells + JSON_END]!;
    const flags = numbers[cells + FLAGS]!;
    const lines = numbers[cells + LINES]!;
    const endLines = numbers[cells + END_LINES]!;
    // A hit of the input's name has no bytes, and stays at 0.
    const segments = numbers[cells + HIT_END] === 0 ? undefined : this.segments;
    let at = output.beginHit(
      rule.opening.length + inputFields.length + textEnd - textStart + rule.notes.length + closing.length,
    );
    const { view } = output;
    at = putPhrase(view, putPhrase(view, at, rule.opening), inputFields);
    at = putSpan(view, at, numbers[cells + HIT_START]!, numbers[cells + HIT_END]!, segments);
    const line = base.lines + lines + 1;
    const column = (lines > 0 ? 0 : base.columns) + numbers[cells + COLUMNS]! + 1;
    at = putField(view, putField(view, at, LINE, line), COLUMN, column);
    at = putField(view, at, END_LINE, base.lines + endLines + 1);
    at = putField(view, at, END_COLUMN, (endLines > 0 ? 0 : base.columns) + numbers[cells + END_COLUMNS]! + 1);
    at = putPhrase(view, at, FINGERPRINT);
    const mark = table.text[textStart]!;
    if (mark <= OF_PLACE_WITH_HASH) {
      const stemEnd = textStart + 1 + STEM_LENGTH;
      at = putHex(view, putHex(view, output.putBytes(at, table.text, textStart + 1, stemEnd), line), column);
      textStart = stemEnd + (mark === OF_PLACE ? 0 : FINGERPRINT_LENGTH);
    }
    at = output.putBytes(at, table.text, textStart, textEnd);
    if (flags & HAS_SECRET) {
      const [start, end] = [numbers[cells + SECRET_START]!, numbers[cells + SECRET_END]!];
      at = putSpan(view, putPhrase(view, at, SECRET), start, end, flags & DECODED ? undefined : segments);
      at = putPhrase(view, at, CLOSING);
    }
    output.endHit(putPhrase(view, putPhrase(view, at, rule.notes), closing));
  }
}

function putField(view: DataView, at: number, name: Phrase, value: number): number {
  return putNumber(view, putPhrase(view, at, name), value);
}

/** The shell of an archive is scanned without the members in between, so its `segments` move offsets back. */
function putSpan(view: DataView, at: number, start: number, end: number, segments: Float64Array | undefined): number {
  const first = segments ? offsetInArchive(segments, start) : start;
  const last = !segments ? end : start === end ? first : offsetInArchive(segments, end - 1) + 1;
  return putField(view, putNumber(view, at, first), END_FIELD, last);
}

export function offsetInArchive(segments: Float64Array, offset: number): number {
  const next = firstWhere({ length: segments.length / 2 }, (_, i) => segments[2 * i]! > offset);
  const at = 2 * Math.max(0, next - 1);
  return segments[at + 1]! + offset - segments[at]!;
}
