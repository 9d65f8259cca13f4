/** What the first bytes of an input can show it to be. */

export const ENCODINGS = ['utf-8', 'utf-16le', 'utf-16be'] as const;

/** Texts whose tables have a syntax of their own. `document` is the text that is made of one with tables. */
export const LAYOUTS = ['document', 'html rows'] as const;

export const FORMATS = [
  'gzip',
  'zip',
  'tar',
  'zstd',
  'xz',
  'lzma',
  'bzip2',
  'lz4',
  'zlib',
  '7z',
  'ar',
  'cpio',
  'rpm',
  'git blob',
  // It has no mark: only a name, or an object's Content-Encoding, tells of it.
  'brotli',
  'archive after other bytes',
  'pdf',
  'parquet',
  'mail',
  'mbox',
  'rtf',
  'flat OpenDocument',
  'flat Word',
  // It has no mark of its own: it is a zip whose documents are read.
  'office',
] as const;

const UNSUPPORTED_FORMATS = [
  'rar',
  'lzip',
  'lzop',
  'compress',
  'snappy',
  'lzfse',
  'pbzx',
  'mozlz4',
  'cab',
  'xar',
  'wim',
  'chm',
  'lha',
  'arj',
  'zpaq',
  'squashfs',
  'cramfs',
  'qcow',
  'vmdk',
  'Android backup',
  'git pack',
  'git bundle',
  'LFS pointer',
  'OLE',
  'Outlook',
  'Avro',
  'ORC',
  'Arrow',
  'SequenceFile',
  'pg_dump',
  'Redis',
  'systemd journal',
  'HDF5',
  'MATLAB',
  'DuckDB',
  'TNEF',
  'OneNote',
  'DjVu',
  'Flash',
  'AppImage',
  'disk image',
  'installer',
  'U-Boot',
  'uuencode',
  'draw.io',
  // Like brotli, these have no mark.
  'deflate',
  'dmg',
  'ISO 9660',
  'EROFS',
  'LevelDB',
  'Kindle',
  'iWork',
] as const;

export const SIGNATURES = ['plain', ...ENCODINGS, 'utf-32', ...FORMATS, ...UNSUPPORTED_FORMATS, ...LAYOUTS] as const;

export type Signature = (typeof SIGNATURES)[number];

export type ArchiveFormat = (typeof FORMATS)[number];

export function isArchive(signature: Signature): boolean {
  return isOneOf(FORMATS, signature) || isOneOf(UNSUPPORTED_FORMATS, signature);
}

/** It is scanned as it stands, with nothing to unpack or to skip. */
export function isReadable(signature: Signature): boolean {
  return signature === 'plain' || isOneOf(ENCODINGS, signature) || isOneOf(LAYOUTS, signature);
}

export function isOneOf<T extends Signature>(kinds: readonly T[], signature: Signature): signature is T {
  return kinds.includes(signature as T);
}

export type Encoding = (typeof ENCODINGS)[number];

export type Layout = (typeof LAYOUTS)[number];

export function isUtf16({ encoding }: { readonly encoding?: Encoding | undefined }): boolean {
  return encoding === 'utf-16le' || encoding === 'utf-16be';
}
