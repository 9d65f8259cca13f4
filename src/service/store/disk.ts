/** Private, durable files, and the error for a disk that takes no more. */
import { open } from 'node:fs/promises';
import { ServiceError } from '../../base/errors.js';

export const FILE_MODE = 0o600;
export const FOLDER_MODE = 0o700;

const DISK_CODES = /^(ENOSPC|EDQUOT|EFBIG|EROFS|EIO|SQLITE_(FULL|IOERR|READONLY|CANTOPEN).*)$/;

/** Leaves other errors as they are. */
export function asDiskError(error: unknown): unknown {
  const { code = '' } = error as NodeJS.ErrnoException;
  if (!DISK_CODES.test(code)) return error;
  return new ServiceError('disk_error', `Storing failed with ${code}: free space in --data-dir, or check its disk.`);
}

/** Also what a full NATS gives. */
export function isDiskError(error: unknown): boolean {
  return error instanceof ServiceError && error.code === 'disk_error';
}

export async function onDisk<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw asDiskError(error);
  }
}

/** A new file survives a power cut only once its folder has been synced too. */
export async function syncFolder(path: string): Promise<void> {
  // Windows cannot sync a folder, and does not need to.
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}
