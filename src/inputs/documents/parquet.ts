/** Parquet, as a line of column names and a line for each row, with a tab between cells. */
import { hash } from 'node:crypto';
import { parquetMetadata, parquetRead, parquetSchema, type ColumnMetaData, type RowGroup } from 'hyparquet';
import { compressors as all, decompressLz4Raw } from 'hyparquet-compressors';
import { isArchive } from '../../protocol/signatures.js';
import { signatureOfEnds } from '../../formats/signature.js';
import { isWholeZlib } from '../../formats/zlib-start.js';
import { withCell } from './cell.js';
import type { DocumentReader, Reading } from './reading.js';

/** The start of a dictionary page's header in Thrift: its type, sizes and checksum, and then its number of values. */
const DICTIONARY_HEADER = /^\x15\x04(?:\x15[\x80-\xff]*[^\x80-\xff]){2,3}[<L]\x15([\x80-\xff]*[^\x80-\xff])/; // eslint-disable-line no-control-regex
const HEADER_BYTES = 32;
/** Writers end a dictionary at 1 MiB. */
const MAX_DICTIONARY_VALUES = 2 ** 19;
const LEAST_STATISTIC_BYTES = 6;
/** The least memory that a decoded value takes, even a null. */
const VALUE_BYTES = 8;
const BOMB_RATIO = 1000;

/** The library's LZ4 fails on an empty page. */
const compressors = {
  ...all,
  LZ4_RAW: (input: Uint8Array, length: number) => (length === 0 ? new Uint8Array() : decompressLz4Raw(input, length)),
};

export const read: DocumentReader = async (sources, reading) => {
  const bytes = sources.get('')!;
  if (bytes.toString('latin1', 0, 4) === 'PARE') {
    reading.skip('encrypted', 'It is encrypted.');
    return;
  }
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  const columns = metadata.row_groups.flatMap(columnsOf);
  const decodedBytes = columns.reduce(
    (sum, column) => sum + Number(column.total_uncompressed_size) + VALUE_BYTES * Number(column.num_values),
    0,
  );
  // A few bytes can stand for a billion rows, which would take minutes to reach the limit on text.
  if (decodedBytes > Math.max(reading.room, BOMB_RATIO * bytes.length)) {
    reading.skip('limit', 'It unpacks to over a thousand times its size, so only its raw bytes were scanned.');
    return;
  }
  const names = parquetSchema(metadata).children.map(({ element }) => element.name);
  if (new Set(names).size < names.length)
    reading.skip('unsupported', 'Two of its columns have the same name, and only one of them was read.');
  // Line ends in the names come after the header, which keeps it whole and the rows on their lines.
  const header = names.map((name) => name.replace(/[\t-\r]/g, ' ')).join('\t');
  reading.write(`${header}\n${names.join('').replace(/[^\n]/g, '')}`);
  try {
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rowEnd = rowStart + Number(group.num_rows);
      let rows: unknown[][] = [];
      // Binary columns stay bytes, and JSON stays as it was written, with all the digits of its numbers.
      const parsers = { jsonFromBytes: (json: Uint8Array) => json };
      await parquetRead({
        file,
        metadata,
        compressors,
        parsers,
        utf8: false,
        rowStart,
        rowEnd,
        onComplete: (read) => (rows = read),
      });
      const seen = new Map(names.map((name) => [name, new SeenValues()]));
      for (const column of columnsOf(group))
        seen.get(column.path_in_schema[0]!)!.expect(dictionarySizeOf(bytes, column));
      const values = names.map((name) => seen.get(name)!);
      let number = rowStart;
      const addFiles = names.map((name) => (file: Buffer) => reading.addFile(`row-${number}/${name}`, file));
      for (const row of rows) {
        number++;
        let line = '';
        for (let i = 0; i < row.length; i++)
          line += withCell(i > 0 ? '\t' : '', textOf(row[i], values[i]!, addFiles[i]!), i);
        reading.write(`${line}\n`);
      }
      if (rows.length !== rowEnd - rowStart) throw new Error('Rows are missing.');
      takeGroup(bytes, group, seen, reading);
      rowStart = rowEnd;
    }
    takeStatistics(bytes, columns, reading);
  } finally {
    reading.endText('rows');
  }
};

