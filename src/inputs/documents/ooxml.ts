/** Word, Excel and PowerPoint. Field codes, deleted text, formulas and the like are left in their XML. */
import { posix } from 'node:path';
import { withCell } from './cell.js';
import type { DocumentReader, Reading, Sources } from './reading.js';
import { decoded, Lines, spacing, takeRuns, textOf, walk, type Attributes, type Run } from './xml.js';

const SPACINGS = new Map([
  ['tab', '\t'],
  ['ptab', '\t'],
  ['br', '\n'],
  ['cr', '\n'],
  ['noBreakHyphen', '-'],
]);
const MAX_ROWS = 2 ** 20;
const STRINGS = 'xl/sharedStrings.xml';

export const read: DocumentReader = (sources, reading) => {
  const names = new Map([...sheetNames(sources), ...slideNames(sources)]);
  const strings = sharedStrings(sources.get(STRINGS));
  for (const path of new Set([...names.keys(), ...sources.keys()])) {
    const bytes = sources.get(path);
    if (!bytes || path === STRINGS || path.endsWith('.rels')) continue;
    if (path.startsWith('xl/worksheets/')) writeSheet(path, bytes, strings, reading);
    else writeParagraphs(path, bytes, reading);
    reading.endText(names.get(path) ?? (path.replace(/^\w+\/|\.xml$/g, '') || 'document'));
  }
};

function writeParagraphs(path: string, bytes: Buffer, reading: Reading): void {
  const lines = new Lines(path, reading);
  let [column, isInProperties] = [0, false];
  walk(bytes, {
    open(name) {
      if (name === 'p') lines.endParagraph();
      else if (name === 'tr') column = 0;
      else if (name === 'tc') lines.beginCell(column > 0 ? '\t' : '');
      else if (name === 'tabs' || name === 'tabLst') isInProperties = true;
      else if (SPACINGS.has(name) && !isInProperties) lines.add(spacing(SPACINGS.get(name)!));
    },
    text(run, parent) {
      if (parent === 't') lines.add(run);
    },
    close(name) {
      if (name === 'p' || name === 'comment') lines.endParagraph();
      else if (name === 'tr') lines.endRow();
      else if (name === 'tabs' || name === 'tabLst') isInProperties = false;
      else if (name === 'tc') lines.endCell(column++);
    },
  });
  lines.endParagraph();
}

/** Each is taken when a cell first uses it, so those that none uses are scanned where they are. */
interface SharedString {
  readonly text: string;
  untaken: Run[];
}

function sharedStrings(bytes: Buffer | undefined): SharedString[] {
  const strings: SharedString[] = [];
  let runs: Run[] = [];
  walk(bytes, {
    open(name) {
      // How to pronounce it.
      if (name === 'rPh') runs.push(spacing(' '));
    },
    text(run, parent) {
      if (parent === 't') runs.push(run);
    },
    close(name) {
      if (name !== 'si') return;
      strings.push({ text: unescaped(textOf(runs)), untaken: runs });
      runs = [];
    },
  });
  return strings;
}

/** Excel writes a control character as in `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x(00[01][\dA-F]|005F)_/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}

/** Empty rows and cells are kept, so that lines are the sheet's rows and a value stays under its column's name. */
function writeSheet(path: string, bytes: Buffer, strings: SharedString[], reading: Reading): void {
  let [row, column, isShared] = [0, 0, false];
  let [runs, line]: [Run[], string] = [[], ''];
  walk(bytes, {
    open(name, { r = '', t }) {
      if (name === 'row') {
        const next = Math.max(row + 1, Math.min(MAX_ROWS, Number(r) || 0));
        [line, row, column] = ['\n'.repeat(next - row - 1), next, 0];
      } else if (name === 'c') {
        const next = Math.max(column + 1, columnOf(r));
        line += '\t'.repeat(next - Math.max(column, 1));
        [column, isShared, runs] = [next, t === 's', []];
      }
    },
    text(run, parent) {
      if (parent === 'v' || parent === 't') runs.push(run);
    },
    close(name) {
      if (name === 'row') reading.write(`${line}\n`);
      if (name !== 'c') return;
      const shared = isShared && runs.length > 0 ? strings[Number(textOf(runs))] : undefined;
      reading.write(withCell(line, shared?.text ?? unescaped(textOf(runs)), column - 1));
      if (shared) takeRuns(shared.untaken.splice(0), STRINGS, reading);
      else takeRuns(runs, path, reading);
      [runs, line] = [[], ''];
    },
  });
}

/** 28 for `AB7`. */
function columnOf(reference: string): number {
  return Array.from(/^[A-Z]{0,3}/.exec(reference)![0]).reduce((sum, letter) => 26 * sum + letter.charCodeAt(0) - 64, 0);
}

function sheetNames(sources: Sources): [string, string][] {
  return listed(sources, 'xl/workbook.xml', 'sheet').map(([path, { name }]) => [path, decoded(name)]);
}

function slideNames(sources: Sources): [string, string][] {
  return listed(sources, 'ppt/presentation.xml', 'sldId').flatMap(([path], i): [string, string][] => {
    const notes = [...targetsOf(sources, path).values()].filter((target) => target.startsWith('ppt/notesSlides/'));
    return [[path, `slide-${i + 1}`], ...notes.map((target): [string, string] => [target, `notes-${i + 1}`])];
  });
}

/** The files that the elements of this name point to, in order. */
function listed(sources: Sources, path: string, element: string): [string, Attributes][] {
  const targets = targetsOf(sources, path);
  const found: [string, Attributes][] = [];
  walk(sources.get(path), {
    open(name, attributes) {
      const id = name === element && Object.keys(attributes).find((key) => key.endsWith(':id'));
      if (id) found.push([targets.get(attributes[id]) ?? '', attributes]);
    },
  });
  return found;
}

function targetsOf(sources: Sources, path: string): Map<string | undefined, string> {
  const { dir, base } = posix.parse(path);
  const targets = new Map<string | undefined, string>();
  walk(sources.get(`${dir}/_rels/${base}.rels`), {
    open: (_, { Id, Target }) => void targets.set(Id, posix.resolve('/', dir, decoded(Target)).slice(1)),
  });
  return targets;
}
