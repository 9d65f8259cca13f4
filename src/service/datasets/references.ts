/** A mistyped `path` or `s3` would make an empty dataset, in place of whatever had the name. */
import { stat } from 'node:fs/promises';
import { mapInTurns } from '../../base/breathe.js';
import { ServiceError } from '../../base/errors.js';
import { LOOKS_AHEAD, type RootsAndBuckets } from '../../inputs/open.js';
import { S3Failure } from '../../inputs/s3/failure.js';
import type { StoredInput } from '../store/job-record.js';

export async function checkReferencesExist(
  parts: readonly StoredInput[],
  { roots, buckets }: RootsAndBuckets,
  signal: AbortSignal,
): Promise<void> {
  const refusal = (given: string, reason: string): Error =>
    new ServiceError('invalid_request', `${JSON.stringify(given)} cannot be stored. ${reason}`);
  const references = parts.filter((part) => part.type === 'path' || part.type === 's3');
  await mapInTurns(references, LOOKS_AHEAD, async (part) => {
    signal.throwIfAborted();
    if (part.type === 'path') {
      await stat(Buffer.from(await roots.locate(part.path), 'latin1')).catch((error: unknown) => {
        const { code = '' } = error as NodeJS.ErrnoException;
        const isMissing = code === 'ENOENT' || code === 'ENOTDIR';
        throw refusal(part.path, isMissing ? 'It does not exist.' : `It cannot be reached (${code}).`);
      });
    } else {
      const objects = buckets.list(part.s3, signal);
      await objects.next().catch((error: unknown) => {
        if (!(error instanceof S3Failure)) throw error;
        throw error.kind === 'transient'
          ? new ServiceError('unavailable', error.message)
          : refusal(part.s3, error.message);
      });
      await objects.return(undefined);
    }
  });
}
