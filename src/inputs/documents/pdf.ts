/** PDF: the text of each page, embedded files, and what the file says beside its pages. */
import { getResolvedPDFJS } from 'unpdf';
import type { PDFDocumentProxy, PDFPageProxy } from 'unpdf/pdfjs';
import { hasCorruptStream, literalsIn } from './pdf-bytes.js';
import type { DocumentReader, Reading } from './reading.js';

interface Attachment {
  readonly filename: string;
  readonly content: Uint8Array | null;
  readonly description?: string;
}

/** The fields that hold what people wrote, in annotations and bookmarks. */
const TEXT_FIELDS = [
  'title',
  'titleObj',
  'contentsObj',
  'fieldValue',
  'defaultFieldValue',
  'alternativeText',
  'unsafeUrl',
  'actions',
  'items',
];
/** What comes of a font that does not say which characters its shapes are. */
const UNMAPPED = /[^\P{Cc}\s]|\p{Co}|\ufffd/gu;
/** More shapes than this are a drawing, or text that was turned into outlines. */
const DRAWING_PATHS = 20;
/** In thousandths of the font's size. */
const WORD_GAP = 150;

// Node.js 20 lacks it, and PDF.js would then give up on a page's operators at its first font.
(ArrayBuffer.prototype as { transferToFixedLength?: unknown }).transferToFixedLength ??= function (
  this: ArrayBuffer,
  length = this.byteLength,
) {
  const copy = new Uint8Array(length);
  copy.set(new Uint8Array(this).subarray(0, length));
  return copy.buffer;
};
const pdfjs = await getResolvedPDFJS();
const { OPS } = pdfjs;

const LINE_STARTS = [OPS.beginText, OPS.nextLine, OPS.setTextMatrix, OPS.setLeadingMoveText];

type Operators = Awaited<ReturnType<PDFPageProxy['getOperatorList']>>;

export const read: DocumentReader = async (sources, reading) => {
  const bytes = sources.get('')!;
  const missing = new Set<string>();
  /** Asked for the character maps that old CJK fonts name. None is at hand, and none is fetched. */
  class BinaryDataFactory {
    fetch({ kind }: { kind: string }): Promise<never> {
      missing.add(kind);
      return Promise.reject(new Error('Not at hand.'));
    }
  }
  const task = pdfjs.getDocument({
    data: new Uint8Array(bytes),
    BinaryDataFactory,
    useWorkerFetch: false,
    useSystemFonts: false,
    disableFontFace: true,
    isEvalSupported: false,
    useWasm: false,
    // No picture is decoded.
    maxImageSize: 0,
    verbosity: 0,
  });
  try {
    await new PdfReading(bytes, await task.promise, reading).run();
    if (missing.has('cMapUrl'))
      reading.skip('unsupported', 'Some of its text is in a font whose encoding is not known.');
  } catch (error) {
    if ((error as Error).name !== 'PasswordException') throw error;
    reading.skip('encrypted', 'It is encrypted.');
  } finally {
    await task.destroy();
  }
};

class PdfReading {
  /** Where each string that can be read in the raw bytes stands. */
  private readonly literals: Map<string, number[]>;
  private readonly metadata = new Set<string>();

  constructor(
    private readonly bytes: Buffer,
    private readonly pdf: PDFDocumentProxy,
    private readonly reading: Reading,
  ) {
    this.literals = literalsIn(bytes);
  }

  async run(): Promise<void> {
    const { pdf, bytes, reading } = this;
    const files = Object.values(((await pdf.getAttachments()) ?? {}) as Record<string, Attachment>);
    for (let number = 1; number <= pdf.numPages; number++) files.push(...(await this.readPage(number)));
    for (const file of files) this.addFile(file);

    const { info, metadata } = await pdf.getMetadata();
    const { IsXFAPresent, EncryptFilterName } = info as Record<string, unknown>;
    const xmp = (metadata as typeof metadata | null)?.getRaw() as string | undefined;
    this.note([info, await pdf.getJSActions(), await pdf.getOutline().then((items) => fieldsOf(items))]);
    for (const value of this.metadata) this.writeLines(value);
    // XMP repeats the title and the like, and is seldom compressed.
    if (xmp && !bytes.includes(xmp.slice(-256))) reading.write(xmp);
    reading.endText('metadata');

    if (IsXFAPresent) reading.skip('unsupported', 'It has an XFA form, which was not read.');
    if (!bytes.includes('%%EOF') || (!EncryptFilterName && hasCorruptStream(bytes)))
      reading.skip('damaged', 'It is cut short, or some of its compressed data is corrupt.');
  }

