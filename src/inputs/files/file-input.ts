/** Makes an input of one file. Where its listed size says nothing, it is measured by reading it. */
import { constants } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { KiB, MiB } from '../../base/limits.js';
import type { FileInfo } from '../../protocol/listing.js';
import { describeFileError, type FileSource } from '../../protocol/source.js';
import { toPath } from '../folders/exact.js';
import { fixedContent, skipItem, type Input, type SkipItem } from '../input.js';

/** Some have no end. */
const MAX_UNSIZED_BYTES = 64 * MiB;

export function fileInput({ target: path, size, inode, times }: FileInfo, name: string, index: number): Input {
  const content = fixedContent(size, { kind: 'file', path, inode, size, mtimeMs: times.mtimeMs });
  return { type: 'input', name, index, content, times };
}

/** For a file that `isUnsized`. Gives the very same input if its size was true. */
export async function measured(input: Input): Promise<Input | SkipItem> {
  const { name, content } = input;
  const { path, inode } = content.source(0, 0) as FileSource;
  let file: FileHandle | undefined;
  try {
    file = await open(toPath(path), constants.O_RDONLY | constants.O_NONBLOCK);
    if ((await file.stat()).ino !== inode)
      return skipItem(name, 'unreadable', 'The file was replaced during the scan.');
    const size = await lengthOf(file);
    if (size === content.length) return input;
    if (size > MAX_UNSIZED_BYTES) return skipItem(name, 'limit', 'It gives no size, and goes on for more than 64 MiB.');
    // Its times do not follow its bytes, so a dataset must never take it for unchanged.
    const times = { ...input.times!, nonce: 1 + Math.random() };
    return { ...input, content: fixedContent(size, { kind: 'file', path, inode }), times };
  } catch (error) {
    return skipItem(name, 'unreadable', describeFileError(error));
  } finally {
    await file?.close();
  }
}

async function lengthOf(file: FileHandle): Promise<number> {
  const buffer = Buffer.allocUnsafe(256 * KiB);
  let length = 0;
  for (let count = -1; count !== 0 && length <= MAX_UNSIZED_BYTES; length += count)
    count = (await file.read(buffer, 0, buffer.length, length)).bytesRead;
  return length;
}
