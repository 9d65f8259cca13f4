/** Cuts a job into shards: lists its folders and prefixes once, and stores what each shard is to scan. */
import { randomUUID } from 'node:crypto';
import { relative } from 'node:path';
import { mapBreathing } from '../../base/breathe.js';
import { prefixBelow, walk } from '../../inputs/files/walk.js';
import type { ScanItem } from '../../inputs/input.js';
import type { PathInput } from '../../inputs/open.js';
import type { S3Input } from '../../inputs/s3/address.js';
import { fileCountOf, nameAt, pathAt, sizeAt } from '../../protocol/file-list.js';
import type { FileSource } from '../../protocol/source.js';
import type { JobHost } from '../jobs/run.js';
import { withType, type JobInput } from '../store/job-record.js';
import { workName, type Plan } from './head.js';
import type { Objects } from './nats/objects.js';
import { addInput, type ShardInput } from './shard-inputs.js';

/** One upload, file, object or skip, with its size. */
type SizedInput = readonly [ShardInput, number];

/** However small its inputs are, a shard has no more of them. */
const MAX_SHARD_INPUTS = 1024;

export const manifestName = (id: string, plan: string, shard: number): string => workName(id, `plan.${plan}.${shard}`);

/** Nothing refers to the plan until the caller puts it in the head. */
export async function makePlan(
  objects: Objects,
  id: string,
  listed: AsyncIterable<SizedInput[]>,
  shardBytes: number,
): Promise<Plan> {
  const plan = { id: randomUUID(), parts: 0 };
  let shard = { inputs: [] as ShardInput[], count: 0, bytes: 0 };
  const close = (): Promise<void> => objects.putJson(manifestName(id, plan.id, plan.parts++), shard.inputs);
  for await (const sized of listed) {
    for (const [input, bytes] of sized) {
      if (shard.count === MAX_SHARD_INPUTS || (shard.bytes > 0 && shard.bytes + bytes > shardBytes)) {
        await close();
        shard = { inputs: [], count: 0, bytes: 0 };
      }
      addInput(shard.inputs, input);
      shard.count++;
      shard.bytes += bytes;
    }
  }
  await close();
  return plan;
}

/** In the order of a scan. */
export async function* listInputs(
  stored: readonly JobInput[],
  { roots, buckets }: JobHost,
  signal: AbortSignal,
): AsyncGenerator<SizedInput[]> {
  const inputs = await mapBreathing(stored, withType);
  const inBuckets: S3Input[] = [];
  for (const input of inputs) {
    signal.throwIfAborted();
    const { name, index } = input;
    if (input.type === 'dataset') throw new Error('A job over a dataset is not cut into shards');
    if (input.type === 'skip') yield [[{ index, skip: input.skip }, 0]];
    if (input.type === 'content') yield [[{ index, name, content: input.content }, input.content.length]];
    if (input.type === 'path') {
      const top = await roots.locate(input.path);
      for await (const item of walk(roots, top, name, index)) {
        signal.throwIfAborted();
        yield sizedInputsOf(item, input, top);
      }
    }
    if (input.type === 's3') inBuckets.push(input);
    if (input.type !== 's3' || inputs[index + 1]?.type === 's3') continue;
    for await (const next of buckets.listAll(inBuckets.splice(0), signal)) {
      const { index, name, s3 } = inputs[next.index] as S3Input;
      yield [
        next.type === 'skip'
          ? [{ index, skip: next.skip }, 0]
          : [{ index, name, s3, objects: [next.object] }, next.object.size],
      ];
    }
  }
}

function sizedInputsOf(item: ScanItem, { index, path }: PathInput, top: string): SizedInput[] {
  if (item.type === 'skip') return [[{ index, skip: item.skip }, 0]];
  if (item.type === 'link') return [[{ index, link: item.name }, 0]];
  if (item.type === 'input') {
    const below = relative(top, (item.content.source(0, 0) as FileSource).path);
    return [[{ index, path, files: [{ name: item.name, below }] }, item.content.length]];
  }
  const { list } = item;
  const folder = prefixBelow(relative(top, list.pathPrefix));
  return Array.from({ length: fileCountOf(list) }, (_, i) => [
    { index, path, files: [{ name: nameAt(list, i), below: folder + pathAt(list, i) }] },
    sizeAt(list, i),
  ]);
}
