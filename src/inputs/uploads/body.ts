/** The inputs in a streamed request body: the body itself or, in `multipart/form-data`, each file. */
import { IncomingMessage } from 'node:http';
import { unescape } from 'node:querystring';
import { finished, PassThrough, Readable } from 'node:stream';
import { ServiceError } from '../../base/errors.js';
import { defaultName, inlineInput, OnlyInput, skipItem, type Input, type Inputs, type SkipItem } from '../input.js';
import { boundaryOf, parametersOf, partsOf, type FormPart } from './multipart.js';
import { MAX_INLINE_BYTES, Upload, uploadCut, type UploadContext } from './upload.js';

/** The transfer encodings that leave a part's bytes as they are. */
const PLAIN_ENCODING = /^(7bit|8bit|binary)$/i;

export type Uploads = AsyncIterable<Input | SkipItem> & Pick<Inputs, 'only'>;

export function bodyInputs(body: Readable, type: string, name: string | undefined, context: UploadContext): Uploads {
  if (/^multipart\/form-data\b/i.test(type)) return files(body, boundaryOf(type), name, context);
  if (!hasArrived(body) || body.readableLength > Math.min(MAX_INLINE_BYTES, context.limits.maxInput))
    return whole(body, name, context);
  return new OnlyInput(inlineInput(name ?? defaultName(0), 0, (body.read() as Buffer | null) ?? Buffer.alloc(0)));
}

async function* whole(body: Readable, name: string | undefined, context: UploadContext): Uploads {
  yield { type: 'input', name: name ?? defaultName(0), index: 0, content: new Upload(body, context) };
}

/** All of it is in the stream's buffer, as a small request's body usually is by the time that it is handled. */
function hasArrived(body: Readable): boolean {
  return body instanceof IncomingMessage && body.readableLength === Number(body.headers['content-length']);
}

async function* files(body: Readable, boundary: string, fallback: string | undefined, context: UploadContext): Uploads {
  // Read through a pipe, so that a failed scan can take the body back and answer on its socket.
  const chunks = body.pipe(new PassThrough()).on('error', () => undefined);
  finished(body, (error) => error && chunks.destroy(error instanceof ServiceError ? error : uploadCut()));

  let index = 0;
  try {
    for await (const part of partsOf(chunks, boundary)) {
      const fileName = fileNameOf(part);
      if (fileName === undefined && isField(part)) continue;
      const name = fileName || (fallback ?? defaultName(index));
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
    }
  } finally {
    body.unpipe(chunks);
  }
  if (index === 0) throw new ServiceError('invalid_request', 'The form has no file: give each part a `filename`.');
}

function fileNameOf({ headers }: FormPart): string | undefined {
  const parameters = parametersOf(headers.get('content-disposition') ?? '');
  // Such as `UTF-8''caf%C3%A9.txt`, which .NET sends beside a `filename` that it has mangled.
  const encoded = parameters.get('filename*')?.replace(/^[^']*'[^']*'/, '');
  return encoded === undefined ? parameters.get('filename') : unescape(encoded);
}

/** Only what is plainly a form's field goes unscanned. */
function isField({ headers }: FormPart): boolean {
  return (
    /^form-data\b/i.test(headers.get('content-disposition') ?? '') &&
    !/^(application\/octet-stream|multipart\/)/i.test(headers.get('content-type') ?? '')
  );
}
