/** Makes inputs of objects as they arrive. A small one stays in memory; a larger one passes through the spool. */
import { Readable } from 'node:stream';
import { asError } from '../../base/errors.js';
import type { Signature } from '../../protocol/signatures.js';
import { UnreadableError, type Source } from '../../protocol/source.js';
import { signatureOfEnds } from '../../formats/signature.js';
import { TAIL_BYTES } from '../../formats/tail.js';
import { inlineInput, skipItem, type Input, type SkipItem } from '../input.js';
import { MAX_INLINE_BYTES, Upload, type UploadContext } from '../uploads/upload.js';
import type { Range } from './client.js';
import type { ReadAhead, Transfer } from './read-ahead.js';

const EMPTY: Range = { bytes: Buffer.alloc(0), contentEncoding: undefined };
/** The content encodings that no first bytes give away. */
const UNMARKED = new Map<string, Signature>([
  ['br', 'brotli'],
  ['deflate', 'deflate'],
]);

/**
 * If the object breaks off, the content ends with one more byte that cannot be read. So the scan reports it as it does
 * a file that shrank, and the break is never taken for the input's end.
 */
class Download extends Upload {
  /** Where it broke off, and why. */
  broken: { readonly at: number; readonly fault: string } | undefined;

  override source(start: number, end: number): Source {
    if (!this.broken || end <= this.broken.at) return super.source(start, end);
    const source = super.source(start, this.broken.at);
    // Nothing breaks off before its first range, which is too long to stay in memory.
    return 'extents' in source ? { ...source, fault: this.broken.fault } : source;
  }
}

export async function* download(
  reader: ReadAhead,
  transfer: Transfer,
  context: UploadContext,
): AsyncGenerator<Input | SkipItem> {
  const { signal } = reader;
  const { name, index, part, object } = transfer;
  let first: Range;
  try {
    first = object.size === 0 ? EMPTY : await reader.nextRange(transfer);
  } catch (error) {
    yield skipOf(name, error);
    return;
  }
  const known = {
    type: 'input' as const,
    name,
    index,
    part,
    object,
    signature: signatureOfObject(first, object.size, name),
  };
  if (object.size <= MAX_INLINE_BYTES) {
    // Held, so that the scan takes no more of these than it has room for.
    yield { ...known, content: { ...inlineInput(name, index, first.bytes).content, isHeld: true } };
    return;
  }

  async function* ranges(): AsyncGenerator<Buffer> {
    let at = 0;
    try {
      for (let { bytes } = first; ; { bytes } = await reader.nextRange(transfer)) {
        yield bytes;
        if ((at += bytes.length) === object.size) return;
      }
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      content.broken = { at, fault: error.message };
      yield Buffer.alloc(1);
    }
  }
  const stream = Readable.from(ranges());
  // Like a file, an object is not bound by the limit for a streamed input.
  const content = new Download(stream, { ...context, limits: { ...context.limits, maxInput: Infinity } });
  const onAbort = (): void => {
    stream.destroy(asError(signal.reason));
    void content.settled.then(() => content.close());
  };
  if (signal.aborted) onAbort();
  signal.addEventListener('abort', onAbort);
  yield { ...known, content };
  await content.settled;
  signal.removeEventListener('abort', onAbort);
  if (content.error) throw content.error;
}

/** Nothing where it takes the object's end to tell. */
function signatureOfObject({ bytes, contentEncoding = '' }: Range, size: number, name: string): Input['signature'] {
  const signature = signatureOfEnds(bytes.subarray(0, TAIL_BYTES), bytes.length === size ? bytes : undefined, name);
  if (signature !== 'plain') return signature;
  const encodings = contentEncoding.split(',').map((encoding) => UNMARKED.get(encoding.trim().toLowerCase()));
  return encodings.find(Boolean) ?? (size <= MAX_INLINE_BYTES ? signature : undefined);
}

/** Throws an error that is not the input's own. */
export function skipOf(name: string, error: unknown): SkipItem {
  if (!(error instanceof UnreadableError)) throw error;
  return skipItem(name, 'unreadable', error.message);
}
