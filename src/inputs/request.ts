/** The `inputs` of a JSON scan request. */
import { Readable } from 'node:stream';
import { breather } from '../base/breathe.js';
import { ServiceError } from '../base/errors.js';
import { KiB } from '../base/limits.js';
import { defaultName, inlineInput, OnlyInput, type Inputs } from './input.js';
import { LOOKS_AHEAD, openInputs, type Openable, type Reference, type RootsAndBuckets } from './open.js';
import { parseAddress } from './s3/address.js';
import { readSelection, type Selection } from './selection.js';
import { Upload, type UploadContext } from './uploads/upload.js';

export interface InputSpec {
  name?: string;
  /** These two are decoded already. */
  text?: Uint8Array;
  base64?: Uint8Array;
  path?: string;
  s3?: string;
  dataset?: string;
  where?: Selection<string>;
}

interface BytesInput {
  readonly type: 'bytes';
  readonly name: string;
  readonly index: number;
  readonly bytes: Buffer;
}

type CheckedInput<T> =
  | BytesInput
  | Reference
  | { readonly type: 'dataset'; readonly name: string; readonly dataset: T; readonly where: Selection | undefined };

/** `name` is a prefix, like a folder's, and may be empty. */
export type TakeDataset<T> = (dataset: string, name: string, index: number, where: Selection | undefined) => Promise<T>;

const CHUNK_BYTES = 64 * KiB;
/** No longer path can be opened, and finding where one leads takes quadratic time. */
const MAX_PATH_BYTES = 4096;

/** `ended` gives a signal that aborts when the request has ended, and is called only if one is needed. */
export async function listedInputs(
  specs: readonly InputSpec[],
  host: RootsAndBuckets & { readonly uploads: UploadContext },
  ended: () => AbortSignal,
  openDataset: TakeDataset<Inputs>,
): Promise<Inputs> {
  const inputs = await checkInputs(specs, host, openDataset);
  const [first] = inputs;
  if (inputs.length === 1 && first?.type === 'bytes' && first.bytes.length <= CHUNK_BYTES) {
    return new OnlyInput(inlineInput(first.name, 0, first.bytes));
  }
  const openable = inputs.map((input): Openable => {
    if (input.type === 'dataset') return { type: 'items', open: () => input.dataset };
    return input.type === 'bytes' ? { type: 'items', open: () => openBytes(input, host.uploads) } : input;
  });
  const blocks = inputs.flatMap((input) => (input.type === 'dataset' && input.dataset.blocks) || []);
  return Object.assign(openInputs(openable, host, ended), { blocks });
}

/** Checks every input before any is read, so that a bad one fails the request rather than a scan under way. */
export async function checkInputs<T>(
  specs: readonly InputSpec[],
  { roots, buckets }: RootsAndBuckets,
  takeDataset: TakeDataset<T>,
): Promise<CheckedInput<T>[]> {
  const checked: CheckedInput<T>[] = [];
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
  const breathe = breather();
  for (const [index, { name, text, base64, path, s3, dataset, where: sent }] of specs.entries()) {
    if (index > 0) await breathe();
    const invalid = (reason: string): Error => new ServiceError('invalid_request', `body/inputs/${index} ${reason}.`);
    if ([text, base64, path, s3, dataset].filter((field) => field !== undefined).length !== 1) {
      throw invalid('must have exactly one of `text`, `base64`, `path`, `s3` and `dataset`');
    }
    if (sent && dataset === undefined) throw invalid('has `where`, which goes only with `dataset`');
    if (dataset !== undefined) {
      const where = sent && readSelection(sent);
      checked.push({
        type: 'dataset',
        name: name ?? '',
        where,
        dataset: await takeDataset(dataset, name ?? '', index, where),
      });
    } else if (s3 !== undefined) {
      if (!parseAddress(s3))
        throw invalid('must have an `s3` like s3://bucket/key, with a key of at most 1024 bytes of UTF-8');
      buckets.check(s3);
      checked.push({ type: 's3', name: name ?? s3, index, s3 });
    } else if (path !== undefined) {
      if (path.includes('\0')) throw invalid('has a NUL in its `path`');
      if (Buffer.byteLength(path) > MAX_PATH_BYTES) throw invalid(`has a \`path\` longer than ${MAX_PATH_BYTES} bytes`);
      checked.push({ type: 'path', name: name ?? path, index, path, realPath: await locate(index) });
    } else {
      const { buffer, byteOffset, length } = (text ?? base64)!;
      const bytes = Buffer.from(buffer, byteOffset, length);
      checked.push({ type: 'bytes', name: name ?? defaultName(index), index, bytes });
    }
  }
  return checked;
}

async function* openBytes({ name, index, bytes }: BytesInput, context: UploadContext): Inputs {
  if (bytes.length <= CHUNK_BYTES) {
    yield inlineInput(name, index, bytes);
    return;
  }
  // The limit for a JSON body has let these bytes in; the one for streamed inputs is not theirs.
  const limits = { ...context.limits, maxInput: Infinity };
  const content = new Upload(Readable.from(chunksOf(bytes)), { ...context, limits });
  yield { type: 'input', name, index, content };
  await content.settled;
}

function* chunksOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) yield bytes.subarray(start, start + CHUNK_BYTES);
}