/** A column's different values, as many as it takes to tell that its dictionaries have none to spare. */
class SeenValues {
  private readonly values = new Set<string>();
  private most = 0;

  get size(): number {
    return this.values.size;
  }

  expect(dictionarySize: number): void {
    this.most = Math.min(Math.max(this.most, dictionarySize), MAX_DICTIONARY_VALUES);
  }

  add(value: string): void {
    if (this.values.size < this.most) this.values.add(value);
  }
}

/** Notes each plain value in `seen`. One that is an archive or a document goes to `addFile`. */
function textOf(value: unknown, seen: SeenValues, addFile: (bytes: Buffer) => void): string {
  if (value === null || value === undefined) return '';
  if (value instanceof Uint8Array && isFile(Buffer.from(value.buffer, value.byteOffset, value.length))) {
    addFile(Buffer.from(value));
    seen.add(hash('sha256', value));
    return '';
  }
  let text: string;
  if (typeof value !== 'object') text = (value as string | number | bigint | boolean).toString();
  else if (value instanceof Uint8Array) text = Buffer.from(value).toString();
  else if (value instanceof Date) text = Number.isNaN(value.getTime()) ? '' : value.toISOString();
  else if (Symbol.iterator in value)
    return Array.from(value as Iterable<unknown>, (item) => textOf(item, seen, addFile)).join(', ');
  else
    return Object.entries(value)
      .map(([key, item]) => `${textOf(key, seen, addFile)}: ${textOf(item, seen, addFile)}`)
      .join(', ');
  seen.add(text);
  return text;
}

/** Among millions of hashes and ids, chance makes any mark of two bytes. */
function isFile(cell: Buffer): boolean {
  const signature = signatureOfEnds(cell, cell, '');
  return signature === 'zlib' ? isWholeZlib(cell) : isArchive(signature) && signature !== 'compress';
}

function columnsOf({ columns }: RowGroup): ColumnMetaData[] {
  return columns.flatMap(({ meta_data }) => meta_data ?? []);
}

function rangeOf(column: ColumnMetaData): [number, number] {
  const start = Number(column.dictionary_page_offset) || Number(column.data_page_offset);
  return [start, start + Number(column.total_compressed_size)];
}

/** 0 if it has none. */
function dictionarySizeOf(bytes: Buffer, column: ColumnMetaData): number {
  const [start] = rangeOf(column);
  const count = DICTIONARY_HEADER.exec(bytes.toString('latin1', start, start + HEADER_BYTES))?.[1] ?? '';
  return Buffer.from(count, 'latin1').reduceRight((sum, byte) => 128 * sum + (byte & 127), 0) / 2;
}

/** A dictionary can have values that no row uses. Such a column is also scanned as bytes. */
function takeGroup(bytes: Buffer, group: RowGroup, values: Map<string, SeenValues>, reading: Reading): void {
  // These indexes only repeat each page's least and greatest value.
  for (const { column_index_offset: offset, column_index_length: length } of group.columns)
    if (offset && length) reading.take(Number(offset), Number(offset) + length);
  for (const column of columnsOf(group))
    if (dictionarySizeOf(bytes, column) <= values.get(column.path_in_schema[0]!)!.size)
      reading.take(...rangeOf(column));
}

/** The least and greatest value of a column stand again in the footer, each after its length. */
function takeStatistics(bytes: Buffer, columns: readonly ColumnMetaData[], reading: Reading): void {
  const values = new Set<string>();
  for (const { statistics } of columns)
    for (const value of [statistics?.min_value, statistics?.max_value, statistics?.min, statistics?.max])
      if (typeof value === 'string') values.add(value);
  const lengths = new Set([...values].map((value) => Buffer.byteLength(value.replaceAll('\ufffd', '?'))));
  for (let at = columns.reduce((last, column) => Math.max(last, rangeOf(column)[1]), 0); at + 1 < bytes.length; at++) {
    const isLong = bytes[at]! > 127;
    const [start, length] = isLong ? [at + 2, (bytes[at]! & 127) + 128 * bytes[at + 1]!] : [at + 1, bytes[at]!];
    if (
      length >= LEAST_STATISTIC_BYTES &&
      lengths.has(length) &&
      values.has(bytes.toString('utf8', start, start + length))
    )
      reading.take(start, start + length);
  }
}
