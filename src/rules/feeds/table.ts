/** Feeds with columns. The header may follow a title, stand in a comment, or be missing. */
import type * as Csv from 'csv-parse/sync';
import { lazyPackage } from '../../base/lazy.js';
import { NOT_TEXT, trimUnseen, WHOLE_FILE, type RuleText } from '../rule-text.js';
import { indicatorsIn, type Feed } from './feed.js';
import { isKnown, refang } from './indicator.js';

const csv = lazyPackage<typeof Csv>('csv-parse/sync');

const DELIMITERS = [',', '\t', ';', '|'];
export const SAMPLE_ROWS = 200;
/** A column of indicators of any kind. If there is one, the others only describe it. */
const OF_ANY_KIND = /^(?:indicators?|iocs?|observables?|artifacts?|(?:indicator|ioc|observable|attribute)?value)$/;
const OF_ONE_KIND =
  /^(?:dst|dest|destination|src|remote|c2|malicious|phish|phishing|file)?(?:ur[li]|domain(?:name)?|fqdn|host(?:name)?|ip(?:v[46])?(?:addr|address|range)?|address|cidr|network|subnet|e?mail(?:address)?|(?:md5|sha1|sha256|sha512)(?:hash|sum)?|hash)(?:e?s)?$/;
/** A longer name with one of these words, such as `File Hash (MD5)`, counts if its column has indicators. */
const KIND_WORD =
  /\b(?:indicator|ioc|observable|ur[li]|domain|fqdn|host(?:name)?|(?:src|source|dst|dest)?ip(?:v[46])?|addr(?:ess)?|cidr|subnet|e?mail|sender|c2|md5|sha|(?:file)?hash|checksum|digest)(?:e?s|\d*)\b/;
/** Unless it says that they are the reporter's or the victim's. */
const ASIDE_WORD =
  /\b(?:ref(?:erence)?|report(?:er)?|feed|source ur[li]|analysis|virustotal|vt|screenshot|registrar|whois|abuse|contact|victim|target(?:ed)?|recipient|legit(?:imate)?|sinkhole|note|comment|description)s?\b/;
const RANGE_ENDS = [/^(?:ip)?(?:start|first|from)(?:ip|address)?$/, /^(?:ip)?(?:end|last|to)(?:ip|address)?$/];
const BLANK = /^(?:-*|n\/?a|none|null|unknown)$/i;

interface Row {
  readonly cells: string[];
  readonly line: number;
}

const plain = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '');
const wordsOf = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[^A-Za-z\d]+/g, ' ').toLowerCase();
const holdsIndicator = (cell: string | undefined): boolean => isKnown(refang(trimUnseen(cell ?? '')));

export function isIndicatorColumn(name: string): boolean {
  return (OF_ANY_KIND.test(plain(name)) || OF_ONE_KIND.test(plain(name))) && !holdsIndicator(name);
}

