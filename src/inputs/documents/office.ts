/**
 * Office and OpenDocument files are zips. The XML files that hold their text are kept back until the zip ends, since
 * they refer to each other and come in any order. All other members pass as in any zip.
 */
import { KiB } from '../../base/limits.js';
import type { Archive } from '../archives/archive.js';
import type { Reader } from '../reader.js';
import { addParts, gather, readerOf, skipAsTooLarge } from './document.js';
import type { ReaderName } from './reading.js';

const KINDS = [
  {
    reader: 'ooxml',
    paths:
      /^(?:word\/(?:glossary\/)?(?:document|header|footer|footnotes|endnotes|comments)\d*\.xml|xl\/(?:workbook|sharedStrings|comments\d*|(?:worksheets|drawings)\/[^/]+)\.xml|ppt\/(?:presentation|(?:slides|notesSlides)\/[^/]+)\.xml|(?:xl|ppt|ppt\/slides)\/_rels\/[^/]+\.xml\.rels)$/,
    namespace: /schemas\.openxmlformats\.org|purl\.oclc\.org\/ooxml/,
  },
  {
    reader: 'opendocument',
    paths: /^(?:(?:Object \d+\/)?content|styles|META-INF\/manifest)\.xml$/,
    namespace: /urn:oasis:names:tc:opendocument/,
  },
] as const;
const NAMESPACE_BYTES = 4 * KiB;

export async function withOfficeText(archive: Archive, unpackZip: (archive: Archive) => Promise<void>): Promise<void> {
  const kept = new Map<ReaderName, Map<string, Buffer>>();
  let room = archive.limits.maxDocument;

  async function member(content: Reader, name = ''): Promise<void> {
    // Some writers on Windows use its separator.
    const path = name.replaceAll('\\', '/');
    if (path === 'xl/workbook.bin')
      archive.skip('unsupported', 'It is a binary workbook, so its cells were scanned as bytes.');
    const kind = KINDS.find(({ paths }) => paths.test(path));
    const head = kind ? (await content.peek(NAMESPACE_BYTES)).toString('latin1', 0, NAMESPACE_BYTES) : '';
    if (!kind?.namespace.test(head)) {
      if (kind?.namespace.test(head.replaceAll('\0', '')))
        archive.skip('unsupported', 'Its XML is UTF-16, so the runs of its text were not joined.', name);
      return archive.member(content, name);
    }
    const sources = kept.get(kind.reader) ?? new Map<string, Buffer>();
    if (sources.has(path)) {
      archive.skip('damaged', 'The document has two files of this name, and the second was scanned as bytes.', path);
      return archive.member(content, path);
    }
    const bytes = await gather(content.stream(), room);
    if (bytes.length > room) {
      skipAsTooLarge(archive, path);
      return archive.member(readerOf(archive, bytes, content), path);
    }
    room -= bytes.length;
    kept.set(kind.reader, sources.set(path, bytes));
  }

  await unpackZip({ ...archive, member });
  for (const [reader, sources] of kept) {
    await addParts(archive, reader, sources);
    for (const [path, bytes] of sources) await archive.member(readerOf(archive, bytes), path);
  }
}
