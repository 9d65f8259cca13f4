/** Finds where an archive or a PDF begins among other bytes. Programs hold the marks too, so what follows each is tried. */
/* eslint-disable no-control-regex -- They are matched against bytes. */
import { constants, crc32, gunzipSync } from 'node:zlib';
import { programEndOf } from './program.js';

type Mark = readonly [start: Buffer, confirms: (bytes: Buffer, before: Buffer) => boolean];

/** How much is tried, from the start of a mark. */
export const MARK_BYTES = 512;
/** For each mark in one search. Inflating counts as many. */
const [MAX_TRIES, INFLATE_TRIES] = [1024, 64];
const PDF_START = Buffer.from('%PDF-');
/** A local header: a version, flags, a known method, sums, and the length of its name. */
const ZIP_HEADER = /^.{4}[\0-\x3f][\0-\x13].[\0-\x0f][\0\x08\x09\x0c\x0e\x5d\x5f\x62\x63]\0.{17}[\0-\x0f]..[^\0-\x1f]/s;
const GZIP_HEADER = /^...[\0-\x1f].{4}[\0\x02\x04][\0-\x0d\x13\xff]/s;
/** With the comment that marks it as binary. */
const BINARY_PDF = /^%PDF-\d\.\d *[\r\n]+% ?[\x80-\xff]{4}/;
const PDF = /^%PDF-\d\.\d *[\r\n]+(?:%|\d+ \d+ obj)/;

const textOf = (bytes: Buffer): string => bytes.toString('latin1', 0, 32);
/** Or there are none, as when a search begins at the mark that an earlier one found. */
const endsLine = (bytes: Buffer): boolean => /^(?:[\t-~]*\n)?$/.test(textOf(bytes.subarray(-8)));
const mark = (start: string, confirms: Mark[1]): Mark => [Buffer.from(start, 'latin1'), confirms];
const hasCrc = (bytes: Buffer, at: number, start: number, end: number): boolean =>
  bytes.length >= Math.max(at + 4, end) && bytes.readUInt32LE(at) === crc32(bytes.subarray(start, end));

