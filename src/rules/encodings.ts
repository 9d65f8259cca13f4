/** What encoded runs are made of. The kernels' signs and the host's decoders must agree on it. */

function digitValues(...alphabets: string[]): Int8Array {
  const values = new Int8Array(256).fill(-1);
  for (const alphabet of alphabets) Buffer.from(alphabet).forEach((byte, value) => (values[byte] = value));
  return values;
}

const ALPHANUMERICS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** Per byte, its value as a digit or -1; the bits in a digit; and the digits that make a whole number of bytes. */
export const DIGITS = {
  base64: { values: digitValues(`${ALPHANUMERICS}+/`, `${ALPHANUMERICS}-_`), bits: 6, group: 4 },
  hex: { values: digitValues('0123456789abcdef', '0123456789ABCDEF'), bits: 4, group: 2 },
};
export type DigitLayer = keyof typeof DIGITS;

export const MIN_DIGITS = 8;
/** The widths at which tools wrap such runs. A line of another length ends its run. */
export const WRAP_WIDTHS = new Set([60, 64, 68, 72, 76, 80]);
/** So many decoded bytes of text in a row, or of wide text, are no accident. */
export const STRETCH_BYTES = 12;

export function isTextByte(byte: number): boolean {
  return (byte >= 0x20 && byte < 0x7f) || byte === 0x0a || byte === 0x0d || byte === 0x09;
}

const CHAR = String.raw`(?:[\t\r -~]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})`;
/**
 * Compressed bytes are full of chance escapes of two or three bytes, so those count only beside text: so many characters, or
 * fewer and the line's end. These are patterns over bytes.
 */
export const BESIDE_CHARS = 4;
export const TEXT_BEFORE = String.raw`(?:${CHAR}{${BESIDE_CHARS}}|\n${CHAR}{0,${BESIDE_CHARS - 1}})`;
export const TEXT_AFTER = String.raw`(?:${CHAR}{${BESIDE_CHARS}}|${CHAR}{0,${BESIDE_CHARS - 1}}\n)`;

/** So many `=` at the end of a line underline a heading. Quoted-printable would have escaped all but the last. */
export const RULER_CHARS = 4;

/** gzip and zip in base64. They are told within a word too. */
export const ARCHIVE_STARTS = ['H4sI', 'UEsD'];

/** How files that hide their text begin, in hex. Only marks that a hash or a word is unlikely to decode to are here. */
export const CONTAINER_MARKS = [
  ['gzip', '1f8b08'],
  ['zip', '504b0304'],
  ...['01', '5e', '9c', 'da'].map((level) => ['zlib', `78${level}`] as const),
  ['zstd', '28b52ffd'],
  ['xz', 'fd377a585a00'],
  ['bzip2', '425a68'],
  ['lz4', '04224d18'],
  ['7z', '377abcaf271c'],
  ['rar', '526172211a07'],
  ['pdf', '255044462d'],
  ['OLE', 'd0cf11e0a1b1'],
] as const;
