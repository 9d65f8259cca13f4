/** A self-extractor is a program with an archive appended. A program's headers tell where it ends. */
const [ELF, PE] = [0x7f454c46, 0x50450000];
const SECTION_BYTES = 40;
const SIGNATURE_ENTRY = 4;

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
  if (isScript(head) || programEndOf(head) === Infinity) return false;
  return size > programEndOf(head) + (head[0] === 0x4d ? peOf(head).signatureBytes : 0);
}

/** Its table of sections comes last. */
function elfEndOf(head: Buffer): number {
  const [isWide, isBig] = [head[4] === 2, head[5] === 2];
  const read = (at: number, length: number): number =>
    isBig ? head.readUIntBE(at, length) : head.readUIntLE(at, length);
  const start = isWide ? read(isBig ? 42 : 40, 6) : read(32, 4);
  return start + read(isWide ? 58 : 46, 2) * read(isWide ? 60 : 48, 2);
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
