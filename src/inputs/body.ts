/** The inputs in a streamed request body: the body itself or, in `multipart/form-data`, each file. */
import { on } from 'node:events';
import { finished, type Readable } from 'node:stream';
import { Busboy } from '@fastify/busboy';
import { asError, ServiceError } from '../errors.js';
import { defaultName, type Inputs } from './input.js';
import { Upload, uploadCut, type UploadContext } from './upload.js';

export function bodyInputs(body: Readable, type: string, name: string | undefined, context: UploadContext): Inputs {
  return /^multipart\/form-data\b/i.test(type)
    ? files(body, parserFor(type), name, context)
    : whole(body, name, context);
}

async function* whole(body: Readable, name: string | undefined, context: UploadContext): Inputs {
  yield { name: name ?? defaultName(0), index: 0, content: new Upload(body, context) };
}

function parserFor(type: string): InstanceType<typeof Busboy> {
  try {
    // Every part comes as a stream, so that no field is gathered in memory.
    return new Busboy({ headers: { 'content-type': type }, preservePath: true, isPartAFile: () => true });
  } catch (error) {
    throw malformed(error);
  }
}

type PartEvent = [field: string, part: Readable, fileName: string | undefined, encoding: string, mimeType: string];

async function* files(
  body: Readable,
  parser: InstanceType<typeof Busboy>,
  name: string | undefined,
  context: UploadContext,
): Inputs {
  const parts = on(parser, 'file', { close: ['finish'] }) as AsyncIterable<PartEvent>;
  // The parser reports a broken part itself; without a listener, the part's own error would end the process.
  parser.on('file', (_field: string, part: Readable) => part.on('error', () => undefined));
  let current: Readable | undefined;
  parser.on('error', (error) => current?.destroy(malformed(error)));
  finished(body, (error) => error && parser.destroy(uploadCut()));
  body.pipe(parser);

  let index = 0;
  try {
    for await (const [, part, fileName, , mimeType] of parts) {
      current = part;
      if (fileName === undefined && mimeType !== 'application/octet-stream') {
        part.resume();
        continue;
      }
      const content = new Upload(part, context);
      yield { name: fileName || (name ?? defaultName(index)), index: index++, content };
      await content.settled;
    }
  } catch (error) {
    throw malformed(error);
  } finally {
    body.unpipe(parser);
  }
  if (index === 0) throw new ServiceError('invalid_request', 'The form has no file: give each part a `filename`.');
}

function malformed(error: unknown): ServiceError {
  if (error instanceof ServiceError) return error;
  return new ServiceError('invalid_request', `The multipart body is malformed: ${asError(error).message}`);
}
