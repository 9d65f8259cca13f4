/** Writes rows of hit tables as JSON. This is the one place that gives a hit its fields. */
import { firstWhere } from '../base/search.js';
import {
  COLUMNS,
  DECODED,
  DESCRIBED_WIDTH,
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
  textStartOf,
  type HitTable,
} from '../protocol/hit-table.js';
import type { Hit } from '../protocol/hit.js';
import type { Distance } from '../protocol/piece.js';
import type { NamedInput } from '../protocol/render.js';
import { phraseOf, type Phrase } from './byte-writer.js';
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

/** For one input. */
export class HitJson {
  private readonly inputFields: Phrase;
  private readonly closing: Phrase;
  private readonly segments: Float64Array | undefined;

  constructor(
    private readonly output: Output,
    { name, index, view }: NamedInput,
    commit: string | undefined,
  ) {
    this.inputFields = phraseOf(`,"input":${JSON.stringify(name)},"inputIndex":${index},"start":`);
    this.closing = commit === undefined ? CLOSING : phraseOf(`,"commit":${JSON.stringify(commit)}}`);
    this.segments = view?.kind === 'shell' ? view.segments : undefined;
  }

  /** `base` is the distance from the input's start to that of the row's piece. */
  write(table: HitTable, row: number, rule: RuleInfo, base: Distance): void {
    const { output, inputFields, closing } = this;
    const { numbers } = table;
    const at = DESCRIBED_WIDTH * row;
    const textStart = textStartOf(table, row);
    const textEnd = numbers[at + JSON_END]!;
    const flags = numbers[at + FLAGS]!;
    const lines = numbers[at + LINES]!;
    const endLines = numbers[at + END_LINES]!;
    // A hit of the input's name has no bytes, and stays at 0.
    const segments = numbers[at + HIT_END] === 0 ? undefined : this.segments;
    output.beginHit(
      rule.opening.length + inputFields.length + textEnd - textStart + rule.notes.length + closing.length,
    );
    output.phrase(rule.opening).phrase(inputFields);
    this.span(numbers[at + HIT_START]!, numbers[at + HIT_END]!, segments);
    output.phrase(LINE).number(base.lines + lines + 1);
    output.phrase(COLUMN).number((lines > 0 ? 0 : base.columns) + numbers[at + COLUMNS]! + 1);
    output.phrase(END_LINE).number(base.lines + endLines + 1);
    output.phrase(END_COLUMN).number((endLines > 0 ? 0 : base.columns) + numbers[at + END_COLUMNS]! + 1);
    output.phrase(FINGERPRINT).copy(table.text, textStart, textEnd);
    if (flags & HAS_SECRET) {
      output.phrase(SECRET);
      this.span(numbers[at + SECRET_START]!, numbers[at + SECRET_END]!, flags & DECODED ? undefined : segments);
      output.phrase(CLOSING);
    }
    output.phrase(rule.notes).phrase(closing).endHit();
  }

  /** The shell of an archive is scanned without the members in between, so its `segments` move offsets back. */
  private span(start: number, end: number, segments: Float64Array | undefined): void {
    const first = segments ? offsetInArchive(segments, start) : start;
    const last = !segments ? end : start === end ? first : offsetInArchive(segments, end - 1) + 1;
    this.output.number(first).phrase(END_FIELD).number(last);
  }
}

export function offsetInArchive(segments: Float64Array, offset: number): number {
  const next = firstWhere({ length: segments.length / 2 }, (_, i) => segments[2 * i]! > offset);
  const at = 2 * Math.max(0, next - 1);
  return segments[at + 1]! + offset - segments[at]!;
}
