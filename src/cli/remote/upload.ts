/** Turns a round's targets into a request's inputs. */
import { MiB } from '../../base/limits.js';
import type { Input } from '../../client/index.js';
import { inputsOf, type Content } from '../../inputs/input.js';
import type { Skip } from '../../protocol/skip.js';
import { readSource, UnreadableError } from '../../protocol/source.js';
import type { Round } from '../scan/workload.js';

/** Each input is its name, and then its bytes in any number of chunks. */
export type UploadItem =
  { readonly type: 'name'; readonly name: string } | { readonly type: 'chunk'; readonly chunk: Buffer };

export class UploadReader {
  /** What could not be sent. */
  readonly skipped: Skip[] = [];
  linkCount = 0;
  /** The server numbers inputs as they come. By that number, each one's index in the round. */
  readonly indexes: number[] = [];
  /** Why the items ended early, if they did. */
  failure: unknown;

  async *itemsOf(targets: Round['targets']): AsyncGenerator<UploadItem> {
    try {
      for await (const target of targets) {
        if (target.type === 'skip') this.skipped.push(target.skip);
        if (target.type === 'link') this.linkCount++;
        if (target.type === 'skip' || target.type === 'link') continue;
        for (const one of target.type === 'files' ? inputsOf(target) : [target]) {
          this.indexes.push(one.index);
          yield { type: 'name', name: one.name };
          const chunks = one.type === 'stream' ? one.chunks : this.read(one.name, one.content);
          for await (const chunk of chunks) yield { type: 'chunk', chunk };
        }
      }
    } catch (error) {
      throw (this.failure = error);
    }
  }

  private *read(name: string, content: Content): Generator<Buffer> {
    try {
      yield* chunksOfFile(content);
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      this.skipped.push({ input: name, code: 'unreadable', message: error.message });
    }
  }
}

export function* chunksOfFile(content: Content): Generator<Buffer> {
  for (let start = 0; start < content.length; start += MiB) {
    const chunk = Buffer.allocUnsafe(Math.min(MiB, content.length - start));
    readSource(content.source(start, start + chunk.length), [], start, chunk);
    yield chunk;
  }
}

export interface HeldFile {
  readonly name: string;
  readonly chunks: Buffer[];
}

export function heldFilesOf(items: readonly UploadItem[]): HeldFile[] {
  const files: HeldFile[] = [];
  for (const item of items) {
    if (item.type === 'name') files.push({ name: item.name, chunks: [] });
    else files.at(-1)!.chunks.push(item.chunk);
  }
  return files;
}

export function inlineInputsOf(files: readonly HeldFile[]): Input[] {
  return files.map(({ name, chunks }) => ({ name, base64: Buffer.concat(chunks).toString('base64') }));
}

/** Each file must be read to its end before the next is asked for. */
export async function* filesOf(
  items: AsyncIterable<UploadItem>,
): AsyncGenerator<{ name: string; content: AsyncIterable<Buffer> }> {
  const iterator = items[Symbol.asyncIterator]();
  let next = await iterator.next();
  async function* content(): AsyncGenerator<Buffer> {
    while (!(next = await iterator.next()).done && next.value.type === 'chunk') yield next.value.chunk;
  }
  try {
    while (!next.done && next.value.type === 'name') yield { name: next.value.name, content: content() };
  } finally {
    await iterator.return?.();
  }
}
