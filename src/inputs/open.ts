/** Opens the inputs of a scan, a job or a shard, one running into the next. */
import { breather } from '../base/breathe.js';
import { begin } from './ahead.js';
import type { Roots } from './files/roots.js';
import { walk, type WalkOptions } from './files/walk.js';
import type { Input, Inputs, LinkItem, ScanItem, SkipItem } from './input.js';
import type { S3Input } from './s3/address.js';
import type { Buckets } from './s3/buckets.js';

/** Where the inputs that a request only names are found. */
export interface RootsAndBuckets {
  readonly roots: Roots;
  readonly buckets: Buckets;
}

export interface PathInput {
  readonly type: 'path';
  readonly name: string;
  readonly index: number;
  /** As the caller gave it. */
  readonly path: string;
  /** Where it leads, if that has been checked against the roots already. */
  readonly realPath?: string | undefined;
  readonly options?: WalkOptions;
}

/** An input that a request only names. */
export type Reference = PathInput | ({ readonly type: 's3' } & S3Input);

export type Openable =
  | Reference
  | Input
  | SkipItem
  | LinkItem
  /** Anything else. It is opened in its turn. */
  | { readonly type: 'items'; open(): AsyncIterable<ScanItem> | Iterable<ScanItem> | Promise<Inputs | ScanItem[]> };

/** So many paths are looked at together. One after another, they would starve the workers. */
export const LOOKS_AHEAD = 64;
/** A walk is slow at both ends, where few of its folders are known or left, so the next ones overlap it. */
const WALKS_AHEAD = 2;

/** `ended` gives a signal that aborts when the request has ended, and is called only if one is needed. */
export async function* openInputs(
  inputs: readonly Openable[],
  { roots, buckets }: RootsAndBuckets,
  ended: () => AbortSignal,
): AsyncGenerator<ScanItem> {
  const walks = walkEach(
    roots,
    inputs.filter((input) => input.type === 'path'),
  );
  const objects: S3Input[] = [];
  const breathe = breather();
  try {
    for (const [i, input] of inputs.entries()) {
      if (i > 0) await breathe();
      if (input.type === 'path') yield* walks.next().value!;
      else if (input.type === 'items') yield* await input.open();
      else if (input.type === 's3') objects.push(input);
      else yield input;
      // Objects that follow each other are fetched together.
      if (input.type === 's3' && inputs[i + 1]?.type !== 's3') yield* buckets.read(objects.splice(0), ended());
    }
  } finally {
    walks.return(undefined);
  }
}

/** A walk for each path, with those after it already under way. Returning ends them. */
export function* walkEach(roots: Roots, inputs: readonly PathInput[]): Generator<AsyncIterable<ScanItem>, undefined> {
  const coming: { readonly items: AsyncGenerator<ScanItem>; readonly isBounded: boolean; begun?: Inputs }[] = [];
  try {
    for (let next = 0; next < inputs.length || coming.length > 0; coming.shift()) {
      // In groups, so that their looks are gathered.
      const most = coming.length > LOOKS_AHEAD / 2 ? 0 : LOOKS_AHEAD;
      for (; next < inputs.length && coming.length < most; next++) {
        const { path, realPath, name, index, options } = inputs[next]!;
        // What these list is few or is kept anyway, so many may run ahead.
        const isBounded = Boolean(options?.only ?? options?.memory);
        coming.push({ items: walk(roots, realPath ?? roots.locate(path), name, index, options), isBounded });
      }
      for (const [i, one] of coming.entries()) if (i <= WALKS_AHEAD || one.isBounded) one.begun ??= begin(one.items, 1);
      yield coming[0]!.begun!;
    }
  } finally {
    for (const { items } of coming) void items.return(undefined);
  }
}
