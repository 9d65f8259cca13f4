/** The `inputs` of a JSON scan request. */
import { Readable } from 'node:stream';
import { ServiceError } from '../base/errors.js';
import { KiB } from '../base/limits.js';
import { begin } from './ahead.js';
import type { Roots } from './files/roots.js';
import { lookAt, walkPacked, type Top } from './files/walk.js';
import { defaultName, inlineInput, OnlyInput, type Inputs } from './input.js';
import { parseAddress } from './s3/address.js';
import { s3RunAt, type Buckets } from './s3/buckets.js';
import { Upload, type UploadContext } from './uploads/upload.js';

export interface InputSpec {
  name?: string;
  text?: string;
  base64?: string;
  path?: string;
  s3?: string;
  dataset?: string;
}

type Checked = { name: string } & ({ bytes: Buffer } | { path: string } | { s3: string });

/** Where the inputs that a request only names are found. */
export interface Places {
  readonly roots: Roots;
  readonly buckets: Buckets;
}

/** `name` is a prefix, like a folder's, and may be empty. */
type TakeDataset<T> = (dataset: string, name: string, index: number) => Promise<T>;

type Walk = ReturnType<typeof walkPacked>;

interface BegunWalk {
  readonly walk: Walk;
  readonly found: Inputs;
}

const CHUNK_BYTES = 64 * KiB;
/** A walk is slow at both ends, where few of its folders are known or left, so the next ones overlap it. */
const WALKS_AHEAD = 2;
/** Each look at a path is several trips to the thread pool, which one after another would starve the workers. */
const LOOKS_AHEAD = 32;
/** No longer path can be opened, and finding where one leads takes quadratic time. */
const MAX_PATH_BYTES = 4096;

/** `ended` gives a signal that aborts when the request has ended, and is called only if one is needed. */
export async function listedInputs(
  specs: readonly InputSpec[],
  host: Places & { readonly uploads: UploadContext },
  ended: () => AbortSignal,
  openDataset: TakeDataset<Inputs>,
): Promise<Inputs> {
  const inputs = await checkInputs(specs, host, openDataset);
  const [first] = inputs;
  const isOneSmall = inputs.length === 1 && first && 'bytes' in first && first.bytes.length <= CHUNK_BYTES;
  return isOneSmall ? new OnlyInput(inlineInput(first.name, 0, first.bytes)) : read(inputs, host, host.uploads, ended);
}

/** Checks every input before any is read, so that a bad one fails the request rather than a scan under way. */
export async function checkInputs<T = never>(
  specs: readonly InputSpec[],
  { roots, buckets }: Places,
  takeDataset: TakeDataset<T>,
): Promise<(Checked | T)[]> {
  const checked: (Checked | T)[] = [];
  const located = new Map<number, Promise<string>>();
  /** Begins on the next ones too. A refusal is thrown in its turn. */
  function locate(index: number): Promise<string> {
    for (const [i, { path }] of (located.has(index) ? [] : specs.slice(index, index + LOOKS_AHEAD)).entries()) {
      if (path === undefined || path.includes('\0') || Buffer.byteLength(path) > MAX_PATH_BYTES) continue;
      located.set(index + i, roots.locate(path));
      located.get(index + i)!.catch(() => undefined);
    }
    return located.get(index)!;
  }
  for (const [index, { name, text, base64, path, s3, dataset }] of specs.entries()) {
    const invalid = (reason: string): Error => new ServiceError('invalid_request', `body/inputs/${index} ${reason}.`);
    if ([text, base64, path, s3, dataset].filter((field) => field !== undefined).length !== 1) {
      throw invalid('must have exactly one of `text`, `base64`, `path`, `s3` and `dataset`');
    }
    if (dataset !== undefined) {
      checked.push(await takeDataset(dataset, name ?? '', index));
    } else if (s3 !== undefined) {
      if (!parseAddress(s3))
        throw invalid('must have an `s3` like s3://bucket/key, with a key of at most 1024 bytes of UTF-8');
      buckets.check(s3);
      checked.push({ name: name ?? s3, s3 });
    } else if (path !== undefined) {
      if (path.includes('\0')) throw invalid('has a NUL in its `path`');
      if (Buffer.byteLength(path) > MAX_PATH_BYTES) throw invalid(`has a \`path\` longer than ${MAX_PATH_BYTES} bytes`);
      checked.push({ name: name ?? path, path: await locate(index) });
    } else {
      const bytes = base64 === undefined ? Buffer.from(text!) : decodeBase64(base64);
      if (!bytes) throw invalid('has `base64` that is not valid base64');
      checked.push({ name: name ?? defaultName(index), bytes });
    }
  }
  return checked;
}

async function* read(
  inputs: readonly (Checked | Inputs)[],
  { roots, buckets }: Places,
  context: UploadContext,
  ended: () => AbortSignal,
): Inputs {
  const walks = new Map<number, BegunWalk>();
  const tops = new Map<number, Promise<Top>>();
  let looked = 0;
  try {
    for (const [index, input] of inputs.entries()) {
      for (; looked < Math.min(inputs.length, index + LOOKS_AHEAD); looked++) {
        const next = inputs[looked]!;
        if ('path' in next) tops.set(looked, lookAt(roots, next.path));
      }
      for (const [i, next] of inputs.slice(index, index + 1 + WALKS_AHEAD).entries()) {
        if (!('path' in next) || walks.has(index + i)) continue;
        const walk = walkPacked(roots, next.path, next.name, index + i, tops.get(index + i)!);
        walks.set(index + i, { walk, found: begin(walk, 1) });
        tops.delete(index + i);
      }
      if (Symbol.asyncIterator in input) {
        yield* input;
      } else if ('s3' in input) {
        if (index === 0 || !('s3' in inputs[index - 1]!)) yield* buckets.read(s3RunAt(inputs, index), ended());
      } else if ('path' in input) {
        yield* walks.get(index)!.found;
        walks.delete(index);
      } else if (input.bytes.length <= CHUNK_BYTES) {
        yield inlineInput(input.name, index, input.bytes);
      } else {
        // The limit for a JSON body has let these bytes in; the one for streamed inputs is not theirs.
        const limits = { ...context.limits, maxInput: Infinity };
        const content = new Upload(Readable.from(chunksOf(input.bytes)), { ...context, limits });
        yield { type: 'input', name: input.name, index, content };
        await content.settled;
      }
    }
  } finally {
    for (const { walk } of walks.values()) void walk.return(undefined);
  }
}

function* chunksOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) yield bytes.subarray(start, start + CHUNK_BYTES);
}

/** Either alphabet, with or without padding and line breaks. `Buffer.from` alone would silently drop what is wrong. */
function decodeBase64(text: string): Buffer | undefined {
  const digits = text.replace(/\s/g, '').replace(/==?$/, '');
  return digits.length % 4 === 1 || /[^\w+/-]/.test(digits) ? undefined : Buffer.from(digits, 'base64');
}
