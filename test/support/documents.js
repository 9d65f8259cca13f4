// Small documents written by hand, for what no program would make. test/inputs/documents has real ones.
import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { zipOf } from './archives.js';
import { bytesOf } from './requests.js';

export const fixture = (name) => readFileSync(new URL(`../inputs/documents/${name}`, import.meta.url));

export function streamOf(content, { isPacked = true, entries = '' } = {}) {
  const data = isPacked ? deflateSync(content) : Buffer.from(content);
  return bytesOf(
    `<<${entries}/Length ${data.length}${isPacked ? '/Filter/FlateDecode' : ''}>>\nstream\n`,
    data,
    '\nendstream',
  );
}

export const lineOf = (text) => `BT /F 12 Tf 20 700 Td (${text}) Tj ET`;

/** `streams` are the pages' contents. `objects` are numbered from 3. */
export function pdfOf(
  streams,
  { objects = [], catalog = '', page = '', trailer = '', font = '/Subtype/Type1/BaseFont/Helvetica' } = {},
) {
  const first = 3 + objects.length;
  const bodies = [
    `<</Type/Catalog/Pages 2 0 R${catalog}>>`,
    `<</Type/Pages/Count ${streams.length}/Kids[${streams.map((_, i) => `${first + 2 * i} 0 R`).join(' ')}]>>`,
    ...objects,
    ...streams.flatMap((stream, i) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F<</Type/Font${font}>>>>>>/Contents ${first + 2 * i + 1} 0 R${page}>>`,
      stream,
    ]),
  ].map((body, i) => bytesOf(`${i + 1} 0 obj\n`, body, '\nendobj\n'));
  let offset = 9;
  const table = bodies
    .map(({ length }) => `${String((offset += length) - length).padStart(10, '0')} 00000 n \n`)
    .join('');
  const size = bodies.length + 1;
  const end = `xref\n0 ${size}\n0000000000 65535 f \n${table}trailer\n<</Size ${size}/Root 1 0 R${trailer}>>\nstartxref\n${offset}\n%%EOF\n`;
  return bytesOf('%PDF-1.7\n', Buffer.concat(bodies), end);
}

const NAMESPACE = 'http://schemas.openxmlformats.org/';
export const xmlOf = (body) => `<root xmlns="${NAMESPACE}" xmlns:w="${NAMESPACE}">${body}</root>`;
export const paragraphOf = (...runs) => `<w:p>${runs.map((run) => `<w:r><w:t>${run}</w:t></w:r>`).join('')}</w:p>`;
export const docxOf = (body) => zipOf([{ name: 'word/document.xml', content: xmlOf(body) }]);
