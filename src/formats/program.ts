/** A self-extractor is a program with an archive appended. A program's headers tell where it ends. */
const [ELF, PE] = [0x7f454c46, 0x50450000];
const SECTION_BYTES = 40;
const SIGNATURE_ENTRY = 4;
/** Where the header has a table's start and the size of its entries, and where an entry has its offset and size. */
const ELF_TABLES = {
  wide: {
    segments: { start: 32, entryBytes: 54, offset: 8, size: 32 },
    sections: { start: 40, entryBytes: 58, offset: 24, size: 32 },
  },
  narrow: {
    segments: { start: 28, entryBytes: 42, offset: 4, size: 16 },
    sections: { start: 32, entryBytes: 46, offset: 16, size: 20 },
  },
};
const NO_BITS = 8;
/** Tools pad a program by less. An archive that short is found among the last bytes. */
const PAGE_BYTES = 4096;

export function isScript(head: Buffer): boolean {
  return head[0] === 0x23 && head[1] === 0x21;
}

/** Where appended bytes would begin: anywhere in a script, and nowhere in what is no program. */
export function programEndOf(head: Buffer): number {
  if (isScript(head)) return 0;
  if (head.length < 64) return Infinity;
  if (head.readUInt32BE() === ELF) return elfEndOf(head);
  return head[0] === 0x4d && head[1] === 0x5a ? peOf(head).end : Infinity;
}

/** Beyond a program and its signature. */
export function hasAppendedBytes(head: Buffer, size: number): boolean {
  const end = programEndOf(head);
  if (isScript(head) || end === Infinity) return false;
  return size > end + PAGE_BYTES + (head[0] === 0x4d ? peOf(head).signatureBytes : 0);
}

/**
 * Most often its table of sections comes last. But `patchelf` adds segments after that, as in most Python wheels, and Go
 * puts the table first. Where the segments cannot be seen, nothing is taken for appended.
 */
function elfEndOf(head: Buffer): number {
  const [isWide, isBig] = [head[4] === 2, head[5] === 2];
  const read = (at: number, length: number): number =>
    isBig ? head.readUIntBE(at, length) : head.readUIntLE(at, length);
  const readOffset = (at: number): number => (isWide ? read(isBig ? at + 2 : at, 6) : read(at, 4));
  let end = 0;
  for (const [kind, fields] of Object.entries(ELF_TABLES[isWide ? 'wide' : 'narrow'])) {
    const [start, entryBytes] = [readOffset(fields.start), read(fields.entryBytes, 2)];
    const tableEnd = start + entryBytes * read(fields.entryBytes + 2, 2);
    if (tableEnd > head.length && kind === 'segments') return Infinity;
    end = Math.max(end, tableEnd);
    if (tableEnd > head.length || entryBytes < fields.size + (isWide ? 8 : 4)) continue;
    for (let at = start; at < tableEnd; at += entryBytes) {
      const isInFile = kind === 'segments' || read(at + 4, 4) !== NO_BITS;
      if (isInFile) end = Math.max(end, readOffset(at + fields.offset) + readOffset(at + fields.size));
    }
  }
  return end;
}

/** Sections that lie beyond `head` are left out, which only makes it seem shorter. */
function peOf(head: Buffer): { end: number; signatureBytes: number } {
  const read = (at: number, length: number): number => (at + length <= head.length ? head.readUIntLE(at, length) : 0);
  const header = read(60, 4);
  if (header + 4 > head.length || head.readUInt32BE(header) !== PE) return { end: Infinity, signatureBytes: 0 };
  const optional = header + 24;
  let [end, at] = [0, optional + read(header + 20, 2)];
  for (let count = read(header + 6, 2); count > 0 && at < head.length; count--, at += SECTION_BYTES)
    end = Math.max(end, read(at + 16, 4) + read(at + 20, 4));
  const directories = optional + (read(optional, 2) === 0x20b ? 112 : 96);
  return { end, signatureBytes: read(directories + 8 * SIGNATURE_ENTRY + 4, 4) };
}
