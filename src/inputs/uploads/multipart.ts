/**
 * Splits a `multipart/form-data` body (RFC 7578) into its parts. Bytes are read only as they are asked for, so memory
 * stays flat however many small files wait. Form parsers made for web apps drop the parts that they do not understand,
 * which would pass for a clean scan; here every part is handed over, or the body is refused.
 */
import { ServiceError } from '../../base/errors.js';
import { KiB } from '../../base/limits.js';
import { Reader, type Chunks } from '../reader.js';

export interface FormPart {
  /** By name, in lower case. */
  readonly headers: ReadonlyMap<string, string>;
  /** Can be read until the next part is asked for. */
  readonly content: AsyncIterable<Buffer>;
}

const MAX_HEADER_BYTES = 16 * KiB;
const LINE_END = Buffer.from('\r\n');
const PARAMETER = /;\s*([^\s;=]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;]*))/g;

/** The parameters of a header such as `form-data; filename="a.txt"`. */
export function parametersOf(header: string): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const [, name, quoted, plain] of header.matchAll(PARAMETER)) {
    // Other backslashes stay, since clients send Windows paths as they are.
    parameters.set(name!.toLowerCase(), quoted?.replace(/\\(["\\])/g, '$1') ?? plain!.trim());
  }
  return parameters;
}

export function boundaryOf(contentType: string): string {
  const boundary = parametersOf(contentType).get('boundary');
  if (!boundary) throw malformed('its Content-Type has no `boundary`');
  return boundary;
}

export async function* partsOf(body: AsyncIterable<Buffer>, boundary: string): AsyncGenerator<FormPart> {
  const delimiter = Buffer.from(`\r\n--${boundary}`, 'latin1');
  const reader = new Reader(body[Symbol.asyncIterator]());
  // So that a boundary at the very start looks like any other.
  reader.putBack(LINE_END);
  let content = upTo(reader, delimiter);
  for (;;) {
    while (!(await content.next()).done);
    if (await startsWith(reader, '--')) break;
    const headers = await readHeaders(reader);
    // An empty part may have one line end serve both its headers and the next boundary.
    if (await startsWith(reader, `--${boundary}`)) reader.putBack(LINE_END);
    yield { headers, content: (content = upTo(reader, delimiter)) };
  }
  // Text may follow the last part, but another boundary there means that a file held the closing one.
  const epilogue = reader.upTo((bytes) => bytes.indexOf(delimiter), delimiter.length - 1);
  while (!(await epilogue.next()).done);
  if (reader.available > 0) throw strayBoundary();
}

async function readHeaders(reader: Reader): Promise<Map<string, string>> {
  let room = MAX_HEADER_BYTES;
  async function readLine(): Promise<string> {
    const chunks: Buffer[] = [];
    for await (const chunk of upTo(reader, LINE_END)) {
      if ((room -= chunk.length) < 0) throw malformed("a part's headers pass 16 KiB; their lines must end with CR LF");
      chunks.push(chunk);
    }
    return Buffer.concat(chunks).toString();
  }

  if ((await readLine()).trim() !== '') throw strayBoundary();
  const headers = new Map<string, string>();
  let name: string | undefined;
  for (let line = await readLine(); line !== ''; line = await readLine()) {
    if (name !== undefined && /^[ \t]/.test(line)) {
      headers.set(name, headers.get(name)! + line);
      continue;
    }
    name = /^([\w-]+)[ \t]*:/.exec(line)?.[1]!.toLowerCase();
    if (name === undefined) throw malformed("a part's headers must be `Name: value` lines, and end with an empty line");
    headers.set(name, line.slice(line.indexOf(':') + 1).trim());
  }
  return headers;
}

/** Yields the bytes before the next `marker`, which starts with CR, and passes over it. */
async function* upTo(reader: Reader, marker: Buffer): Chunks<void> {
  for (let wanted = 1; ; wanted = reader.available + 1) {
    const bytes = await reader.peek(wanted);
    if (bytes.length < wanted) throw malformed('it has no closing boundary on a line that follows CR LF');
    const at = bytes.indexOf(marker);
    // Only what may be the start of a marker waits for the next chunk, so that hits in the rest come at once.
    const end = at >= 0 ? at : bytes.indexOf(marker[0]!, Math.max(0, bytes.length - marker.length + 1));
    if (end !== 0) yield reader.take(end < 0 ? bytes.length : end);
    if (at >= 0) break;
  }
  reader.take(marker.length);
}

async function startsWith(reader: Reader, text: string): Promise<boolean> {
  return (await reader.peek(text.length)).toString('latin1', 0, text.length) === text;
}

function strayBoundary(): ServiceError {
  return malformed('its boundary occurs inside a part, or a line does not end with CR LF');
}

/** `reason` never quotes the body. */
function malformed(reason: string): ServiceError {
  return new ServiceError('invalid_request', `The multipart body is malformed: ${reason}.`);
}
