/** A temporary file that is unlinked as soon as it is open, so that no path leads to it and no crash leaves it behind. */
import { randomUUID } from 'node:crypto';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';

export async function openPrivateFile(directory: string): Promise<FileHandle> {
  const path = join(directory, `hitstream-${randomUUID()}.spool`);
  const file = await open(path, 'wx+', 0o600);
  await unlink(path);
  return file;
}
