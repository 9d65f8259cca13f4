/** Tells what an input is from its first bytes. Text stays plain, unless it begins as a PDF or an e-mail does. */
import { isUtf8 } from 'node:buffer';
import type { Signature } from '../protocol/signatures.js';
import { parseCpioHeader } from './cpio-header.js';
import { APPENDED_MARKS, holdsArchive } from './embedded.js';
import { startsWithRows } from './html-rows.js';
import { mailSignatureOf } from './mail-head.js';
import { hasAppendedBytes, isScript } from './program.js';
import { EDGE_BYTES, endsPdf, endsXz, endsZip, mayEndGzip, TAIL_BYTES } from './tail.js';
import { isTarStart } from './tar-header.js';
import { isSoundZlibStart, isZlibStart } from './zlib-start.js';

/** One tar header. */
export const HEAD_BYTES = 512;

/** The mark is in hex, with a dot for any digit. One that is short, or is text, has a further test of the head. */
type Mark = readonly [signature: Signature, mark: string, confirms?: (head: Buffer) => boolean];

const hex = (text: string): string => Buffer.from(text, 'latin1').toString('hex');
const isCpio = (head: Buffer): boolean => {
  const header = parseCpioHeader(head);
  return header !== undefined && head.indexOf(0, header.length) === header.length + header.nameLength - 1;
};

