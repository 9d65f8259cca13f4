/** OpenDocument text, spreadsheets and presentations. */
import type { DocumentReader, Reading } from './reading.js';
import { decoded, Lines, spacing, walk } from './xml.js';

const MANIFEST = 'META-INF/manifest.xml';
/** What stands within a paragraph without being part of its text. */
const ASIDES = ['annotation', 'note'];
const [MAX_COLUMNS, MAX_ROWS, MAX_SPACES] = [2 ** 14, 2 ** 20, 1024];

export const read: DocumentReader = (sources, reading) => {
  for (const [path, bytes] of sources) {
    if (path !== MANIFEST) writeContent(path, bytes, reading);
    else if (bytes.includes(':encryption-data')) reading.skip('encrypted', 'It is encrypted.');
  }
};

function writeContent(path: string, bytes: Buffer, reading: Reading): void {
  const lines = new Lines(path, reading);
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  let [paragraphDepth, asideDepth, tableDepth, slideCount] = [0, 0, 0, 0];
  let isSpreadsheet = false;
  let sheet = '';
  let column = 0;
  /** Empty cells and rows are written only once something follows them, since a sheet ends with a million. */
  let [tabs, rows, rowCount, cellCount] = [0, 0, 1, 1];
  /** A number stands in its cell's tag too. */
  let value: { text: string | undefined; start: number; end: number } | undefined;
  const asides = new Lines(path, reading);
  const later: (() => void)[] = [];
  const countOf = (raw: string | undefined, most: number): number => Math.min(most, Math.max(1, Number(raw) || 1));
  const add = (run: Parameters<Lines['add']>[0]): void => {
    if (asideDepth > 0) return void later.push(() => asides.add(run));
    lines.moveBy('\n'.repeat(Math.min(rows, MAX_ROWS)) + '\t'.repeat(Math.min(tabs, MAX_COLUMNS)));
    [tabs, rows] = [0, 0];
    lines.add(run);
  };
  const endParagraph = (): void =>
    asideDepth > 0 ? void later.push(() => asides.endParagraph()) : lines.endParagraph();
  const endText = (name: string): void => {
    lines.endParagraph();
    for (const step of later.splice(0)) step();
    asides.endParagraph();
    reading.endText(folder + name);
    [tabs, rows] = [0, 0];
  };
  walk(bytes, {
    open(name, attributes, start, end) {
      if (name === 'p' || name === 'h') {
        endParagraph();
        paragraphDepth++;
      } else if (ASIDES.includes(name)) asideDepth++;
      else if (name === 's') add(spacing(' '.repeat(countOf(attributes['text:c'], MAX_SPACES))));
      else if (name === 'tab' || name === 'line-break') add(spacing(name === 'tab' ? '\t' : '\n'));
      else if (name === 'spreadsheet') isSpreadsheet = true;
      else if (name === 'table' && tableDepth++ === 0) sheet = decoded(attributes['table:name']);
      else if (name === 'table-row') rowCount = countOf(attributes['table:number-rows-repeated'], MAX_ROWS);
      else if (name.endsWith('table-cell')) {
        lines.beginCell('');
        cellCount = countOf(attributes['table:number-columns-repeated'], MAX_COLUMNS);
        value = { text: attributes['office:value'], start, end };
      }
    },
    text(run, parent) {
      if (
        paragraphDepth === 0 ||
        ['binary-data', 'creator', 'date', 'note-citation', 'title', 'desc'].includes(parent!)
      )
        return;
      add(run);
      if (value?.text !== run.text) return;
      const at = value.start + bytes.subarray(value.start, value.end).indexOf(`office:value="${run.text}"`);
      if (at >= value.start) reading.take(at, at + `office:value="${run.text}"`.length, path);
    },
    close(name) {
      if (name === 'p' || name === 'h') {
        endParagraph();
        paragraphDepth--;
      } else if (ASIDES.includes(name)) asideDepth--;
      else if (name.endsWith('table-cell')) {
        lines.endCell(column);
        tabs += cellCount;
        column += cellCount;
      } else if (name === 'table-row') [tabs, column, rows] = [0, 0, rows + rowCount];
      else if (name === 'page') endText(`slide-${++slideCount}`);
      else if (name === 'table') {
        reading.write('\n');
        rows = 0;
        if (--tableDepth === 0 && isSpreadsheet) endText(sheet);
      }
    },
  });
  endText(path === 'styles.xml' ? 'styles' : 'document');
}
