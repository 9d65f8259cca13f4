/** The messages of commits and tags. Their headers are left out, or every author's address would be a hit. */
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { skipItem } from '../../inputs/input.js';
import type { Target } from '../scan/workload.js';
import type { Blobs } from './blobs.js';
import { GitProcess } from './process.js';

export class Messages {
  private readonly seenTags = new Set<string>();

  /** `tags` has the annotated tags by what they lead to. */
  private constructor(
    private readonly blobs: Blobs,
    private readonly tags: ReadonlyMap<string, readonly string[]>,
  ) {}

  static async open(root: string, blobs: Blobs): Promise<Messages> {
    const refs = await GitProcess.output(root, ['for-each-ref', '--format=%(objecttype) %(objectname)']);
    const ids = refs.filter((ref) => ref.startsWith('tag ')).map((ref) => ref.slice('tag '.length));
    const peel = ['cat-file', '--batch-check=%(objectname)'];
    const ends = ids.length > 0 ? await GitProcess.output(root, peel, ids.map((id) => `${id}^{}\n`).join('')) : [];
    const tags = new Map<string, string[]>();
    for (const [i, end] of ends.entries()) tags.set(end, [...(tags.get(end) ?? []), ids[i]!]);
    return new Messages(blobs, tags);
  }

  /** Its own and those of its tags, as inputs from `index` on. */
  async *ofCommit(commit: string, index: number): AsyncGenerator<Target> {
    yield targetOf('(commit message)', index, await this.read(commit));
    yield* this.ofTags(this.tags.get(commit) ?? [], index + 1);
  }

  /** Once every commit is done: those of tags that lead to a tree or a blob. */
  ofOtherTags(): AsyncGenerator<Target> {
    return this.ofTags([...this.tags.values()].flat(), 0);
  }

  private async *ofTags(ids: readonly string[], index: number): AsyncGenerator<Target> {
    const pending = [...ids];
    for (const id of pending) {
      if (this.seenTags.has(id)) continue;
      this.seenTags.add(id);
      const object = await this.read(id);
      const [, inner, type, name = id] = /^object (\w+)\ntype (\w+)\ntag (.*)/.exec(String(object)) ?? [];
      if (type === 'tag') pending.push(inner!);
      yield targetOf(`(tag ${name})`, index++, object);
    }
  }

  private async read(id: string): Promise<Buffer | undefined> {
    const object = await this.blobs.open(id);
    return object && buffer(object.chunks);
  }
}

function targetOf(name: string, index: number, object: Buffer | undefined): Target {
  if (!object) return skipItem(name, 'unreadable', 'The repository does not have it.');
  const at = object.indexOf('\n\n');
  return { type: 'stream', name, index, chunks: Readable.from(at < 0 ? [] : [object.subarray(at + 2)]) };
}
