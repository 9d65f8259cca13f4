/** Turns a round's targets into a request body. */
import { randomUUID } from 'node:crypto';
import type { Content, Skip } from '../../inputs/input.js';
import type { InputSpec } from '../../inputs/listed.js';
import { readSource, UnreadableError } from '../../inputs/source.js';
import { MiB } from '../../limits.js';
import type { Round } from '../scan/source.js';
import type { Body } from './client.js';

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
        if ('code' in target) {
          this.skipped.push(target);
          continue;
        }
        this.indexes.push(target.index);
        yield target.name;
        yield* 'chunks' in target ? target.chunks : this.read(target.name, target.content);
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

export function listedOf(pieces: readonly Piece[]): InputSpec[] {
  const inputs: { name: string; chunks: Buffer[] }[] = [];
  for (const piece of pieces) {
    if (typeof piece === 'string') inputs.push({ name: piece, chunks: [] });
    else inputs.at(-1)!.chunks.push(piece);
  }
  return inputs.map(({ name, chunks }) => ({ name, base64: Buffer.concat(chunks).toString('base64') }));
}

/** There must be at least one input. */
export function formOf(pieces: AsyncIterable<Piece>): Body {
  const boundary = randomUUID();
  async function* content(): AsyncGenerator<Buffer> {
    let lineEnd = '';
    for await (const piece of pieces) {
      if (typeof piece !== 'string') {
        yield piece;
        continue;
      }
      // Only this form of the name can hold any character.
      const name = `filename*=UTF-8''${encodeURIComponent(piece.toWellFormed())}`;
      yield Buffer.from(`${lineEnd}--${boundary}\r\nContent-Disposition: form-data; name="file"; ${name}\r\n\r\n`);
      lineEnd = '\r\n';
    }
    yield Buffer.from(`\r\n--${boundary}--\r\n`);
  }
  return { type: `multipart/form-data; boundary=${boundary}`, content: content() };
}