/** The one that most lines have, and most often. Nothing for a plain list, whose URLs may have commas too. */
export function delimiterOf(firstLines: readonly string[]): string | undefined {
  const sample = firstLines.map((line) => line.replace(/"[^"]*"|\s#\s.*/g, '""'));
  const hasHeader = (delimiter: string): boolean =>
    sample.some((line) => line.includes(delimiter) && line.split(delimiter).some(isIndicatorColumn));
  const scored = DELIMITERS.map((delimiter) => {
    const rows = sample.filter((line) => line.replace(/^\|\|/, '').includes(delimiter));
    const isTable = hasHeader(delimiter) || 2 * rows.length > sample.length;
    const parts = rows.filter((line) => line.split(delimiter).some(holdsIndicator)).length;
    return { delimiter, score: isTable ? Number(hasHeader(delimiter)) * SAMPLE_ROWS + rows.length + parts : 0 };
  });
  const best = scored.reduce((one, other) => (other.score > one.score ? other : one));
  return best.score > 0 ? best.delimiter : undefined;
}

/** `content` has the lines that are no comments. */
export function readTable(
  lines: readonly string[],
  content: readonly string[],
  delimiter: string,
  faultIn: RuleText['faultIn'],
  feed: Feed,
): void {
  let rows: Row[];
  try {
    rows = rowsOf(withQuotedLines(lines, content), delimiter);
  } catch (error) {
    if (!(error instanceof csv().CsvError)) throw error;
    feed.refuse(WHOLE_FILE, `not valid CSV: ${error.message}`);
    return;
  }
  const firstFull = rows.findIndex(({ cells }) => cells.some(holdsIndicator) && cells.filter(Boolean).length > 1);
  const named = rows
    .slice(0, SAMPLE_ROWS)
    .findIndex(({ cells }) => cells.some(isIndicatorColumn) && !cells.some(holdsIndicator));
  const isNamed = named >= 0 && (firstFull < 0 || named < firstFull);
  const start = isNamed
    ? named + 1
    : Math.max(
        0,
        rows.findIndex(({ cells }) => cells.some(holdsIndicator)),
      );
  const data = rows.slice(start);
  const above = rows[start - 1]?.cells;
  const header =
    isNamed || above?.length === data[0]?.cells.length
      ? (above ?? [])
      : headerInComment(lines.slice(0, data[0]?.line), delimiter);
  const ends = RANGE_ENDS.map((name) => header.findIndex((other) => name.test(plain(other))));
  const isRanges = ends.every((column) => holdsIndicator(data[0]?.cells[column]));
  const shares = sharesIn(data, header.length);
  const columns = isRanges ? ends : indicatorColumns(header, data.slice(0, SAMPLE_ROWS), shares);
  if (columns.length === 0) {
    feed.refuse(WHOLE_FILE, 'no column has domains, addresses, URLs or hashes: name the one to search for `indicator`');
    return;
  }
  warnOfOthers(header, columns, shares, feed);
  const toIds = header.findIndex((name) => plain(name) === 'toids');
  for (const { cells, line } of data) {
    if (cells.join() === header.join() || cells.every((cell) => /^[:-]*$/.test(cell))) continue;
    if (/^(?:0|false)$/i.test(cells[toIds] ?? '')) {
      feed.warn(`line-${line}`, `line ${line} is not marked \`to_ids\`, and is left out`);
      continue;
    }
    const metadata = Object.fromEntries(
      cells.flatMap((cell, i) => (columns.includes(i) ? [] : [[header[i] || `column${i + 1}`, cell]])),
    );
    const values = columns
      .map((column) => ({ column, value: cells[column] ?? '' }))
      .filter(({ value }) => !BLANK.test(value));
    if (values.length === 0) feed.warn(`line-${line}`, `line ${line} has no indicator`);
    for (const { column, value } of isRanges
      ? [{ column: -1, value: values.map((end) => end.value).join('-') }]
      : values) {
      if (faultIn(value) >= 0) feed.refuse(`line-${line}`, `the line ${NOT_TEXT}`);
      else if (!feed.addValue(value, metadata, OF_ANY_KIND.test(plain(header[column] ?? '')))) {
        feed.warn(`line-${line}`, `line ${line} has ${JSON.stringify(value)}, which is no indicator, and is left out`);
      }
    }
  }
}

/** What looks like a comment is none if it continues a quoted cell. */
function withQuotedLines(lines: readonly string[], content: readonly string[]): string {
  let isQuoted = false;
  const kept = lines.map((line, i) => {
    const text = isQuoted ? line : content[i]!;
    if (text.includes('"') && text.split('"').length % 2 === 0) isQuoted = !isQuoted && /(?:^|[,;|\t]) *"/.test(text);
    return text;
  });
  return kept.join('\n');
}

function rowsOf(text: string, delimiter: string): Row[] {
  const rows: Row[] = [];
  csv().parse(text, {
    ...{ delimiter, record_delimiter: '\n', relax_column_count: true, relax_quotes: true, ltrim: delimiter !== '\t' },
    on_record(record: string[], { lines }) {
      const cells = record.map((cell) => trimUnseen(cell).replace(/^"(.*)"$/, '$1'));
      if (cells.some(Boolean)) rows.push({ cells, line: lines });
      return null;
    },
  });
  return rows;
}

function headerInComment(lines: readonly string[], delimiter: string): string[] {
  const comments = lines.filter((line) => line.startsWith('#') && line.includes(delimiter));
  const candidates = comments.map((line) =>
    line
      .replace(/^#fields\t|^#+/, '')
      .split(delimiter)
      .map((name) => name.replace(/^[\s"]+|[\s"]+$/g, '')),
  );
  const isUseful = (name: string): boolean => isIndicatorColumn(name) || RANGE_ENDS[1]!.test(plain(name));
  return candidates.findLast((names) => names.some(isUseful)) ?? [];
}

/** For each column, the share of its first values that have indicators and little else. Blank cells do not count. */
function sharesIn(data: readonly Row[], leastWidth: number): number[] {
  const columns = Array.from({ length: leastWidth }, () => ({ filled: 0, known: 0 }));
  for (const { cells } of data) {
    cells.forEach((cell, i) => {
      const column = (columns[i] ??= { filled: 0, known: 0 });
      if (column.filled === SAMPLE_ROWS || BLANK.test(cell)) return;
      const text = refang(cell);
      column.filled++;
      if (isKnown(text) || 2 * indicatorsIn(text).length >= text.split(/[,;\s]+/).length) column.known++;
    });
  }
  return columns.map(({ filled, known }) => known / Math.max(1, filled));
}

function indicatorColumns(header: readonly string[], sample: readonly Row[], shares: readonly number[]): number[] {
  const all = [...shares.keys()];
  const namedLike = (name: RegExp): number[] => all.filter((column) => name.test(plain(header[column] ?? '')));
  const countIn = (column: number): number => sample.filter(({ cells }) => holdsIndicator(cells[column])).length;
  const general = namedLike(OF_ANY_KIND);
  const filled = general.filter((column) => countIn(column) > 0);
  if (filled.length > 0) return filled;
  // With no header and nothing that describes them, the cells are only a list.
  if (header.length === 0 && sample.every(({ cells }) => cells.filter(Boolean).every(holdsIndicator))) return all;
  const says = (words: RegExp, column: number): boolean => words.test(wordsOf(header[column] ?? ''));
  const hinted = all.filter((column) => shares[column]! > 0 && says(KIND_WORD, column) && !says(ASIDE_WORD, column));
  const likely = all.filter(
    (column) => 2 * countIn(column) >= sample.length && !(hinted.length > 0 && says(ASIDE_WORD, column)),
  );
  const chosen = [namedLike(OF_ONE_KIND), general, likely.slice(0, 1)].find(({ length }) => length > 0) ?? [];
  return all.filter((column) => chosen.includes(column) || hinted.includes(column));
}

function warnOfOthers(header: readonly string[], used: readonly number[], shares: readonly number[], feed: Feed): void {
  const hasGeneral = used.some((column) => OF_ANY_KIND.test(plain(header[column] ?? '')));
  const names = hasGeneral ? '`indicator`' : '`domain`, `ip`, `url` or `hash`';
  shares.forEach((share, column) => {
    const name = header[column] ?? '';
    if (used.includes(column) || !(share >= 0.5 || (share > 0 && KIND_WORD.test(wordsOf(name))))) return;
    const subject = `column ${column + 1}${name && ` (${JSON.stringify(name)})`}`;
    feed.warn(WHOLE_FILE, `${subject} looks like indicators, but is only metadata: to search for it, name it ${names}`);
  });
}