/** Where one mark begins another, the longer comes first. */
const MARKS: readonly Mark[] = [
  ['utf-32', 'fffe0000'],
  ['utf-32', '0000feff'],
  // Some web servers put white space or a byte order mark before a PDF, and viewers pass over it.
  ...[hex('%PDF-'), 'efbbbf', '0a', '0d', '20'].map((mark): Mark => ['pdf', mark, isPdf]),
  ['mail', 'efbbbf', (head) => mailSignatureOf(head.subarray(3)) === 'mail'],
  ['utf-8', 'efbbbf'],
  ['utf-16le', 'fffe'],
  ['utf-16be', 'feff'],
  ['gzip', '1f8b08'],
  ['zip', '504b0304'],
  // The first part of a split archive, and an archive that turned out to need no splitting.
  ['zip', '504b0708504b0304'],
  ['zip', '504b3030504b0304'],
  // A Java module, and a browser extension.
  ['archive after other bytes', '4a4d0100504b0304'],
  ['archive after other bytes', `${hex('Cr24')}0.000000`],
  ['xz', 'fd377a585a00'],
  ['7z', '377abcaf271c'],
  ['zstd', '28b52ffd'],
  ['zstd', '5.2a4d18'],
  // "BZh91AY&SY" is all text, so this goes on past a checksum to the top of a small number.
  ['bzip2', '425a683.314159265359........0.'],
  ['lz4', '04224d18'],
  ['lz4', '02214c18'],
  // The usual settings, a size that is unknown or below 1 TiB, and the zero with which all data begins.
  ['lzma', '5d00......ffffffffffffffff00'],
  ['lzma', '5d00................00000000', isLzmaWithSize],
  ...['01', '5e', '9c', 'da'].map((level): Mark => ['zlib', `78${level}`, (head) => isZlibStart(head, isBinary(head))]),
  ...[0, 1, 2, 3, 4, 5, 6].map((window): Mark => ['zlib', `${window}8`, isSoundZlibStart]),
  ['rpm', 'edabeedb'],
  // What a loose object's zlib stream holds.
  ['git blob', hex('blob '), (head) => /^blob \d{1,12}\0/.test(head.toString('latin1', 0, 18))],
  ['ar', hex('!<arch>\n'), holdsFiles],
  ['cpio', hex('07070'), isCpio],
  ['cpio', 'c771', isCpio],
  ['cpio', '71c7', isCpio],

  ['rtf', hex('{\\rtf1')],
  ['flat OpenDocument', hex('<?xml'), (head) => head.includes('<office:document ')],
  [
    'flat Word',
    hex('<?xml'),
    (head) => head.includes('<?mso-application progid="Word.Document"') || head.includes('<w:wordDocument '),
  ],
  ['parquet', hex('PAR1\x15')],
  // With an encrypted footer, the length of a page's header comes first.
  ['parquet', `${hex('PARE')}....0000`],
  ['rar', '526172211a07'],
  ['lzip', '4c5a495001'],
  ['lzop', '894c5a4f00'],
  ['compress', '1f9d'],
  ['snappy', 'ff060000734e61507059'],
  ['lzfse', hex('bvx2'), isBinary],
  ['lzfse', hex('bvxn'), isBinary],
  ['pbzx', hex('pbzx\0')],
  ['mozlz4', hex('mozLz40\0')],
  ['cab', '4d53434600000000'],
  ['cab', hex('ISc('), isBinary],
  ['xar', hex('xar!\0')],
  ['wim', hex('MSWIM\0\0\0')],
  ['chm', hex('ITSF\x03\0\0\0')],
  ['lha', `....${hex('-lh')}..2d`, isBinary],
  ['arj', '60ea..0.1e'],
  ['zpaq', '376b5374a03183d3'],
  ['squashfs', hex('hsqs'), isBinary],
  ['squashfs', hex('sqsh'), isBinary],
  ['cramfs', '453dcd28', isBinary],
  ['qcow', '514649fb00'],
  ['vmdk', `${hex('KDMV')}0.000000`],
  ['Android backup', hex('ANDROID BACKUP\n'), isBinary],
  ['LFS pointer', hex('version https://git-lfs.github.com/spec/v1')],
  ['git pack', hex('PACK\0\0\0')],
  ['git bundle', `${hex('# v')}3.${hex(' git bundle\n')}`],
  ['OLE', 'd0cf11e0a1b11ae1'],
  ['Outlook', hex('!BDN'), isBinary],
  ['Avro', hex('Obj\x01')],
  ['ORC', hex('ORC'), isBinary],
  ['Arrow', hex('ARROW1\0\0')],
  ['SequenceFile', hex('SEQ\x06')],
  ['pg_dump', hex('PGDMP\x01')],
  ['Redis', hex('REDIS00'), isBinary],
  ['systemd journal', hex('LPKSHHRH'), isBinary],
  ['Arrow', 'ffffffff....00001000000000000a000.00'],
  ['HDF5', '894844460d0a1a0a'],
  ['MATLAB', hex('MATLAB '), (head) => /^(?:IM|MI)$/.test(head.toString('latin1', 126, 128))],
  ['DuckDB', `${'.'.repeat(16)}${hex('DUCK')}..000000`],
  ['TNEF', '789f3e22'],
  ['OneNote', 'e4525c7b8cd8a74d'],
  ['DjVu', hex('AT&TFORM'), isBinary],
  ['Flash', hex('CWS'), (head) => head[8] === 0x78 && isBinary(head)],
  ['Flash', hex('ZWS'), (head) => head[12] === 0x5d && isBinary(head)],
  ['AppImage', '7f454c46........41490.'],
  ['disk image', hex('vhdxfile'), isBinary],
  ['disk image', hex('conectix\0')],
  ['disk image', hex('<<< '), (head) => head.toString('hex', 64, 68) === '7f10dabe'],
  ['disk image', '3aff26ed0100'],
  ['disk image', '455646090d0aff00'],
  ['disk image', hex('UBI#\x01')],
  ['installer', `efbeadde${hex('NullsoftInst')}`],
  ['installer', hex('zlb\x1a')],
  ['installer', hex('MEI\x0c\x0b\x0a\x0b\x0e')],
  ['U-Boot', '27051956'],
  ['uuencode', hex('begin '), (head) => /^begin [0-7]{3,4} .+\r?\n[!-M][ -`]{4,60}\r?\n/.test(head.toString('latin1'))],
  ['draw.io', hex('<mxfile'), (head) => /<diagram[^>]*>[\w+/]{16}/.test(head.toString('latin1'))],
];

/** Formats that have no mark in their head, or not always. */
const SUFFIXES = new Map<string, Signature>([
  ...['br', 'brotli', 'tbr'].map((suffix) => [suffix, 'brotli'] as const),
  ...['img', 'vhd'].map((suffix) => [suffix, 'disk image'] as const),
  ...['ldb', 'sst'].map((suffix) => [suffix, 'LevelDB'] as const),
  ...['mobi', 'azw3'].map((suffix) => [suffix, 'Kindle'] as const),
  ['lzma', 'lzma'],
  ['deflate', 'deflate'],
  ['snappy', 'snappy'],
  ['iwa', 'iWork'],
  ['dmg', 'dmg'],
  ['iso', 'ISO 9660'],
  ['erofs', 'EROFS'],
]);

const HEX_DIGITS = '0123456789abcdef';
const marksByFirstByte = new Array<typeof MARKS | undefined>(256);

/** `tail` is the end of the input, where that is known. */
export function signatureOf(head: Buffer, tail?: Buffer, name = ''): Signature {
  if (isTarStart(head)) return 'tar';
  const first = head[0] ?? 0;
  const marks = (marksByFirstByte[first] ??= marksStartingWith(first));
  for (const [signature, mark, confirms] of marks) {
    if (mark.length > 2 * head.length || !agrees(head, mark)) continue;
    if (confirms?.(head.subarray(0, HEAD_BYTES)) ?? true) return signature;
  }
  const mail = mailSignatureOf(head);
  if (mail) return mail;
  const named = name.includes('.') && SUFFIXES.get(name.slice(name.lastIndexOf('.') + 1).toLowerCase());
  if (named && (isBinary(head) || (head.length < HEAD_BYTES && !isUtf8(head)))) return named;
  const end = tail && lastOf(tail, TAIL_BYTES);
  const text = startsWithRows(head) ? 'html rows' : 'plain';
  if (!end) return text;
  // The start of a long archive lies before the tail, where only its NULs tell of it.
  const isAfterScript = isScript(head) && end.length === TAIL_BYTES && end.includes(0);
  return isAfterScript ||
    endsZip(end) ||
    endsPdf(end) ||
    endsXz(end) ||
    holdsArchive(lastOf(end, EDGE_BYTES), APPENDED_MARKS)
    ? 'archive after other bytes'
    : text;
}

function marksStartingWith(byte: number): typeof MARKS {
  const head = Buffer.of(byte);
  return MARKS.filter(([, mark]) => agrees(head, mark));
}

const lastOf = (bytes: Buffer, length: number): Buffer => (bytes.length > length ? bytes.subarray(-length) : bytes);

/** The same, and all of `first` is searched for an archive. With a `size`, it is a file, which can be searched on a guess. */
export function signatureOfEnds(first: Buffer, tail: Buffer | undefined, name: string, size?: number): Signature {
  const signature = signatureOf(first, tail, name);
  const isSearched = signature === 'plain' && tail === first && first.length <= EDGE_BYTES;
  if (isSearched || (signature !== 'plain' && signature !== 'utf-8' && signature !== 'html rows')) return signature;
  const isLikely = tail && size && (mayEndGzip(tail, size) || hasAppendedBytes(first, size));
  return isLikely || holdsArchive(first) ? 'archive after other bytes' : signature;
}

/** More bytes could complete a mark. */
export function isStartOfMark(head: Buffer): boolean {
  return MARKS.some(([, mark]) => mark[0] !== '.' && mark.length > 2 * head.length && agrees(head, mark));
}

function agrees(head: Buffer, mark: string): boolean {
  for (let i = 0; i < mark.length && i < 2 * head.length; i++) {
    const digit = i % 2 === 0 ? head[i >> 1]! >> 4 : head[i >> 1]! & 15;
    if (mark[i] !== '.' && mark[i] !== HEX_DIGITS[digit]) return false;
  }
  return true;
}

/** It has a control character other than white space and the escape of terminals. */
function isBinary(head: Buffer): boolean {
  return head.subarray(0, HEAD_BYTES).some((byte) => byte < 0x09 || (byte > 0x0d && byte < 0x20 && byte !== 0x1b));
}

/** A static library begins with its symbol table, and its objects lie in it as they are. */
function holdsFiles(head: Buffer): boolean {
  const text = head.toString('latin1');
  return text.startsWith('`\n', 66) && !/^.{7}\n(\/ |\/SYM64\/|__\.SYMDEF|#1\/.{55}`\n__\.SYMDEF)/.test(text);
}

/** A table of small numbers can begin like this too, but not with 2^n or 3 * 2^n for a dictionary, and a size. */
function isLzmaWithSize(head: Buffer): boolean {
  return /^11?0{11,}$/.test(head.readUInt32LE(1).toString(2)) && head.readUIntLE(5, 5) > 0;
}

function isPdf(head: Buffer): boolean {
  return /^(?:\xef\xbb\xbf)?\s*%PDF-\d\.\d *[\r\n%]/.test(head.toString('latin1', 0, 64));
}
