/** Turns what a caller has into a request's body, without reading more of it than the connection has taken. */

/** Text is sent as UTF-8. Node's readable streams are async iterables. */
export type Content = string | Uint8Array | ArrayBuffer | Blob | Chunks;
type Chunks = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array | string>;

export type UploadFile = File | { name: string; content: Content };

/** One input, or several as a form. */
export type Upload = Content | FormData | Form;
type Form = { files: Iterable<UploadFile> | AsyncIterable<UploadFile> };

export interface Body {
  readonly type: string;
  readonly content: Content;
}

export const rawBody = (content: Content): Body => ({ type: 'application/octet-stream', content: checked(content) });

export function bodyOf(upload: Upload): Body {
  if (upload instanceof FormData) return formOf(filesIn(upload));
  return isForm(upload) ? formOf(upload.files) : rawBody(upload);
}

function isForm(upload: unknown): upload is Form {
  return typeof upload === 'object' && upload !== null && 'files' in upload;
}

/** A file that is uploaded alone gives its input its name. */
export function nameOf(upload: Upload): { name?: string } {
  return upload instanceof File ? { name: upload.name } : {};
}

export function isChunks(content: unknown): content is Chunks {
  return typeof content === 'object' && content !== null && ('getReader' in content || Symbol.asyncIterator in content);
}

export async function* chunksOf(content: Content): AsyncGenerator<Uint8Array> {
  if (typeof content === 'string') yield new TextEncoder().encode(content);
  else if (ArrayBuffer.isView(content)) yield new Uint8Array(content.buffer, content.byteOffset, content.byteLength);
  else if (content instanceof ArrayBuffer) yield new Uint8Array(content);
  else if (content instanceof Blob) yield* read(content.stream() as ReadableStream<Uint8Array>);
  else {
    for await (const chunk of 'getReader' in content ? read(content) : content) yield* chunksOf(checked(chunk));
  }
}

/** Not every browser's streams are iterable. Leaving early cancels the stream. */
export async function* read(stream: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

export function streamOf(chunks: AsyncIterator<Uint8Array>): ReadableStream<Uint8Array> {
  return new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const next = await chunks.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      // Not awaited: a source that is waiting for its next chunk would hold up whoever cancels.
      cancel: () => void chunks.return?.().catch(() => undefined),
    },
    { highWaterMark: 0 },
  );
}

const ignore = (): void => undefined;

/** `fetch` would send anything else as text such as `[object Object]`, which scans clean. */
function checked(content: Content): Content {
  const isBytes = ArrayBuffer.isView(content) || content instanceof ArrayBuffer || content instanceof Blob;
  // A Node.js stream that fails before its turn would end the program. Reading it still gives the error.
  if (isChunks(content)) (content as { on?(name: string, listener: () => void): unknown }).on?.('error', ignore);
  if (isBytes || typeof content === 'string' || isChunks(content)) return content;
  throw new TypeError('Content must be a string, bytes, a Blob or a stream. Several files go in `{ files }`.');
}

function filesIn(form: FormData): UploadFile[] {
  const files: UploadFile[] = [];
  form.forEach((value, name) => files.push({ name: typeof value === 'string' ? name : value.name, content: value }));
  return files;
}

/** `FormData` cannot hold a stream, and garbles quotes and line ends in names. */
function formOf(files: Form['files']): Body {
  // `randomUUID` is missing from pages that are served without TLS.
  const boundary = crypto.getRandomValues(new Uint32Array(4)).join('-');
  const type = `multipart/form-data; boundary=${boundary}`;
  const closing = `--${boundary}--\r\n`;
  const partOf = (file: UploadFile): Content[] => {
    // Only this form of the name can hold any character.
    const name = `filename*=UTF-8''${encodeURIComponent(file.name.toWellFormed())}`;
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="file"; ${name}\r\n\r\n`;
    return [head, file instanceof Blob ? file : checked(file.content), '\r\n'];
  };
  async function* streamed(all: typeof files): AsyncGenerator<Uint8Array> {
    for await (const file of all) for (const piece of partOf(file)) yield* chunksOf(piece);
    yield* chunksOf(closing);
  }
  if (Array.isArray(files) || files instanceof Set)
    for (const file of files as Iterable<UploadFile>) if (!(file instanceof Blob)) checked(file.content);
  if (!isBrowser() || Symbol.asyncIterator in files) return { type, content: streamed(files) };
  // A browser sends a Blob's files from the disk.
  const listed = [...files];
  const pieces = [...listed.flatMap(partOf), closing];
  return { type, content: pieces.some(isChunks) ? streamed(listed) : new Blob(pieces as Blob[]) };
}

/** Browsers stream no request over HTTP/1.1, and some send the words `[object ReadableStream]` instead. */
export function isBrowser(): boolean {
  return (globalThis as { navigator?: { userAgent?: string } }).navigator?.userAgent?.startsWith('Mozilla/') ?? false;
}
