/** PDF: the text of each page, embedded files, and what the file says beside its pages. */
// Held at 1.7, since later versions need Node.js 22.
import { getResolvedPDFJS } from 'unpdf';
import type { PDFDocumentProxy, PDFPageProxy } from 'unpdf/pdfjs';
import { earlierRevisionsIn, hasCorruptStream, literalsIn } from './pdf-bytes.js';
import { Revision } from './pdf-revision.js';
import { spacedWords, wrappedWords } from './pdf-words.js';
import type { DocumentReader } from './reading.js';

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
/** Earlier revisions are read until this many times the pages of the last have been, and some more. */
const [REREAD_RATIO, REREAD_PAGES] = [4, 500];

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
  const isCorrupt = hasCorruptStream(bytes, reading.room);
  const literals = literalsIn(bytes);
  const seen = new Set<string>();
  const pages = await readRevision(bytes, new Revision(reading, literals, seen), isCorrupt);
  if (pages === undefined) return;
  let room = REREAD_RATIO * pages + REREAD_PAGES;
  for (const [i, end] of [...earlierRevisionsIn(bytes).entries()].reverse()) {
    if (room <= 0) {
      reading.skip('limit', 'It has too many earlier revisions, so the oldest were scanned as bytes.');
      return;
    }
    const revision = new Revision(reading, literals, seen, i + 1);
    // Opening one takes about as long as reading a few pages.
    room -= 5 + ((await readRevision(bytes.subarray(0, end), revision)) ?? 0);
  }
};

/** Returns how many pages it has, unless it is encrypted. */
async function readRevision(bytes: Buffer, revision: Revision, isCorrupt = false): Promise<number | undefined> {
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
    const pdf = await task.promise;
    await new PdfReading(bytes, pdf, revision).run(isCorrupt);
    if (missing.has('cMapUrl'))
      revision.skip('unsupported', 'Some of its text is in a font whose encoding is not known.');
    return pdf.numPages;
  } catch (error) {
    if ((error as Error).name !== 'PasswordException') throw error;
    revision.skip('encrypted', 'It is encrypted.');
    return undefined;
  } finally {
    await task.destroy();
  }
}

class PdfReading {
  private readonly metadata = new Set<string>();

  constructor(
    private readonly bytes: Buffer,
    private readonly pdf: PDFDocumentProxy,
    private readonly revision: Revision,
  ) {}

  /** The streams of an encrypted one only look corrupt. */
  async run(isCorrupt: boolean): Promise<void> {
    const { pdf, bytes, revision } = this;
    const files = Object.values(((await pdf.getAttachments()) ?? {}) as Record<string, Attachment>);
    for (let number = 1; number <= pdf.numPages; number++) files.push(...(await this.readPage(number)));
    for (const file of files) this.addFile(file);

    const { info, metadata } = await pdf.getMetadata();
    const { IsXFAPresent, EncryptFilterName } = info as Record<string, unknown>;
    const xmp = (metadata as typeof metadata | null)?.getRaw() as string | undefined;
    this.note([info, await pdf.getJSActions(), await pdf.getOutline().then((items) => fieldsOf(items))]);
    for (const value of this.metadata) revision.writeLines(value);
    // XMP repeats the title and the like, and is seldom compressed.
    if (xmp && !bytes.includes(xmp.slice(-256))) revision.writeLines(xmp);
    revision.endText('metadata');

    if (IsXFAPresent) revision.skip('unsupported', 'It has an XFA form, which was not read.');
    if (!bytes.includes('%%EOF') || (isCorrupt && !EncryptFilterName))
      revision.skip('damaged', 'It is cut short, or some of its compressed data is corrupt.');
  }

  /** Returns the files that are pinned to the page. */
  private async readPage(number: number): Promise<Attachment[]> {
    const { revision } = this;
    const path = `page-${number}`;
    const page = await this.pdf.getPage(number).catch(() => undefined);
    const content = await page?.getTextContent().catch(() => undefined);
    if (!page || !content) {
      revision.skip('damaged', 'The page could not be read.', path);
      return [];
    }
    const text = content.items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
    const operators = await page.getOperatorList({ annotationMode: pdfjs.AnnotationMode.DISABLE });
    const drawn = drawnLines(operators);
    const beyondEdges = textBeyondEdges(drawn, text);
    if (!/\S/.test(text + beyondEdges) && this.hasPicture(operators))
      revision.skip('unsupported', 'The page is only a picture, and text in pictures is not read.', path);
    if (4 * (text.match(UNMAPPED)?.length ?? 0) > text.length)
      revision.skip('unsupported', 'Its text is in a font whose encoding is not known.', path);
    revision.writeLines(text + beyondEdges);
    const pieces = content.items.filter((item) => 'str' in item);
    for (const line of [...wrappedWords(pieces), ...spacedWords(text, drawn)]) revision.writeLines(line);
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
      if (isNamed) revision.takeLiterals(fieldValue);
      this.note(fieldsOf(isNamed ? { ...annotation, fieldValue: undefined } : annotation), notes);
    }
    this.note(await page.getJSActions(), notes);
    for (const note of notes) revision.writeLines(note);
    revision.endText(path);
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
      this.revision.skip('damaged', 'The embedded file is missing.', filename);
      return;
    }
    const bytes = Buffer.from(content.buffer, content.byteOffset, content.length);
    const at = this.bytes.indexOf(bytes);
    const isStored = at >= 0 && /stream\r?\n$/.test(this.bytes.toString('latin1', Math.max(0, at - 8), at));
    this.revision.addFile(filename, bytes, isStored ? at : undefined);
  }

  /** Gathers the strings in `value`, but for those that are scanned where they stand. */
  private note(value: unknown, notes = this.metadata): void {
    if (typeof value === 'string' && value !== '' && !this.revision.literals.has(value)) notes.add(value);
    else if (value instanceof Map) this.note([...value.values()], notes);
    else if (typeof value === 'object' && value) for (const inner of Object.values(value)) this.note(inner, notes);
  }
}

function drawnLines({ fnArray, argsArray }: Operators): string[] {
  let drawn = '';
  for (const [i, operator] of fnArray.entries()) {
    const args = argsArray[i] as unknown[];
    if (operator === OPS.showText) {
      for (const glyph of args[0] as (number | { unicode: string })[])
        drawn += typeof glyph !== 'number' ? glyph.unicode : glyph < -WORD_GAP ? ' ' : '';
    } else if (operator === OPS.moveText ? args[1] !== 0 : LINE_STARTS.includes(operator)) drawn += '\n';
  }
  return drawn.split('\n');
}

/** A page's text leaves out what lies beyond its edges, such as the end of a long line. Gives those lines whole. */
function textBeyondEdges(drawn: readonly string[], text: string): string {
  const compact = (text: string): string => text.normalize('NFKC').replace(/[\s\p{C}]/gu, '');
  const shown = compact(text);
  if (compact(drawn.join('')).length <= shown.length) return '';
  return drawn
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
