/** What a caller wants decoded, and what that means for an input that is not unpacked any further. */
import type { Decoding } from '../decodings.js';
import type { Input, Skip } from '../input.js';
import { ENCODINGS, FORMATS, isOneOf, type Signature } from '../signature.js';

export interface UnpackOptions {
  readonly decode: readonly Decoding[];
  /** Each archive is also wanted as it came. */
  readonly wantsPacked: boolean;
  /** An input or member that it excludes is dropped, with its skips and all within it. */
  readonly isExcluded?: ((name: string) => boolean) | undefined;
  /** Ends every wait, with its reason. */
  readonly signal: AbortSignal;
}

const KINDS: Partial<Record<Signature, string>> = {
  'utf-32': 'UTF-32 text',
  'zip after other bytes': 'a zip that follows other bytes',
};

export function withEncoding(input: Input, signature: Signature, { decode }: UnpackOptions): Input {
  return isOneOf(ENCODINGS, signature) && decode.includes('bom') ? { ...input, encoding: signature } : input;
}

/** For what should be decoded and cannot be. Its bytes are scanned all the same. */
export function skipFor(
  name: string,
  signature: Signature,
  { decode }: Pick<UnpackOptions, 'decode'>,
): Skip | undefined {
  if (signature === 'plain' || isOneOf(ENCODINGS, signature) || isOneOf(FORMATS, signature)) return undefined;
  if (!decode.includes(signature === 'utf-32' ? 'bom' : 'archive')) return undefined;
  const kind = KINDS[signature] ?? `in the ${signature} format`;
  return { input: name, code: 'unsupported', message: `It is ${kind}, so only its raw bytes were scanned.` };
}
