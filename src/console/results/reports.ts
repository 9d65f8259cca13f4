/** Writes the hits that are shown as a file, in the forms that the API uses. */
import type { Hit, Skip, Summary } from '../../client/index.js';
import { breathe } from '../breathe.js';

export interface Report {
  readonly hits: readonly Hit[];
  readonly skips: readonly Skip[];
  /** Missing if the scan was cut off, as in the API's own streams. */
  readonly summary: Summary | undefined;
  readonly isRevealed: boolean;
}

const HITS_AT_ONCE = 2000;
const CSV_FIELDS = [
  'ruleId',
  'ruleset',
  'severity',
  'input',
  'line',
  'column',
  'endLine',
  'endColumn',
  'start',
  'end',
  'fingerprint',
  'preview',
  'inputIndex',
  'field',
  'layers',
  'secretId',
] as const;
const NOT_IN_DOCUMENTS = { seq: undefined, type: undefined };
const MASKED = {
  text: undefined,
  textTruncated: undefined,
  lineText: undefined,
  before: undefined,
  after: undefined,
  secretText: undefined,
  hiddenHashes: undefined,
};

export const WRITERS = {
  async json({ hits, summary, isRevealed }: Report): Promise<Blob> {
    const write = (hit: Hit, index: number): string =>
      (index > 0 ? ',' : '') + JSON.stringify({ ...hit, ...NOT_IN_DOCUMENTS, ...(!isRevealed && MASKED) });
    const ending = summary ? `,"summary":${JSON.stringify({ ...summary, ...NOT_IN_DOCUMENTS })}` : '';
    return new Blob(['{"hits":[', await joined(hits, write), `]${ending}}\n`], { type: 'application/json' });
  },

  async ndjson({ hits, skips, summary, isRevealed }: Report): Promise<Blob> {
    let seq = 0;
    const line = (type: string, fields: object): string =>
      `${JSON.stringify({ ...NOT_IN_DOCUMENTS, ...fields, seq: ++seq, type })}\n`;
    const lines = [
      await joined(hits, (hit) => line('hit', { ...hit, ...(!isRevealed && MASKED) })),
      await joined(skips, (skip) => line('skip', skip)),
      summary ? line('summary', summary) : '',
    ];
    return new Blob(lines, { type: 'application/x-ndjson' });
  },

  async csv({ hits, isRevealed }: Report): Promise<Blob> {
    const fields = isRevealed ? [...CSV_FIELDS, 'text' as const] : CSV_FIELDS;
    const cellsOf = (hit: Hit): string[] =>
      fields.map((field) => cellOf(field === 'layers' ? hit.decoded?.layers.join(' ') : hit[field]));
    const rows = await joined(hits, (hit) => `${cellsOf(hit).join(',')}\r\n`);
    // Excel reads UTF-8 only after a byte order mark.
    return new Blob([`\ufeff${fields.join(',')}\r\n`, rows], { type: 'text/csv' });
  },
};

/** An apostrophe keeps a spreadsheet from running a cell as a formula. */
function cellOf(value: string | number = ''): string {
  if (typeof value === 'number') return String(value);
  const inert = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/.test(value) ? `'${value}` : value;
  return `"${inert.replaceAll('"', '""')}"`;
}

async function joined<Item>(items: readonly Item[], write: (item: Item, index: number) => string): Promise<Blob> {
  const parts: Blob[] = [];
  for (let first = 0; first < items.length; first += HITS_AT_ONCE) {
    const texts = items.slice(first, first + HITS_AT_ONCE).map((item, offset) => write(item, first + offset));
    parts.push(new Blob([texts.join('')]));
    await breathe();
  }
  return new Blob(parts);
}
