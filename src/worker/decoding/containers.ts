/** Opens what a run decodes to, if that is gzip, zlib or zip. It works in memory, within a budget. */
import { constants, crc32, inflateRawSync, type InflateRaw } from 'node:zlib';
import { KiB } from '../../base/limits.js';
import { signatureOfEnds } from '../../formats/signature.js';
import { EDGE_BYTES } from '../../formats/tail.js';
import type { Container } from '../../protocol/decodings.js';
import type { RunSkip } from '../../protocol/piece.js';
import { isArchive, type Signature } from '../../protocol/signatures.js';
import { CONTAINER_MARKS } from '../../rules/encodings.js';
import { isText } from './runs.js';

export type ContainerKind = (typeof CONTAINER_MARKS)[number][0];

/** Shared by all containers in one outermost run. */
export interface Budget {
  bytes: number;
  /** Tells why some text was not seen. */
  skip(reason: RunSkip): void;
}

/** What is shorter and cannot be opened is a constant in some program, or a hash, and hides nothing. */
export const MIN_HIDING_BYTES = 48;
const MARKS = CONTAINER_MARKS.map(([kind, hex]) => ({ kind, mark: Buffer.from(hex, 'hex') }));
/** By a mark's first two bytes, since many words begin with its first. */
const STARTS_MARK = new Uint8Array(1 << 16);
for (const { mark } of MARKS) STARTS_MARK[mark.readUInt16BE()] = 1;
const ZIP_MEMBER = Buffer.from('PK\x03\x04', 'latin1');
const GZIP_MEMBER = MARKS[0]!.mark;
/** Opening a member costs about as much as unpacking so many bytes. */
export const MEMBER_COST = 4 * KiB;

/** Their marks are too weak for a run, or their own bytes show their text. */
const PASSED_OVER: readonly Signature[] = ['compress', 'git blob', 'mail', 'mbox'];
/** Before each message: -1 and its length. */
const ARROW_PREFIX_BYTES = 8;
const DOCUMENT_PATH = /^(?:(?:word|xl|ppt)\/.+|content|styles)\.xml$/;

/** For what has no mark of a container, and is known to hide text as a file. */
export function otherFormatOf(bytes: Buffer): Signature | undefined {
  if (bytes.length < MIN_HIDING_BYTES) return undefined;
  const signature = signatureOfEnds(bytes.subarray(0, EDGE_BYTES), undefined, '');
  return isArchive(signature) && !PASSED_OVER.includes(signature) ? signature : undefined;
}

/**
 * Whether all of an Arrow stream is its first message, with or without the mark of its end. That is the schema, which has no
 * packed data. Parquet files keep one in their footer.
 */
export function isOnlySchema(stream: Buffer): boolean {
  const rest = stream.length - ARROW_PREFIX_BYTES - stream.readUInt32LE(4);
  return stream.readInt32LE(0) === -1 && rest >= 0 && rest <= ARROW_PREFIX_BYTES;
}

/** Those paragraphs of an Office or OpenDocument file in which two runs meet within a word, without their tags. */
function joinedParagraphs(xml: Buffer): Buffer {
  const text = xml
    .toString('latin1')
    .replace(/<\/(?:\w+:)?(?:p|h|si|c)>/g, '\n')
    .replace(/<\w+:(?:tab|br|s|line-break)\b[^<>]*>/g, ' ')
    .replace(/<[^<>]*>/g, '\0');
  const lines = text.split('\n').filter((line) => /[\w-]\0+[\w-]/.test(line));
  return Buffer.from(lines.join('\n').replaceAll('\0', ''), 'latin1');
}

export function containerAt(bytes: Uint8Array, start: number, end: number): ContainerKind | undefined {
  if (!STARTS_MARK[(bytes[start]! << 8) | bytes[start + 1]!]) return undefined;
  const found = MARKS.find(
    ({ mark }) => start + mark.length <= end && mark.every((byte, i) => bytes[start + i] === byte),
  );
  // Text can begin with "BZh" too.
  return found?.kind === 'bzip2' && String.fromCharCode(...bytes.subarray(start + 4, start + 8)) !== '1AY&'
    ? undefined
    : found?.kind;
}

/** Nothing if it is not valid or passes the budget. A stream that is cut off gives its start, and ends with `bytes`. */
function inflate(bytes: Buffer, start: number, budget: Budget): { content: Buffer; end: number } | undefined {
  try {
    const maxOutputLength = Math.max(1, (budget.bytes -= MEMBER_COST));
    const options = { info: true, finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength };
    const result = inflateRawSync(bytes.subarray(start), options) as unknown as { buffer: Buffer; engine: InflateRaw };
    budget.bytes -= result.buffer.length;
    return { content: result.buffer, end: start + result.engine.bytesWritten };
  } catch (error) {
    // What was unpacked before the fault is not known, and may be much.
    const isTooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
    budget.bytes = isTooLarge ? 0 : budget.bytes / 2;
    if (isTooLarge) budget.skip('bomb');
    return undefined;
  }
}

