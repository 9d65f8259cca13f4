/** The inputs in a streamed request body: the body itself or, in `multipart/form-data`, each part. */
import { IncomingMessage } from 'node:http';
import { unescape } from 'node:querystring';
import { finished, PassThrough, Readable } from 'node:stream';
import { breather } from '../../base/breathe.js';
import { ServiceError } from '../../base/errors.js';
import { defaultName, inlineInput, OnlyInput, skipItem, type Input, type Inputs, type SkipItem } from '../input.js';
import { boundaryOf, parametersOf, partsOf, type FormPart } from './multipart.js';
import { MAX_INLINE_BYTES, Upload, uploadCut, type UploadCheck, type UploadContext } from './upload.js';

/** The transfer encodings that leave a part's bytes as they are. */
const PLAIN_ENCODING = /^(7bit|8bit|binary)$/i;

export type Uploads = AsyncIterable<Input | SkipItem> & Pick<Inputs, 'only'>;

/** `check` sees a body that is no form. */
export function bodyInputs(
  body: Readable,
  type: string,
  name: string | undefined,
  context: UploadContext,
  check?: UploadCheck,
): Uploads {
  if (/^multipart\/form-data\b/i.test(type)) return parts(body, boundaryOf(type), name, context);
  if (!hasArrived(body) || body.readableLength > Math.min(MAX_INLINE_BYTES, context.limits.maxInput))
    return whole(body, name, context, check);
  const bytes = (body.read() as Buffer | null) ?? Buffer.alloc(0);
  check?.add(bytes);
  const refusal = check?.end();
  if (refusal) throw refusal;
  return new OnlyInput(inlineInput(name ?? defaultName(0), 0, bytes));
}

async function* whole(body: Readable, name: string | undefined, context: UploadContext, check?: UploadCheck): Uploads {
  yield { type: 'input', name: name ?? defaultName(0), index: 0, content: new Upload(body, context, check) };
}

/** All of it is in the stream's buffer, as a small request's body usually is by the time that it is handled. */
function hasArrived(body: Readable): boolean {
  return body instanceof IncomingMessage && body.readableLength === Number(body.headers['content-length']);
}

async function* parts(body: Readable, boundary: string, fallback: string | undefined, context: UploadContext): Uploads {
  // Read through a pipe, so that a failed scan can take the body back and answer on its socket.
  const chunks = body.pipe(new PassThrough()).on('error', () => undefined);
  finished(body, (error) => error && chunks.destroy(error instanceof ServiceError ? error : uploadCut()));

  let index = 0;
  const breathe = breather();
  try {
    for await (const part of partsOf(chunks, boundary)) {
      const name = nameOf(part) || (fallback ?? defaultName(index));
      if (PLAIN_ENCODING.test(part.headers.get('content-transfer-encoding') ?? 'binary')) {
        const content = new Upload(Readable.from(part.content, { objectMode: false }), context);
        yield { type: 'input', name, index, content };
        await content.settled;
        if (!content.ended) throw content.error ?? uploadCut();
      } else {
        const message = 'Its Content-Transfer-Encoding is not supported: send the bytes as they are.';
        yield skipItem(name, 'unsupported', message);
      }
      index++;
      // One chunk can hold a thousand parts.
      await breathe();
    }
  } finally {
    body.unpipe(chunks);
  }
  if (index === 0) throw new ServiceError('invalid_request', 'The form has no part.');
}

/** Its file's name or, if it is plainly a field, the field's. */
function nameOf({ headers }: FormPart): string | undefined {
  const parameters = parametersOf(headers.get('content-disposition') ?? '');
  // Such as `UTF-8''caf%C3%A9.txt`, which .NET sends beside a `filename` that it has mangled.
  const encoded = parameters.get('filename*')?.replace(/^[^']*'[^']*'/, '');
  if (encoded !== undefined) return unescape(encoded);
  const isField = !/^(application\/octet-stream|multipart\/)/i.test(headers.get('content-type') ?? '');
  const name = parameters.get('filename') ?? (isField ? parameters.get('name') : undefined);
  // Browsers, curl and `FormData` escape just these three.
  return name?.replace(/%(22|0D|0A)/g, (escape) => unescape(escape));
}
