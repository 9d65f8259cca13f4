/** Turns a round's targets into a request's inputs. */
import { MiB } from '../../base/limits.js';
import type { Input } from '../../client/index.js';
import { inputsOf, type Content } from '../../inputs/input.js';
import type { Skip } from '../../protocol/skip.js';
import { readSource, UnreadableError } from '../../protocol/source.js';
import type { Round } from '../scan/source.js';

/** An input's name, or some of the bytes that follow it. */
export type Piece = string | Buffer;

export class Parts {
  /** What could not be sent. */
  readonly skipped: Skip[] = [];
  /** The server numbers inputs as they come; these are their own indexes. */
  readonly indexes: number[] = [];
  /** Why the pieces ended early, if they did. */
  failure: unknown;

  async *piecesOf(targets: Round['targets']): AsyncGenerator<Piece> {
    try {
      for await (const target of targets) {
        if (target.type === 'skip') {
          this.skipped.push(target.skip);
          continue;
        }
        for (const one of target.type === 'files' ? inputsOf(target) : [target]) {
          this.indexes.push(one.index);
          yield one.name;
          yield* one.type === 'stream' ? one.chunks : this.read(one.name, one.content);
        }
      }
    } catch (error) {
      throw (this.failure = error);
    }
  }

  private *read(name: string, content: Content): Generator<Buffer> {
    try {
      for (let start = 0; start < content.length; start += MiB) {
        const chunk = Buffer.allocUnsafe(Math.min(MiB, content.length - start));
        readSource(content.source(start, start + chunk.length), [], start, chunk);
        yield chunk;
      }
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      this.skipped.push({ input: name, code: 'unreadable', message: error.message });
    }
  }
}

export interface HeldFile {
  readonly name: string;
  readonly chunks: Buffer[];
}

export function heldFilesOf(pieces: readonly Piece[]): HeldFile[] {
  const files: HeldFile[] = [];
  for (const piece of pieces) {
    if (typeof piece === 'string') files.push({ name: piece, chunks: [] });
    else files.at(-1)!.chunks.push(piece);
  }
  return files;
}

export function listedOf(files: readonly HeldFile[]): Input[] {
  return files.map(({ name, chunks }) => ({ name, base64: Buffer.concat(chunks).toString('base64') }));
}

/** Each file must be read to its end before the next is asked for. */
export async function* filesOf(
  pieces: AsyncIterable<Piece>,
): AsyncGenerator<{ name: string; content: AsyncIterable<Buffer> }> {
  const iterator = pieces[Symbol.asyncIterator]();
  let next = await iterator.next();
  async function* content(): AsyncGenerator<Buffer> {
    while (!(next = await iterator.next()).done && typeof next.value !== 'string') yield next.value;
  }
  try {
    while (!next.done) yield { name: next.value as string, content: content() };
  } finally {
    await iterator.return?.();
  }
}
