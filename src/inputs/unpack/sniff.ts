/** Finds the signature of a top-level input. Bytes in memory are looked at on the spot, with no thread. */
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Signature } from '../../protocol/signatures.js';
import { describeFileError, UnreadableError, type FileSource } from '../../protocol/source.js';
import { HEAD_BYTES, isStartOfMark, signatureOf, signatureOfEnds } from '../../formats/signature.js';
import { EDGE_BYTES, mayHideArchive, TAIL_BYTES } from '../../formats/tail.js';
import type { Input } from '../input.js';
import { gathered } from '../looks.js';
import { readRange } from '../spool/chunks.js';
import type { Spool } from '../spool/spool.js';

/** A tar file begins with a name of up to this length, padded with NULs, and so at first looks like text. */
const TAR_NAME_BYTES = 100;
/** How long a stream may pause within what could be such a name, before it is taken for text. */
const PATIENCE_MS = 500;

export interface Sniffed {
  readonly signature: Signature;
  /** The stream paused before its head was complete, and hits in it should not wait. */
  readonly isGuess: boolean;
}

/** Throws an `UnreadableError` for a file that cannot be read now: it may be readable later, and be no plain text. */
export async function sniff({ name, content }: Input, spool: Spool, signal: AbortSignal): Promise<Sniffed> {
  let hasPaused = false as boolean;
  let timer: NodeJS.Timeout | undefined;
  let wake = (): void => undefined;
  const onChange = (): void => wake();
  const isWaiting = !content.ended;
  content.onChange = onChange;
  if (isWaiting) signal.addEventListener('abort', onChange);
  try {
    for (;;) {
      signal.throwIfAborted();
      if (content.error) throw content.error;
      const changed = new Promise<void>((resolve) => (wake = resolve));
      const { length, ended } = content;
      const isWhole = ended || length >= HEAD_BYTES;
      if (isWhole || content.overdue > 0) {
        const source = content.source(0, Math.min(length, HEAD_BYTES));
        if (source.kind === 'file') return { signature: await signatureOfFile(source, length, name), isGuess: false };
        const head = await readRange(content, 0, Math.min(length, HEAD_BYTES), spool);
        const mayHide = mayHideArchive(head) && signatureOf(head, undefined, name) === 'plain';
        const searched = Math.min(length, mayHide || ended ? TAIL_BYTES : EDGE_BYTES);
        const first = searched > head.length ? await readRange(content, 0, searched, spool) : head;
        let tail = ended && searched === length ? first : undefined;
        if (ended && !content.isHeld) tail ??= await readRange(content, length - TAIL_BYTES, length, spool);
        const signature = signatureOfEnds(first, tail, name);
        // An archive may follow a script or a program, so a little more of those is awaited.
        const isEnough = !mayHide || ended || length > TAIL_BYTES || hasPaused;
        if (isEnough && (isWhole || isTelling(head, signature, hasPaused))) return { signature, isGuess: !isWhole };
        timer ??= setTimeout(() => {
          hasPaused = true;
          wake();
        }, PATIENCE_MS);
      }
      await changed;
    }
  } finally {
    clearTimeout(timer);
    if (isWaiting) signal.removeEventListener('abort', onChange);
  }
}

/** Whether these first bytes settle the signature, though the head is not complete. */
function isTelling(head: Buffer, signature: Signature, hasPaused: boolean): boolean {
  if (isStartOfMark(head)) return false;
  if (signature !== 'plain') return true;
  const nul = head.indexOf(0);
  if (head.subarray(0, nul < 0 ? head.length : nul).includes('\n')) return true;
  return nul < 0 && (hasPaused || head.length > TAR_NAME_BYTES + 8);
}

/** For an input in a file. One that cannot be read gets none, and is sniffed again by the scan. */
export async function withSignature<T extends Pick<Input, 'content' | 'signature'> & { name?: string }>(
  input: T,
): Promise<T> {
  if (input.signature) return input;
  const { content, name = '' } = input;
  const source = content.source(0, 0) as FileSource;
  return { ...input, signature: await signatureIfAny({ source, size: content.length, name }) };
}

const signatureIfAny = gathered('signature', ({ source, size, name }) =>
  signatureOfFile(source, size, name).catch(() => undefined),
);

async function signatureOfFile({ path, offset = 0 }: FileSource, size: number, name = ''): Promise<Signature> {
  const flags = constants.O_RDONLY | constants.O_NONBLOCK;
  const file = await open(Buffer.from(path, 'latin1'), flags).catch(throwUnreadable);
  const read = async (start: number, length: number): Promise<Buffer> => {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, offset + start);
    return buffer.subarray(0, bytesRead);
  };
  try {
    const tail = await read(Math.max(0, size - TAIL_BYTES), Math.min(size, TAIL_BYTES));
    return signatureOfEnds(size > TAIL_BYTES ? await read(0, EDGE_BYTES) : tail, tail, name, size);
  } catch (error) {
    return throwUnreadable(error);
  } finally {
    await file.close();
  }
}

function throwUnreadable(error: unknown): never {
  throw new UnreadableError(describeFileError(error));
}