  /** Returns the files that are pinned to the page. */
  private async readPage(number: number): Promise<Attachment[]> {
    const { reading } = this;
    const path = `page-${number}`;
    const page = await this.pdf.getPage(number).catch(() => undefined);
    const content = await page?.getTextContent().catch(() => undefined);
    if (!page || !content) {
      reading.skip('damaged', 'The page could not be read.', path);
      return [];
    }
    const text = content.items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
    const operators = await page.getOperatorList({ annotationMode: pdfjs.AnnotationMode.DISABLE });
    const beyondEdges = textBeyondEdges(operators, text);
    if (!/\S/.test(text + beyondEdges) && this.hasPicture(operators))
      reading.skip('unsupported', 'The page is only a picture, and text in pictures is not read.', path);
    if (4 * (text.match(UNMAPPED)?.length ?? 0) > text.length)
      reading.skip('unsupported', 'Its text is in a font whose encoding is not known.', path);
    this.writeLines(text + beyondEdges);
    const annotations = (await page.getAnnotations({ intent: 'any' })) as {
      file?: Attachment;
      fieldName?: string;
      fieldValue?: unknown;
    }[];
    const notes = new Set<string>();
    for (const annotation of annotations) {
      const { fieldName, fieldValue } = annotation;
      // A field's name is often all that tells what its value is.
      const isNamed = fieldName && fieldValue && typeof fieldValue === 'string';
      if (isNamed) notes.add(`${fieldName}: ${fieldValue}`);
      if (isNamed) this.takeLiterals(fieldValue);
      this.note(fieldsOf(isNamed ? { ...annotation, fieldValue: undefined } : annotation), notes);
    }
    this.note(await page.getJSActions(), notes);
    for (const note of notes) this.writeLines(note);
    reading.endText(path);
    page.cleanup();
    return annotations.flatMap(({ file }) => file ?? []);
  }

  /** Pictures are left out of the operators, but one is always placed by a transform that has a scope of its own. */
  private hasPicture({ fnArray }: Operators): boolean {
    const count = (operator: number): number => fnArray.filter((each) => each === operator).length;
    const isPlaced = fnArray.some(
      (operator, i) => operator === OPS.transform && (fnArray[i + 1] ?? OPS.restore) === OPS.restore,
    );
    return (
      isPlaced ||
      count(OPS.constructPath) > DRAWING_PATHS ||
      count(OPS.showText) > DRAWING_PATHS ||
      (count(OPS.transform) > 0 && this.bytes.includes('/Image'))
    );
  }

  private addFile({ filename, content, description }: Attachment): void {
    this.note(description);
    if (!content) {
      this.reading.skip('damaged', 'The embedded file is missing.', filename);
      return;
    }
    const bytes = Buffer.from(content.buffer, content.byteOffset, content.length);
    const at = this.bytes.indexOf(bytes);
    if (at >= 0 && /stream\r?\n$/.test(this.bytes.toString('latin1', Math.max(0, at - 8), at)))
      this.reading.take(at, at + bytes.length);
    this.reading.addFile(filename, bytes);
  }

  /** Gathers the strings in `value`, but for those that are scanned where they stand. */
  private note(value: unknown, notes = this.metadata): void {
    if (typeof value === 'string' && value !== '' && !this.literals.has(value)) notes.add(value);
    else if (value instanceof Map) this.note([...value.values()], notes);
    else if (typeof value === 'object' && value) for (const inner of Object.values(value)) this.note(inner, notes);
  }

  private writeLines(text: string): void {
    this.reading.write(`${text}\n`);
    for (const line of text.split('\n')) this.takeLiterals(line.trim());
  }

  private takeLiterals(text: string): void {
    for (const start of this.literals.get(text)?.splice(0) ?? []) this.reading.take(start, start + text.length);
  }
}

/** A page's text leaves out what lies beyond its edges, such as the end of a long line. Gives those lines whole. */
function textBeyondEdges({ fnArray, argsArray }: Operators, text: string): string {
  let drawn = '';
  for (const [i, operator] of fnArray.entries()) {
    const args = argsArray[i] as unknown[];
    if (operator === OPS.showText) {
      for (const glyph of args[0] as (number | { unicode: string })[])
        drawn += typeof glyph !== 'number' ? glyph.unicode : glyph < -WORD_GAP ? ' ' : '';
    } else if (operator === OPS.moveText ? args[1] !== 0 : LINE_STARTS.includes(operator)) drawn += '\n';
  }
  const compact = (text: string): string => text.normalize('NFKC').replace(/[\s\p{C}]/gu, '');
  const shown = compact(text);
  if (compact(drawn).length <= shown.length) return '';
  return drawn
    .split('\n')
    .filter((line) => !shown.includes(compact(line)))
    .map((line) => `\n${line}`)
    .join('');
}

function fieldsOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(fieldsOf);
  const fields = (value ?? {}) as Record<string, { str?: string } | undefined>;
  return TEXT_FIELDS.map((name) =>
    name === 'items' && fields[name] ? fieldsOf(fields[name]) : (fields[name]?.str ?? fields[name]),
  );
}
