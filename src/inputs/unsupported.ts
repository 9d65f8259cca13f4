/** What a caller wants decoded, and what that means for an input that is not unpacked any further. */
import { ENCODINGS, FORMATS, isOneOf, isReadable, LAYOUTS, type Signature } from '../protocol/signatures.js';
import type { Skip } from '../protocol/skip.js';
import { renamed, type Input, type UnpackOptions } from './input.js';

const KINDS: Partial<Record<Signature, string>> = {
  'utf-32': 'UTF-32 text',
  'archive after other bytes': 'an archive that follows other bytes',
  'git pack': 'a git pack, which takes --git',
  'git bundle': 'a git bundle, which takes --git on a clone of it',
  'LFS pointer': 'a Git LFS pointer, whose content takes `git lfs pull`',
  'disk image': 'a disk image',
  installer: 'the data of an installer',
  OLE: 'an OLE file, such as an old Office document or an installer',
};

export function withEncoding(input: Input, signature: Signature, { decode }: UnpackOptions): Input {
  if (isOneOf(LAYOUTS, signature))
    return renamed(input, input.name, input.index, { origin: input.origin, layout: signature });
  return isOneOf(ENCODINGS, signature) && decode.includes('bom')
    ? renamed(input, input.name, input.index, { origin: input.origin, encoding: signature })
    : input;
}

/** For what should be decoded and cannot be. Its bytes are scanned all the same. */
export function skipFor(
  name: string,
  signature: Signature,
  { decode }: Pick<UnpackOptions, 'decode'>,
): Skip | undefined {
  if (isReadable(signature) || isOneOf(FORMATS, signature)) return undefined;
  return decode.includes(signature === 'utf-32' ? 'bom' : 'archive') ? unopened(name, signature) : undefined;
}

export const kindOf = (signature: Signature): string => KINDS[signature] ?? `in the ${signature} format`;

export function unopened(name: string, signature: Signature): Skip {
  return {
    input: name,
    code: 'unsupported',
    message: `It is ${kindOf(signature)}, so only its raw bytes were scanned.`,
  };
}
