/** Walks an XML file of a document, and joins the runs of its paragraphs. */
import { decodeXML } from 'entities/decode';
import { Parser } from 'htmlparser2';
import { withCell } from './cell.js';
import type { Reading } from './reading.js';

export type Attributes = Readonly<Record<string, string | undefined>>;

/** Some text, and the bytes that it comes from. */
export interface Run {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** Names have no prefix. Values of attributes are raw: see `decoded`. */
export interface Visitor {
  open?(name: string, attributes: Attributes, start: number, end: number): void;
  text?(run: Run, parent: string | undefined): void;
  close?(name: string): void;
}

/** It parses Latin-1, so that positions are offsets in bytes. It knows no DTD, and so expands and fetches nothing. */
export function walk(bytes: Buffer | undefined, visitor: Visitor): void {
  const names: string[] = [];
  const parser: Parser = new Parser(
    {
      onopentag(tag, attributes) {
        names.push(tag.slice(tag.indexOf(':') + 1));
        visitor.open?.(names.at(-1)!, attributes, parser.startIndex, parser.endIndex + 1);
      },
      ontext(raw) {
        const [start, end] = [parser.startIndex, parser.endIndex + 1];
        // The positions of a CDATA section include its marks.
        visitor.text?.({ text: decoded(raw), start, end: end - start === raw.length ? end : start }, names.at(-1));
      },
      onclosetag() {
        const name = names.pop()!;
        visitor.close?.(name);
      },
    },
    { xmlMode: true, decodeEntities: false },
  );
  parser.end(bytes?.toString('latin1'));
}

export function decoded(raw = ''): string {
  return /[&\x80-\xff]/.test(raw) ? decodeXML(Buffer.from(raw, 'latin1').toString()) : raw;
}

export function spacing(text: string): Run {
  return { text, start: 0, end: 0 };
}

export function textOf(runs: readonly Run[]): string {
  return runs.map(({ text }) => text).join('');
}

/** A run that meets another within a word is left in the XML too, since joining may hide a match that it has alone. */
export function takeRuns(runs: readonly Run[], source: string, reading: Reading): void {
  const filled = runs.filter(({ text }) => text !== '');
  const meet = (left?: Run, right?: Run): boolean =>
    /^[\w-]{2}$/.test(`${left?.text.at(-1) ?? ''}${right?.text[0] ?? ''}`);
  for (const [i, run] of filled.entries())
    if (run.end > run.start && !meet(filled[i - 1], run) && !meet(run, filled[i + 1]))
      reading.take(run.start, run.end, source);
}

/** No row of more counts as a table's. */
const MAX_CELL_LENGTH = 32 * 1024;

/** Writes a line for each paragraph and for each row of a table, with a tab between cells. */
export class Lines {
  private runs: Run[] = [];
  private separator = '';
  private cellDepth = 0;
  /** The text of the cell in hand, until that ends, holds a table or grows long. */
  private cell: string | undefined;
  /** The tabs and line ends before it, which are written with it. */
  private before = '';

  constructor(
    private readonly source: string,
    private readonly reading: Reading,
  ) {}

  add(run: Run): void {
    if (this.separator) this.runs.push(spacing(this.separator));
    this.separator = '';
    this.runs.push(run);
  }

  /** Also where one begins, since a text box puts paragraphs within a paragraph. */
  endParagraph(): void {
    if (this.runs.length === 0) return;
    this.flush();
    if (this.cellDepth > 0) this.separator = '\n';
    else this.reading.write('\n');
  }

  /** Passes over empty cells and rows. */
  moveBy(gap: string): void {
    if (this.cell === undefined) this.reading.write(gap);
    else this.before += gap;
  }

  beginCell(before: string): void {
    this.reading.write(this.before + (this.cell ?? ''));
    [this.before, this.cell] = [before, ''];
    this.cellDepth++;
  }

  endCell(column: number): void {
    this.flush();
    this.reading.write(withCell(this.before, this.cell ?? '', column));
    [this.before, this.cell] = ['', undefined];
    this.cellDepth--;
  }

  endRow(): void {
    this.flush();
    this.reading.write('\n');
  }

  private flush(): void {
    const text = (this.cell ?? '') + textOf(this.runs);
    this.cell = this.cell !== undefined && text.length <= MAX_CELL_LENGTH ? text : undefined;
    if (this.cell === undefined) {
      this.reading.write(this.before + text);
      this.before = '';
    }
    takeRuns(this.runs, this.source, this.reading);
    [this.runs, this.separator] = [[], ''];
  }
}
