/** What the first bytes of an input can show it to be. */

export const ENCODINGS = ['utf-8', 'utf-16le', 'utf-16be'] as const;

export const FORMATS = ['gzip', 'zip', 'tar'] as const;

const UNSUPPORTED_FORMATS = [
  'xz',
  '7z',
  'zstd',
  'bzip2',
  'rar',
  'lz4',
  'lzma',
  'lzip',
  'lzop',
  'compress',
  'snappy',
  'cab',
  'rpm',
  'deb',
  'zip after other bytes',
  // These have no mark: only an object's Content-Encoding tells of them.
  'brotli',
  'deflate',
] as const;

export const SIGNATURES = ['plain', ...ENCODINGS, 'utf-32', ...FORMATS, ...UNSUPPORTED_FORMATS] as const;

export type Signature = (typeof SIGNATURES)[number];

export type ArchiveFormat = (typeof FORMATS)[number];

export function isArchive(signature: Signature): boolean {
  return isOneOf(FORMATS, signature) || isOneOf(UNSUPPORTED_FORMATS, signature);
}

export function isOneOf<T extends Signature>(kinds: readonly T[], signature: Signature): signature is T {
  return kinds.includes(signature as T);
}

export type Encoding = (typeof ENCODINGS)[number];

export function isUtf16({ encoding }: { readonly encoding?: Encoding | undefined }): boolean {
  return encoding === 'utf-16le' || encoding === 'utf-16be';
}
