/** Tells what an input is from its first bytes. Every mark holds a byte that text does not, so text stays plain. */
import type { Signature } from '../../protocol/signatures.js';
import { isTarStart } from './tar-header.js';
import { endsZip, TAIL_BYTES } from './zip-tail.js';

/** One tar header. */
export const HEAD_BYTES = 512;

/** In hex, with a dot for any digit. Where one mark begins another, the longer comes first. */
const MARKS: readonly (readonly [Signature, string])[] = [
  ['utf-32', 'fffe0000'],
  ['utf-32', '0000feff'],
  ['utf-8', 'efbbbf'],
  ['utf-16le', 'fffe'],
  ['utf-16be', 'feff'],
  ['gzip', '1f8b08'],
  ['zip', '504b0304'],
  // The first part of a split archive, and an archive that turned out to need no splitting.
  ['zip', '504b0708504b0304'],
  ['zip', '504b3030504b0304'],
  ['xz', 'fd377a585a00'],
  ['7z', '377abcaf271c'],
  ['zstd', '28b52ffd'],
  ['zstd', '5.2a4d18'],
  // "BZh91AY&SY" is all text, so this goes on past a checksum to the top of a small number.
  ['bzip2', '425a683.314159265359........0.'],
  ['rar', '526172211a07'],
  ['lz4', '04224d18'],
  ['lz4', '02214c18'],
  ['lzma', '5d0000....ffffffffffffffff'],
  ['lzip', '4c5a495001'],
  ['lzop', '894c5a4f00'],
  ['compress', '1f9d'],
  ['snappy', 'ff060000734e61507059'],
  ['cab', '4d53434600000000'],
  ['rpm', 'edabeedb'],
  ['deb', '213c617263683e0a64656269616e2d62696e617279'],
];

const HEX_DIGITS = '0123456789abcdef';
const MARKS_BY_FIRST_BYTE = Array.from({ length: 256 }, (_, byte) =>
  MARKS.filter(([, mark]) => agrees(Buffer.of(byte), mark)),
);

/** `tail` is the end of the input, where that is known. */
export function signatureOf(head: Buffer, tail?: Buffer): Signature {
  if (isTarStart(head)) return 'tar';
  const marked = MARKS_BY_FIRST_BYTE[head[0] ?? 0]!.find(
    ([, mark]) => mark.length <= 2 * head.length && agrees(head, mark),
  );
  return marked?.[0] ?? (tail && endsZip(tail.subarray(-TAIL_BYTES)) ? 'zip after other bytes' : 'plain');
}

/** More bytes could complete a mark. */
export function isStartOfMark(head: Buffer): boolean {
  return MARKS.some(([, mark]) => mark.length > 2 * head.length && agrees(head, mark));
}

function agrees(head: Buffer, mark: string): boolean {
  for (let i = 0; i < mark.length && i < 2 * head.length; i++) {
    const digit = i % 2 === 0 ? head[i >> 1]! >> 4 : head[i >> 1]! & 15;
    if (mark[i] !== '.' && mark[i] !== HEX_DIGITS[digit]) return false;
  }
  return true;
}
