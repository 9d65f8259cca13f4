/** One message's attachments, and the bodies and headers that are encoded. */
import { isUtf8 } from 'node:buffer';
import { buffer } from 'node:stream/consumers';
import { Splitter, type SplitterChunk } from '@zone-eu/mailsplit';
import libmime from 'libmime';
import { HEAD_BYTES, signatureOf } from '../../formats/signature.js';
import type { DocumentReader, Reading } from './reading.js';

const ENCODED_WORDS = /(?:=\?[\w*-]+\?[bq]\?[^?\s]*\?=\s*)+/gi;
const KNOWN_ENCODINGS = ['', '7bit', '8bit', 'binary', 'base64', 'quoted-printable'];
const FULL_LINE_LENGTH = 60;
/** A stray character between sound lines. The decoder drops it, which garbles all that follows. */
const BROKEN_BASE64 = /^[\w+/]{60,99}\r?\n[\w+/]{0,99}[^\w+/\r\n][^\n]{0,99}\n[\w+/]{60,99}\r?$/m;

interface Leaf {
  readonly node: Extract<SplitterChunk, { type: 'node' }>;
  /** Of its body in the message. */
  readonly start: number;
  readonly chunks: Buffer[];
}

export const read: DocumentReader = async (sources, reading) => {
  const message = sources.get('')!;
  // Text without a blank line is all headers. The limit on a document bounds them.
  const splitter = new Splitter({ ignoreEmbedded: true, maxHeadSize: Infinity });
  splitter.end(message);
  const leaves: Leaf[] = [];
  let offset = 0;
  for await (const chunk of splitter as AsyncIterable<SplitterChunk>) {
    if (chunk.type === 'node') {
      const headers = chunk.getHeaders();
      writeEncodedHeaders(headers.toString(), reading);
      offset += headers.length;
      if (!chunk.multipart) leaves.push({ node: chunk, start: offset, chunks: [] });
    } else {
      if (chunk.type === 'body') leaves.at(-1)?.chunks.push(chunk.value);
      offset += chunk.value.length;
    }
  }
  reading.endText('headers');
  const counts = new Map<string, number>();
  for (const leaf of leaves) {
    const { filename, contentType } = leaf.node;
    const name =
      filename || (contentType === 'text/html' ? 'body.html' : contentType === 'text/plain' ? 'body' : 'attachment');
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    await addLeaf(message, leaf, count > 1 ? `${name} (${count})` : name, reading);
  }
};

/** Only the encoded words, with their field's name: the rest is scanned where it is. */
function writeEncodedHeaders(headers: string, reading: Reading): void {
  for (const field of headers.split(/\n(?![ \t])/)) {
    const runs = field.match(ENCODED_WORDS);
    if (runs)
      reading.write(
        `${field.slice(0, field.indexOf(':'))}: ${runs.map((run) => libmime.decodeWords(run.trim())).join(' ')}\n`,
      );
  }
}

async function addLeaf(message: Buffer, { node, start, chunks }: Leaf, path: string, reading: Reading): Promise<void> {
  const raw = Buffer.concat(chunks);
  const encoding = node.encoding || '';
  if (!KNOWN_ENCODINGS.includes(encoding)) reading.skip('unsupported', 'Its transfer encoding is not known.', path);
  if (
    /^application\/pgp-encrypted$/.test(node.contentType || '') ||
    /smime-type="?\w*enveloped/i.test(node.headers ? node.headers.getFirst('content-type') : '')
  )
    reading.skip('encrypted', 'It is encrypted.', path);
  if (encoding === 'base64' && BROKEN_BASE64.test(raw.toString('latin1')))
    reading.skip('damaged', 'Its base64 is corrupt.', path);
  const decoder = node.getDecoder();
  decoder.end(raw);
  const bytes = await buffer(decoder);
  const isText = !node.filename && (node.contentType || '').startsWith('text/');
  const isWide = /^utf-16/i.test(node.charset || '');
  if (isText && !isWide && bytes.equals(raw)) return;
  const content = isText || isWide ? asUtf8(bytes, node.charset || 'utf-8') : bytes;
  if (!node.filename && content.equals(raw) && isPlainText(raw)) return;
  // A part may not be in the encoding that it names, or plain text may follow it. Decoding garbles that, so it stays.
  const isReplaced = content.equals(raw) || (encoding === 'base64' && isSoundBase64(raw, bytes));
  if (isReplaced && raw.equals(message.subarray(start, start + raw.length))) reading.take(start, start + raw.length);
  reading.addFile(path, content);
}

function isPlainText(bytes: Buffer): boolean {
  return !bytes.includes(0) && signatureOf(bytes.subarray(0, HEAD_BYTES)) === 'plain';
}

function isSoundBase64(raw: Buffer, decoded: Buffer): boolean {
  const lines = raw.toString('latin1').split('\n');
  const [first = '', ...rest] = lines.map((line) => line.trim()).filter(Boolean);
  return (
    first + rest.join('') === decoded.toString('base64') &&
    rest.slice(0, -1).every(({ length }) => length === first.length) &&
    (first.length >= FULL_LINE_LENGTH || isUtf8(decoded))
  );
}

/** Bytes that are not in the character set that they name stay as they are. */
function asUtf8(bytes: Buffer, charset: string): Buffer {
  if (isUtf8(bytes) && !/^(?:utf-16|iso-2022)/i.test(charset)) return bytes;
  if (bytes[0] === 0xfe && bytes[1] === 0xff) charset = 'utf-16be';
  try {
    return Buffer.from(new TextDecoder(charset, { fatal: true }).decode(bytes));
  } catch {
    return bytes;
  }
}
