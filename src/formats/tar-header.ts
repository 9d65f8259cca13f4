/** The 512-byte header of a tar member, in its v7, ustar and GNU forms, and pax records. */
export const BLOCK = 512;

type Field = readonly [start: number, end: number];

const NAME: Field = [0, 100];
const SIZE: Field = [124, 136];
const CHECKSUM: Field = [148, 156];
const TYPE = 156;
const LINK: Field = [157, 257];
const MAGIC = 257;
const PREFIX: Field = [345, 500];
const USTAR_TEXT: readonly Field[] = [NAME, LINK, [265, 297], [297, 329], [PREFIX[0], BLOCK]];
const V7_TEXT: readonly Field[] = [NAME, LINK, [MAGIC, BLOCK]];
/** In a GNU sparse header, and in each block that continues its map: whether another such block follows. */
const MAP_GOES_ON = 482;
export const MAP_BLOCK_GOES_ON = 504;

const SPACE = 0x20;
const ZERO = 0x30;

export interface TarHeader {
  readonly name: string;
  readonly size: number;
  readonly type: string;
  readonly hasMapBlocks: boolean;
  /** Where it holds more than numbers. */
  readonly textFields: readonly Field[];
}

export function isTarStart(head: Buffer): boolean {
  return dialectOf(head) !== 'v7' || isHeader(head);
}

/** Nothing if the block is not a header, or is a damaged one. */
export function parseHeader(block: Buffer): TarHeader | undefined {
  if (!isHeader(block)) return undefined;
  const dialect = dialectOf(block);
  const prefix = dialect === 'ustar' ? textIn(block, PREFIX) : '';
  const type = String.fromCharCode(block[TYPE]!);
  return {
    name: (prefix && `${prefix}/`) + textIn(block, NAME),
    size: numberIn(block, SIZE),
    type,
    hasMapBlocks: type === 'S' && block[MAP_GOES_ON] !== 0,
    textFields: dialect === 'v7' ? V7_TEXT : USTAR_TEXT,
  };
}

/** Records such as `20 path=dir/name.txt\n`, up to the first that is not whole. */
export function* paxRecords(bytes: Buffer): Generator<[key: string, value: string]> {
  for (let at = 0; at < bytes.length;) {
    const [, length, key] = /^(\d+) ([^=]+)=/.exec(bytes.toString('latin1', at, at + BLOCK)) ?? [];
    const end = at + Number(length);
    if (key === undefined || end <= at || bytes[end - 1] !== 0x0a) return;
    yield [key, bytes.toString('utf8', at + length!.length + key.length + 2, end - 1)];
    at = end;
  }
}

export function textIn(bytes: Buffer, [start, end]: Field): string {
  const nul = bytes.indexOf(0, start);
  return bytes.toString('utf8', start, nul < 0 ? end : Math.min(nul, end));
}

function dialectOf(block: Buffer): 'v7' | 'ustar' | 'gnu' {
  if (block[MAGIC] !== 0x75) return 'v7';
  const magic = block.toString('latin1', MAGIC, MAGIC + 8);
  return magic === 'ustar  \0' ? 'gnu' : magic.startsWith('ustar\0') ? 'ustar' : 'v7';
}

function isHeader(block: Buffer): boolean {
  if (block.length < BLOCK) return false;
  const stated = numberIn(block, CHECKSUM);
  if (!(stated > 0) || !Number.isSafeInteger(numberIn(block, SIZE))) return false;
  const [from, to] = CHECKSUM;
  let sum = 0;
  let highBytes = 0;
  for (let i = 0; i < BLOCK; i++) {
    const byte = i >= from && i < to ? SPACE : block[i]!;
    sum += byte;
    highBytes += byte >> 7;
  }
  // Some old programs added the bytes as signed. Without a NUL, it is text whose digits happen to add up.
  return (stated === sum || stated === sum - 256 * highBytes) && block.lastIndexOf(0, BLOCK - 1) >= 0;
}

/** Octal, or base 256 after a top bit. NaN if it is neither. */
function numberIn(block: Buffer, [start, end]: Field): number {
  let value = 0;
  let at = start;
  if (block[at] === 0x80) {
    while (++at < end) value = 256 * value + block[at]!;
    return value;
  }
  while (at < end && block[at] === SPACE) at++;
  for (; at < end && block[at] !== 0 && block[at] !== SPACE; at++) {
    const digit = block[at]! - ZERO;
    if (digit < 0 || digit > 7) return NaN;
    value = 8 * value + digit;
  }
  return value;
}
