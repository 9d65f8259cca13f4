/** Finds where an archive begins among other bytes. These marks go on far enough that chance does not make them. */
/* eslint-disable no-control-regex -- They are matched against bytes. */
/** A local header: a version, flags, a known method, sums, and a name that is not empty. */
const ZIP = /PK\x03\x04[\0-\x3f][\0-\x13].[\0-\x0f][\0\x08\x09\x0c\x0e\x5d\x5f\x62\x63]\0.{16}(?!\0\0).[\0-\x0f]/s;
const MARKS = [
  ZIP,
  /\x1f\x8b\x08[\0-\x1f].{4}[\0\x02\x04][\0-\x0d\x13\xff]/s,
  /\xfd7zXZ\0\0[\0\x01\x04\x0a]/,
  /7z\xbc\xaf\x27\x1c\0/,
  /BZh[1-9]1AY&SY.{4}[\0-\x0f]/s,
  // That of zstd is short, so it counts only at the start of a line.
  /(?<=\n)\x28\xb5\x2f\xfd/,
];
/** The length of the longest of them. */
export const MARK_BYTES = 28;

export function archiveIn(bytes: Buffer): number {
  let text = bytes.toString('latin1');
  let first = -1;
  for (const mark of MARKS) {
    const at = text.search(mark);
    if (at < 0 || (first >= 0 && at > first)) continue;
    first = at;
    text = text.slice(0, at + MARK_BYTES);
  }
  return first;
}

export function zipIn(bytes: Buffer): number {
  return bytes.toString('latin1').search(ZIP);
}

export function isScript(head: Buffer): boolean {
  return head[0] === 0x23 && head[1] === 0x21;
}

/** `bytes` are its first. Every archive has a NUL, and looking for that is quick. */
export function isScriptWithArchive(bytes: Buffer): boolean {
  return isScript(bytes) && bytes.includes(0) && archiveIn(bytes) >= 0;
}