/** Each mark takes a pass over the bytes, so a long stream is searched only for these, unless they follow a program. */
export const COMMON_MARKS = [mark('PK\x03\x04', isZipStart), mark('\x1f\x8b\x08', isGzipStart)];
export const ALL_MARKS = [
  ...COMMON_MARKS,
  mark('\xfd7zXZ\0', (bytes) => hasCrc(bytes, 8, 6, 8)),
  mark('7z\xbc\xaf\x27\x1c', (bytes) => hasCrc(bytes, 8, 12, 32)),
  mark('BZh', (bytes) => /^BZh[1-9]1AY&SY.{4}[\0-\x0f]/s.test(textOf(bytes))),
  // That of zstd is short, so it counts only after a line of text.
  mark('\x28\xb5\x2f\xfd', (_, before) => endsLine(before)),
  mark('%PDF-', (bytes) => PDF.test(textOf(bytes))),
];
/** What installers append. */
export const APPENDED_MARKS = [
  ...ALL_MARKS,
  // With a checksum, as the zstd program writes it.
  mark('\x28\xb5\x2f\xfd', (bytes) => /^.{4}(?:\x04[HPX`hpx\x80\x88]|[\x24\x64\xa4])/s.test(textOf(bytes))),
  // These are not opened: RAR, a cabinet, squashfs, and the data of NSIS, Inno Setup and PyInstaller.
  mark('Rar!\x1a\x07', (bytes) => /^.{6}(?:\0..s|\x01\0.{5}\x01)/s.test(textOf(bytes))),
  mark('MSCF\0\0\0\0', (bytes) => /^.{12}\0{4}.{4}\0{4}\x03\x01/s.test(textOf(bytes))),
  mark('hsqs', (bytes) => /^.{20}[\x01-\x06]\0[\x0c-\x14]\0.{4}\x04\0\0\0/s.test(textOf(bytes))),
  mark('\xef\xbe\xad\xdeNullsoftInst', () => true),
  mark('zlb\x1a', (bytes) => bytes[4] === 0x5d || bytes[4]! <= 40),
  mark('MEI\x0c\x0b\x0a\x0b\x0e', (bytes) => /python/i.test(bytes.toString('latin1', 24, 88))),
];

function isZipStart(bytes: Buffer): boolean {
  if (!ZIP_HEADER.test(textOf(bytes))) return false;
  const name = bytes.subarray(30, 30 + bytes.readUInt16LE(26));
  return name.length > 0 && name.every((byte) => byte >= 0x20);
}

function isGzipStart(bytes: Buffer, before: Buffer): boolean {
  if (!GZIP_HEADER.test(textOf(bytes))) return false;
  if (endsLine(before)) return true;
  try {
    gunzipSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH });
    return true;
  } catch (error) {
    // Each of these checks comes after the end of its data.
    return /^incorrect \w+ check/.test((error as Error).message);
  }
}

/** Trying marks takes time, even on the HTTP thread. Where too many fail, the last counts, and so leads to a skip. */
export function archiveIn(bytes: Buffer, marks: readonly Mark[] = ALL_MARKS): number {
  let first = bytes.length;
  for (const [start, confirms] of marks) {
    const searched = first < bytes.length ? bytes.subarray(0, first) : bytes;
    let at = searched.indexOf(start);
    for (let tries = MAX_TRIES; at >= 0 && tries > 0; at = searched.indexOf(start, at + 1)) {
      const tried = bytes.subarray(at, at + MARK_BYTES);
      if (confirms(tried, bytes.subarray(0, at))) break;
      tries -= confirms === isGzipStart && GZIP_HEADER.test(textOf(tried)) ? INFLATE_TRIES : 1;
    }
    if (at >= 0) first = at;
  }
  return first < bytes.length ? first : -1;
}

/** For a part of a stream. A mark too near its end to be tried is left for the next part, which repeats that end. */
export function archiveInPart(bytes: Buffer): number {
  // Widened in steps, so that many short gaps do not each cost a search of the longest.
  for (let length = 2 * MARK_BYTES; ; length *= 8) {
    const part = bytes.subarray(0, length);
    const at = archiveIn(part, APPENDED_MARKS);
    if (at >= 0 && (at + MARK_BYTES <= part.length || bytes.length <= MARK_BYTES)) return at;
    if (length >= bytes.length) return -1;
  }
}

/** Text is passed over quickly, since every archive has a NUL. */
export function holdsArchive(bytes: Buffer, marks = ALL_MARKS): boolean {
  if (bytes.includes(0)) return archiveIn(bytes, marks) >= 0;
  const at = bytes.indexOf(PDF_START);
  if (at < 0) return false;
  const start = textOf(bytes.subarray(at));
  return BINARY_PDF.test(start) || (PDF.test(start) && bytes.includes('/FlateDecode', at));
}

/** Watches a stream that is scanned as it is, and gives a copy of it from the first archive on. */
export class ArchiveWatch {
  isFound = false;
  private last: Buffer = Buffer.alloc(0);
  private length = 0;
  private programEnd = Infinity;

  constructor(private marks: readonly Mark[] = COMMON_MARKS) {}

  /** How many of the last bytes follow a mark that is still to be tried. */
  get doubtfulBytes(): number {
    const places = this.marks.map(([start]) => this.last.indexOf(start)).filter((at) => at >= 0);
    return this.last.length - Math.min(this.last.length, ...places);
  }

  /** Without a chunk, the stream has ended. */
  add(chunk?: Buffer): Buffer | undefined {
    if (this.isFound) return chunk && Buffer.from(chunk);
    // Until then, `last` has all of the stream.
    if (chunk && this.length < 2 * MARK_BYTES)
      this.programEnd = programEndOf(this.length === 0 ? chunk : Buffer.concat([this.last, chunk]));
    if ((this.length += chunk?.length ?? 0) > this.programEnd) this.marks = APPENDED_MARKS;
    const { last, marks } = this;
    const isText = !last.includes(0) && !chunk?.includes(0);
    const bytes = !chunk ? last : isText && chunk.length >= 2 * MARK_BYTES ? chunk : Buffer.concat([last, chunk]);
    // Tiny chunks are gathered, or each would have the same marks tried again.
    const isShort = chunk !== undefined && bytes.length < 2 * MARK_BYTES;
    const at = isText || isShort ? -1 : archiveIn(bytes, marks);
    this.isFound = at >= 0 && (!chunk || at + MARK_BYTES <= bytes.length);
    if (this.isFound) return bytes.subarray(at);
    this.last = Buffer.from(isShort ? bytes : bytes.subarray(-MARK_BYTES));
    return undefined;
  }
}
