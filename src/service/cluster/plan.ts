/** Cuts a job into parts: lists its folders and prefixes once, and stores what each part is to scan. */
import { randomUUID } from 'node:crypto';
import { relative } from 'node:path';
import { begin } from '../../inputs/ahead.js';
import { walk } from '../../inputs/files/walk.js';
import { s3RunAt, type S3Input, type S3Object } from '../../inputs/s3/buckets.js';
import { skipOf } from '../../inputs/s3/download.js';
import type { Skip } from '../../protocol/skip.js';
import type { FileSource } from '../../protocol/source.js';
import type { JobHost } from '../jobs/run.js';
import type { ContentRef, JobInput } from '../store/job-record.js';
import { workName, type Plan } from './head.js';
import type { Objects } from './nats/objects.js';

/** What a part has of the request's input at `index`. */
export type Share = { readonly index: number } & (
  | { readonly skip: Skip }
  | { readonly name: string; readonly content: ContentRef }
  | { readonly path: string; readonly files: ListedFile[] }
  | (S3Input & { readonly objects: S3Object[] })
);

export interface ListedFile {
  readonly name: string;
  /** From where the share's `path` leads, which may differ between nodes. The bytes of the path, as Latin-1. */
  readonly below: string;
}

/** However small its inputs are, a part has no more of them. */
const MAX_PART_INPUTS = 1024;
/** Each `s3` input may be one small object. */
const LISTINGS_AHEAD = 16;

export const manifestName = (id: string, plan: string, part: number): string => workName(id, `plan.${plan}.${part}`);

/** Nothing refers to the plan until the caller puts it in the head. */
export async function makePlan(
  objects: Objects,
  id: string,
  listed: AsyncIterable<[Share, number]>,
  partBytes: number,
): Promise<Plan> {
  const plan = { id: randomUUID(), parts: 0 };
  let part = { shares: [] as Share[], inputs: 0, bytes: 0 };
  const close = (): Promise<void> => objects.putJson(manifestName(id, plan.id, plan.parts++), part.shares);
  for await (const [share, bytes] of listed) {
    if (part.inputs === MAX_PART_INPUTS || (part.bytes > 0 && part.bytes + bytes > partBytes)) {
      await close();
      part = { shares: [], inputs: 0, bytes: 0 };
    }
    addShare(part.shares, share);
    part.inputs++;
    part.bytes += bytes;
  }
  await close();
  return plan;
}

/** Each upload, file, object and skip as a share of its own, with its size, in the order of a scan. */
export async function* listShares(
  inputs: readonly JobInput[],
  host: JobHost,
  signal: AbortSignal,
): AsyncGenerator<[Share, number]> {
  for (const [index, input] of inputs.entries()) {
    signal.throwIfAborted();
    const { name } = input;
    if ('skip' in input) {
      yield [{ index, skip: { input: name, ...input.skip } }, 0];
    } else if ('content' in input) {
      yield [{ index, ...input }, input.content.length];
    } else if ('s3' in input) {
      if (index === 0 || !('s3' in inputs[index - 1]!)) yield* listObjects(s3RunAt(inputs, index), host, signal);
    } else if ('path' in input) {
      const top = await host.roots.locate(input.path);
      for await (const found of walk(host.roots, top, name, index)) {
        signal.throwIfAborted();
        if (found.type === 'skip') {
          yield [{ index, skip: found.skip }, 0];
          continue;
        }
        const { path } = found.content.source(0, 0) as FileSource;
        const files = [{ name: found.name, below: relative(top, path) }];
        yield [{ index, path: input.path, files }, found.content.length];
      }
    } else {
      throw new Error('A job over a dataset is not cut into parts');
    }
  }
}

async function* listObjects(
  run: readonly S3Input[],
  { buckets }: JobHost,
  signal: AbortSignal,
): AsyncGenerator<[Share, number]> {
  async function* listOne(input: S3Input): AsyncGenerator<[Share, number]> {
    try {
      for await (const object of buckets.list(input.s3, signal)) yield [{ ...input, objects: [object] }, object.size];
    } catch (error) {
      yield [{ index: input.index, skip: skipOf(input.name, error) }, 0];
    }
  }
  for (let start = 0; start < run.length; start += LISTINGS_AHEAD) {
    for (const listing of run.slice(start, start + LISTINGS_AHEAD).map((input) => begin(listOne(input), 2)))
      yield* listing;
  }
}

function addShare(shares: Share[], share: Share): void {
  const last = shares.at(-1)?.index === share.index ? shares.at(-1) : undefined;
  if (last && 'files' in last && 'files' in share) last.files.push(...share.files);
  else if (last && 'objects' in last && 'objects' in share) last.objects.push(...share.objects);
  else shares.push(share);
}
