/** What the reader of a format is given, and what it makes of a document. Readers run in the reading process. */
import type { Skip } from '../../protocol/skip.js';

export type ReaderName = 'pdf' | 'ooxml' | 'opendocument' | 'mail' | 'parquet' | 'rtf';

/** The document's bytes. An Office file has several files, by their paths in its zip. Others have one, with no path. */
export type Sources = ReadonlyMap<string, Buffer>;

export interface ReadRequest {
  readonly reader: ReaderName;
  readonly sources: Sources;
  readonly maxTextBytes: number;
  readonly maxMemory: number;
}

export type Part =
  /** A `file` may be an archive or a document itself. */
  | { readonly type: 'text' | 'file'; readonly path: string; readonly bytes: Buffer }
  | { readonly type: 'skip'; readonly path: string | undefined; readonly code: Skip['code']; readonly message: string };

export interface ReadResult {
  readonly parts: readonly Part[];
  /** For each source, the starts and ends of the bytes that the parts stand for. */
  readonly taken: ReadonlyMap<string, readonly number[]>;
  /** The memory that the process holds afterwards. */
  readonly memory?: number;
}

/** A reader may throw. What it has added until then counts, and the rest of the document is scanned as bytes. */
export type DocumentReader = (sources: Sources, reading: Reading) => Promise<void> | void;

const CHUNK_LENGTH = 2 ** 16;
const SPACE = 0x20;

export class TooMuchText extends Error {}

export class Reading implements ReadResult {
  readonly parts: Part[] = [];
  readonly taken = new Map<string, number[]>();
  private readonly chunks: Buffer[] = [];
  private text = '';
  private pending: [source: string, start: number, end: number][] = [];

  /** `room` is how many more bytes of text and files it takes. */
  constructor(public room: number) {}

  /** Adds to the text that the next `endText` names. */
  write(text: string): void {
    this.spend(Buffer.byteLength(text));
    this.text += text;
    if (this.text.length < CHUNK_LENGTH) return;
    this.chunks.push(Buffer.from(this.text));
    this.text = '';
  }

  /** Says that the part in hand stands for these bytes, so that they are not scanned a second time. */
  take(start: number, end: number, source = ''): void {
    this.pending.push([source, start, end]);
  }

  endText(path: string): void {
    const bytes = Buffer.concat([...this.chunks.splice(0), Buffer.from(this.text)]);
    this.text = '';
    if (bytes.some((byte) => byte > SPACE)) this.parts.push({ type: 'text', path, bytes });
    this.settle();
  }

  addFile(path: string, bytes: Buffer): void {
    this.spend(bytes.length);
    this.parts.push({ type: 'file', path, bytes });
    this.settle();
  }

  /** `message` never quotes the document. */
  skip(code: Skip['code'], message: string, path?: string): void {
    this.parts.push({ type: 'skip', path, code, message });
  }

  private spend(bytes: number): void {
    if ((this.room -= bytes) < 0) throw new TooMuchText();
  }

  private settle(): void {
    for (const [source, start, end] of this.pending.splice(0))
      if (!this.taken.get(source)?.push(start, end)) this.taken.set(source, [start, end]);
  }
}
