/** Lays tables end to end behind the header. */
import { sharedWords } from '../packed-strings.js';
import { HEADER_WORDS } from './layout.js';

export class TableWriter {
  readonly header = new Uint32Array(HEADER_WORDS);
  private readonly parts: Uint32Array[] = [this.header];
  /** The offset that the next table will get. */
  length = HEADER_WORDS;

  /** Returns the table's offset. It may still be changed until `finish`. */
  add(table: Uint32Array): number {
    this.parts.push(table);
    this.length += table.length;
    return this.length - table.length;
  }

  finish(): Uint32Array {
    const words = sharedWords(this.length);
    let offset = 0;
    for (const part of this.parts) {
      words.set(part, offset);
      offset += part.length;
    }
    return words;
  }
}
