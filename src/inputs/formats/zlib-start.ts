/** A zlib header is two bytes, which may even be letters, so what follows them is tried. */
import { constants, inflateSync } from 'node:zlib';

export function isZlibStart(head: Buffer, isBinary: boolean): boolean {
  try {
    // What looks like text must be a whole stream, with the right checksum.
    inflateSync(head, { finishFlush: isBinary ? constants.Z_SYNC_FLUSH : constants.Z_FINISH });
    return true;
  } catch (error) {
    return isBinary && (error as Error).message === 'incorrect data check';
  }
}
