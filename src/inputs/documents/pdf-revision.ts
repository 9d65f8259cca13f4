/** Adds one revision of a PDF to its reading. An earlier one adds only the pages and files that no later one has. */
import { hash } from 'node:crypto';
import type { Skip } from '../../protocol/skip.js';
import type { Reading } from './reading.js';

export class Revision {
  private text = '';
  private shown: string[] = [];

  constructor(
    private readonly reading: Reading,
    /** Where each string that can be read in the raw bytes stands. */
    readonly literals: Map<string, number[]>,
    /** Hashes of what all revisions have added. */
    private readonly seen: Set<string>,
    /** Nothing for the last. */
    private readonly number?: number,
  ) {}

  writeLines(text: string): void {
    this.text += `${text}\n`;
    for (const line of text.split('\n')) this.takeLiterals(line.trim());
  }

  /** Says that the text in hand stands for this string. */
  takeLiterals(text: string): void {
    this.shown.push(text);
  }

  endText(path: string): void {
    const { reading, text, shown } = this;
    [this.text, this.shown] = ['', []];
    if (!this.isNew(text)) return;
    reading.write(text);
    for (const line of shown)
      for (const start of this.literals.get(line)?.splice(0) ?? []) reading.take(start, start + line.length);
    reading.endText(this.pathOf(path));
  }

  /** `at` is where it stands in the raw bytes, if it does. */
  addFile(path: string, bytes: Buffer, at: number | undefined): void {
    if (!this.isNew(bytes)) return;
    if (at !== undefined) this.reading.take(at, at + bytes.length);
    this.reading.addFile(this.pathOf(path), bytes);
  }

  skip(code: Skip['code'], message: string, path?: string): void {
    if (this.isNew(`${message} ${path ?? ''}`)) this.reading.skip(code, message, path && this.pathOf(path));
  }

  private isNew(content: string | Buffer): boolean {
    const { size } = this.seen;
    return this.seen.add(hash('sha256', content)).size > size || this.number === undefined;
  }

  private pathOf(path: string): string {
    return this.number === undefined ? path : `revision-${this.number}!${path}`;
  }
}
