/**
 * Finds the header of a table among the first lines of a text, below any title. Only the lines before a match have a say
 * in its header, so an upload gives the same answer however much of it has arrived.
 */
import { FILLER } from '../../protocol/cell-marks.js';
import type { Span } from '../../protocol/hit.js';
import type { Haystack } from '../../regex/haystack.js';
import type { Phrases } from '../../rules/phrases.js';
import { AlignedHeaders, mayBeAligned } from './aligned.js';
import { HeadLines, type HeadLine } from './head-lines.js';
import { DOCUMENT_SEPARATOR, rowAt, SEPARATORS } from './rows.js';

/** Rules out most lines of data, code and binary files before they are split. */
const NO_HEADER = /^\s*(?:[{</]|\*[\s/]|\[(?!\p{L}))|[{}\0\ufffd]\s*$|\0|:\/\/|\b\d{5}/u;
const NAME =
  /^(?:[\p{L}_#$%(@*?](?!.*[^_\d]\d{5}|.*\w@\w)[^={};"]{0,200}|\d\.? ?\p{L}[^={};"@]*|(?:19|20)\d\d(?:-\d\d)?)$/u;
const NUMBER = /^\d{1,4}(?:\.\d+)?$/;
/** Up to three words, perhaps with a remark or a mark after them. */
export const SHORT_NAME = /^[\p{L}\p{M}\p{N}_.'-]*(?: [\p{L}\p{M}\p{N}_.'-]+){0,2}(?: ?[([].{0,40}[)\]])?[*:#?]?$/u;
const MIN_SPARE_NAMES = 3;
const LONE_NAME = /^\p{L}[\p{L}\p{M}_.-]*(?: [\p{L}\p{M}.#]+){0,3}:?$/u;
/** Other names need no more tidying than that of a comment's mark. */
const UNTIDY = /^[*'[]|"|[^\S ]| {2}/;
const COMMENT_MARK = /^# ?(?=\p{L})/u;

export interface Header {
  /** -1 for a table of one column. */
  readonly separator: number;
  readonly names: readonly string[];
  /** Its row, without the line end. */
  readonly span: Span;
  /** The next row, if it is all names too: a title may be as wide as its table, and a header may take two rows. */
  readonly second?: Header;
  /** It could be prose or a comment, as `Orders, March` could. */
  readonly isDoubtful: boolean;
  /** Some of its names are numbers, so it could be a row. */
  readonly hasNumbers?: boolean;
  /** It is doubtful, but no line has yet spoken against it. */
  readonly takesShortRows?: boolean;
}

/** Spreadsheets leave out the empty cells at the end of a row, or add some. */
export function takesRowOf({ separator, names, isDoubtful, takesShortRows = false }: Header, width: number): boolean {
  const isSure = !isDoubtful || separator === DOCUMENT_SEPARATOR;
  return width === names.length || (width > 1 && (isSure || (takesShortRows && width < names.length)));
}

/** What holds after a line that changed it. */
export interface Change {
  readonly from: number;
  readonly header: Header | undefined;
}

export class Headers {
  private readonly lines: HeadLines;
  private readonly aligned = new AlignedHeaders();
  /** How many of the lines have been taken, here and by `aligned`. Few matches ask for both. */
  private taken = 0;
  private takenAligned = 0;
  private readonly changes: Change[] = [];
  /** For a line that may be the header, although the rules for `changes` say otherwise. It supports matches, and no more. */
  private readonly spares: Change[] = [];
  private hasShortRow = false;
  /** A row has fitted the last header. */
  private isConfirmed = false;

  constructor(
    readonly head: Haystack,
    isDocument: boolean,
  ) {
    this.lines = new HeadLines(head, isDocument);
  }

  before(at: number): Header | undefined {
    for (const lines = this.lines.before(at); this.taken < lines.length;) this.take(lines[this.taken++]!);
    for (let i = this.changes.length - 1; i >= 0; i--) if (this.changes[i]!.from <= at) return this.changes[i]!.header;
    return undefined;
  }

  /** It has seen at least the lines before `at`. */
  alignedBefore(at: number): AlignedHeaders {
    const { aligned, lines, head } = this;
    for (const all = lines.before(at); !aligned.isComplete && this.takenAligned < all.length;) {
      const line = all[this.takenAligned++]!;
      if (mayBeAligned(head, line)) aligned.take(lines.textOf(line), line.end + 1);
    }
    return aligned;
  }

  /** Whether a name in a header before `at` may have one of the phrases. It takes far less time than finding the header. */
  mayHave(phrases: Phrases, at: number): boolean {
    return this.lines.before(at).some((line) => line.mayBeNames && phrases.mayBeIn(this.head, line));
  }

  changesBefore(at: number): Change[] {
    this.before(at);
    return this.changes.filter(({ from }) => from <= at);
  }

  sparesBefore(at: number): Change[] {
    this.before(at);
    return this.spares.filter(({ from }) => from <= at);
  }

  private take(line: HeadLine): void {
    const { start, end, hasSeparator } = line;
    const last = this.changes.at(-1)?.header;
    const change = (header: Header | undefined): void => {
      this.changes.push({ from: end + 1, header });
      this.isConfirmed = false;
    };
    const found = this.headerAt(line);
    if (last?.separator === DOCUMENT_SEPARATOR && !line.hasCells) {
      // It is a paragraph or a row's first cell, and only the former could begin another table.
      if (found && found.separator >= 0 && found.names.length > (this.spares.at(-1)?.header?.names.length ?? 0))
        this.spares.push({ from: end + 1, header: found });
      return;
    }
    this.takeSpare(line, found, last);
    if (!last) {
      if (found) change(found);
      return;
    }
    const width = hasSeparator ? (rowAt(this.head, start, end + 1, last.separator)?.starts.length ?? 0) : 1;
    const fits = width === last.names.length && (last.separator >= 0 || !hasSeparator);
    const isWider = found !== undefined && found.names.findLastIndex(Boolean) > last.names.findLastIndex(Boolean);
    const isBetter = found && !this.isConfirmed && (found.separator >= 0 || last.separator < 0);
    if (found && (isWider || (isBetter && replaces(found, last, fits)))) change(found);
    else if (fits) {
      if (!this.isConfirmed && found?.separator === last.separator) change({ ...last, second: found });
      this.isConfirmed = true;
    } else if (last.isDoubtful && !this.isConfirmed && last.separator !== DOCUMENT_SEPARATOR) change(undefined);
  }

  /** A header with numbers among its names, or one with spaces after its commas whose first rows are short. */
  private takeSpare(line: HeadLine, found?: Header, usual?: Header): void {
    const { start, end } = line;
    const { spares } = this;
    let last = spares.at(-1)?.header;
    if (last?.takesShortRows) {
      const width = rowAt(this.head, start, end + 1, last.separator)?.starts.length ?? 0;
      const isShort = width > 1 && width < last.names.length;
      this.hasShortRow ||= isShort;
      if (!isShort) {
        const isNeeded = width === last.names.length && (this.hasShortRow || last.hasNumbers);
        last = isNeeded ? { ...last, takesShortRows: false } : undefined;
        spares.push({ from: end + 1, header: last });
      }
    }
    const mayHaveNumbers = !found && line.hasSeparator && line.hasDigit;
    const spare = mayHaveNumbers ? this.headerAt(line, true) : found?.isDoubtful ? found : undefined;
    const least = Math.max(MIN_SPARE_NAMES, (last?.names.length ?? 0) + 1, (usual?.names.length ?? 0) + 1);
    if (!spare || spare.names.length < least || spare.names.every((name) => NUMBER.test(name))) return;
    if (spare.isDoubtful && !spare.names.every((name) => name && SHORT_NAME.test(name))) return;
    this.hasShortRow = false;
    spares.push({ from: end + 1, header: { ...spare, hasNumbers: mayHaveNumbers, takesShortRows: spare.isDoubtful } });
  }

  private headerAt(line: HeadLine, takesNumbers = false): Header | undefined {
    if (!line.mayBeNames) return undefined;
    const text = this.lines.textOf(line);
    if (!line.hasSeparator) return loneName(line, text);
    if (NO_HEADER.test(text)) return undefined;
    let best: Header | undefined;
    // The commas in a document's cells are their own text.
    for (const separator of line.hasCells ? [DOCUMENT_SEPARATOR] : SEPARATORS) {
      const char = line.hasCells ? '\t' : String.fromCharCode(separator);
      if (!line.hasCells && !text.includes(char)) continue;
      const names = namesIn(
        line.hasCells || line.hasQuote ? this.cellsOf(line, separator) : text.split(char),
        takesNumbers,
      );
      if (names.length <= (best?.names.length ?? 0) || names.filter(Boolean).length < 2) continue;
      best = { separator, names, span: line, isDoubtful: /^[# ]/.test(text) || text.includes(`${char} `) };
    }
    return best;
  }

  private cellsOf({ start, end }: Span, separator: number): string[] {
    const { starts = [] } = rowAt(this.head, start, end + 1, separator) ?? {};
    const cells = starts.map((from, i) => this.head.slice(from, (starts[i + 1] ?? end + 1) - 1).toString());
    if (separator !== DOCUMENT_SEPARATOR) return cells;
    return cells.map((cell) =>
      cell
        .replaceAll(FILLER, '')
        .trim()
        .replace(/^"([^"]*)"$/, '$1')
        .replaceAll('"', "'"),
    );
  }
}

/** None, unless each cell is a name or empty. */
function namesIn(cells: readonly string[], takesNumbers: boolean): string[] {
  const names: string[] = [];
  for (const cell of cells) {
    const name = nameIn(cell);
    if (name && !NAME.test(name) && !(takesNumbers && NUMBER.test(name))) return [];
    names.push(name);
  }
  return names;
}

function nameIn(cell: string): string {
  const name = cell.trim();
  const bare = name.startsWith('#') ? name.replace(COMMENT_MARK, '') : name;
  if (!UNTIDY.test(name)) return bare;
  return bare
    .replace(/^"|"$/g, '')
    .replace(/^(?:\*+|['[])(\p{L}.*?)(?:\**|['\]])$/u, '$1')
    .replace(/\s+/g, ' ')
    .replaceAll('""', "'");
}

function loneName(span: HeadLine, text: string): Header | undefined {
  const name = span.hasQuote ? text.trim().replace(/^"|"$/g, '') : text.trim();
  return LONE_NAME.test(name) ? { separator: -1, names: [name], span, isDoubtful: true } : undefined;
}

/** Whether the line above was a title, and this one is not the table's first row. */
function replaces(found: Header, last: Header, fits: boolean): boolean {
  if (found.separator < 0 || (last.isDoubtful && !found.isDoubtful)) return true;
  return !fits && (found.separator !== last.separator || last.isDoubtful);
}
