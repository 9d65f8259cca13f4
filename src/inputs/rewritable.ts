/** The inputs of a redaction. Nothing is unpacked, since it could not be packed again: what hides its text is refused. */
import { ServiceError } from '../base/errors.js';
import { isReadable, type Signature } from '../protocol/signatures.js';
import type { Skip } from '../protocol/skip.js';
import { UnreadableError } from '../protocol/source.js';
import { signatureOf } from '../formats/signature.js';
import { kindOf, withEncoding } from './unsupported.js';
import { inputsOf, type Input, type Inputs, type ScanItem, type UnpackOptions } from './input.js';
import type { Spool } from './spool/spool.js';
import { sniff } from './unpack/sniff.js';
import { Upload } from './uploads/upload.js';

/** `takesMail` lets e-mail pass as the text that it is. */
export async function* rewritable(
  inputs: Inputs,
  spool: Spool,
  options: UnpackOptions,
  takesMail: boolean,
): AsyncGenerator<ScanItem> {
  for await (const item of inputs) {
    if (item.type === 'skip') throw refusalOf(item.skip);
    for (const input of item.type === 'files' ? inputsOf(item) : [item]) {
      if (input.type === 'link') {
        yield input;
        continue;
      }
      const { name, content } = input;
      let { signature } = input;
      try {
        signature ??= (await sniff(input, spool, options.signal)).signature;
        checkSignature(name, signature, takesMail);
      } catch (error) {
        content.close();
        throw error instanceof UnreadableError ? unreadable(name, error.message) : error;
      }
      yield withEncoding({ ...input, placements: undefined }, signature, options);
    }
  }
}

/** How far an input's output may go. An upload can turn out to be or to hold an archive, and then this throws. */
export function rewritableTo({ name, content }: Input, takesMail: boolean): number {
  if (!(content instanceof Upload)) return Infinity;
  const { head, embedded, ended } = content;
  if (embedded.isFound) checkSignature(name, 'archive after other bytes', takesMail);
  checkSignature(name, signatureOf(head, ended ? content.tail : undefined, name), takesMail);
  return ended ? Infinity : embedded.clearTo;
}

function checkSignature(name: string, signature: Signature, takesMail: boolean): void {
  const isMail = signature === 'mail' || signature === 'mbox';
  if (isReadable(signature) || (isMail && takesMail)) return;
  const advice = isMail
    ? 'to redact it as it is written, set `format` to `text`'
    : signature === 'gzip'
      ? 'unpack it first, or send it with `Content-Encoding: gzip`'
      : 'redact the text that it holds instead';
  const fault = `It is ${kindOf(signature)}. An archive or document cannot be rewritten`;
  throw refusalOf({ input: name, code: 'unsupported', message: `${fault}: ${advice}.` });
}

export const unreadable = (input: string, message: string): ServiceError =>
  refusalOf({ input, code: 'unreadable', message });

/** What a scan would skip ends a redaction. */
export function refusalOf({ input, code, message }: Skip): ServiceError {
  const detail = `${JSON.stringify(input)} cannot be redacted. ${message}`;
  return new ServiceError(code === 'unsupported' ? 'unsupported_media_type' : 'not_redactable', detail);
}