function* gzipMembers(bytes: Buffer, budget: Budget): Generator<Buffer, boolean> {
  const parts: Buffer[] = [];
  let isWhole = true;
  for (let at = 0; at >= 0 && isWhole; at = bytes.indexOf(GZIP_MEMBER, at)) {
    const flags = bytes[at + 3] ?? 0;
    at += 10;
    if (flags & 4 && at + 2 <= bytes.length) at += 2 + bytes.readUInt16LE(at);
    for (const flag of [8, 16]) if (flags & flag) at = bytes.indexOf(0, at) + 1 || bytes.length;
    const member = inflate(bytes, flags & 2 ? at + 2 : at, budget);
    if (member) parts.push(member.content);
    isWhole =
      member !== undefined &&
      member.end + 4 <= bytes.length &&
      bytes.readUInt32LE(member.end) === crc32(member.content);
    at = member?.end ?? at;
  }
  yield parts.length === 1 ? parts[0]! : Buffer.concat(parts);
  return isWhole;
}

/** A stored member is seen in the run's own bytes, and is given only if it is a container. */
function* zipMembers(bytes: Buffer, budget: Budget): Generator<Buffer, boolean> {
  let at = 0;
  for (let header = 0; header >= 0; header = bytes.indexOf(ZIP_MEMBER, at)) {
    if (header + 30 > bytes.length) return false;
    const method = bytes.readUInt16LE(header + 8);
    at = header + 30 + bytes.readUInt16LE(header + 26) + bytes.readUInt16LE(header + 28);
    const stored = bytes.subarray(at, at + (bytes.readUInt32LE(header + 18) || bytes.length));
    if (bytes[header + 6]! & 1) budget.skip('encrypted');
    else if (method === 8) {
      const member = inflate(bytes, at, budget);
      if (!member) return false;
      yield member.content;
      const path = bytes.toString('latin1', header + 30, header + 30 + bytes.readUInt16LE(header + 26));
      if (DOCUMENT_PATH.test(path)) yield joinedParagraphs(member.content);
      // With a descriptor, the checksum follows the data.
      const sum = bytes.readUInt32LE(header + 14);
      if (sum !== 0 && sum !== crc32(member.content)) return false;
      at = member.end;
    } else if (method !== 0) budget.skip('unsupported');
    // The members of a stored zip are met by this loop too.
    else if ((containerAt(stored, 0, stored.length) ?? 'zip') !== 'zip') yield* storedMember(stored, budget);
  }
  return bytes.includes('PK\x05\x06', at, 'latin1');
}

function* storedMember(bytes: Buffer, budget: Budget): Generator<Buffer> {
  if ((budget.bytes -= MEMBER_COST) < 0) budget.skip('bomb');
  else yield* membersOf(containerAt(bytes, 0, bytes.length)!, bytes, budget);
}

/** Two bytes are a weak mark, so only a stream that ends in its checksum, or has given text, is taken for one. */
function* zlibMembers(bytes: Buffer, budget: Budget): Generator<Buffer, boolean> {
  const member = inflate(bytes, 2, budget);
  if (!member) return true;
  yield member.content;
  return (
    member.end < bytes.length ||
    member.content.length < MIN_HIDING_BYTES ||
    !isText(member.content, 0, MIN_HIDING_BYTES)
  );
}

const OPENERS = { gzip: gzipMembers, zip: zipMembers, zlib: zlibMembers };

export function isOpened(kind: ContainerKind): kind is Container {
  return kind in OPENERS;
}

/** With `mayBeCut`, a missing end is no fault. */
export function* membersOf(kind: ContainerKind, bytes: Buffer, budget: Budget, mayBeCut = false): Generator<Buffer> {
  const isWhole = isOpened(kind) && (yield* OPENERS[kind](bytes, budget));
  if (!isWhole && !mayBeCut && bytes.length >= MIN_HIDING_BYTES)
    budget.skip(isOpened(kind) ? 'damaged' : 'unsupported');
}

export function* membersOfTar(bytes: Buffer): Generator<Buffer> {
  for (let at = 0; bytes.toString('latin1', at + 257, at + 262) === 'ustar';) {
    const size = parseInt(bytes.toString('latin1', at + 124, at + 136), 8);
    if (!(size >= 0)) return;
    yield bytes.subarray(at + 512, at + 512 + size);
    at += 512 * (1 + Math.ceil(size / 512));
  }
}
