/** Reads the bodies that are needed whole, JSON and rule files, within a limit for each and one for all together. */
import type { FastifyReply } from 'fastify';
import { ServiceError } from '../../src/base/errors.js';
import { describeLimit, KiB, limitError, MiB, type Limits } from '../../src/base/limits.js';
import { onAnswered } from './connection.js';
import { bodyOf, declaredLength } from './content-encoding.js';

/** A body up to this size is not counted, so that large ones cannot keep it out. The number of connections bounds these. */
const SMALL_BYTES = 64 * KiB;

/** The same for what is parsed from a body. */
const SMALL_PARSED_BYTES = 4 * SMALL_BYTES;

/** After this much, a body's buffer takes its declared length at once, since growing it again would block for long. */
const EARNEST_BYTES = 4 * MiB;

type Parse<T> = (bytes: Buffer) => { body: T; memoryBytes: number } | Promise<{ body: T; memoryBytes: number }>;

export class Bodies {
  /** Counted as they arrive, so that a length that is only declared takes nothing from others. */
  private heldBytes = 0;

  constructor(private readonly limits: Limits) {}

  /** Gives what `parse` makes of the body, unpacked. The memory that this takes counts until the answer has been sent. */
  async read<T>(reply: FastifyReply, limit: 'maxJsonBody' | 'maxRuleFile', parse: Parse<T>): Promise<T> {
    const hold = this.holderFor(reply);
    const { body, memoryBytes } = await parse(await this.receive(reply, limit, hold));
    if (memoryBytes > SMALL_PARSED_BYTES && !hold(memoryBytes)) throw this.noRoom();
    return body;
  }

  private receive(reply: FastifyReply, limit: keyof Limits, hold: (bytes: number) => boolean): Promise<Buffer> {
    const { limits } = this;
    if (declaredLength(reply) > limits[limit]) throw limitError(limits, limit);
    const body = bodyOf(reply, limits);
    let bytes: Buffer = Buffer.alloc(0);
    let length = 0;
    return new Promise((resolve, reject) => {
      const fail = (error: Error): void => {
        body.off('data', take);
        bytes = Buffer.alloc(0);
        reject(error);
      };
      const take = (chunk: Buffer): void => {
        const needed = length + chunk.length;
        if (needed > limits[limit]) {
          fail(limitError(limits, limit));
        } else if (needed > SMALL_BYTES && !hold(needed)) {
          fail(this.noRoom());
        } else {
          bytes =
            length === 0 ? chunk : appended(bytes, length, chunk, needed > EARNEST_BYTES ? declaredLength(reply) : 0);
          length = needed;
        }
      };
      body.on('data', take).on('error', fail);
      body.on('end', () => {
        resolve(bytes.subarray(0, length));
        bytes = Buffer.alloc(0);
      });
    });
  }

  private noRoom(): ServiceError {
    return new ServiceError(
      'queue_full',
      `The service is at ${describeLimit(this.limits, 'maxBodyMemory')}: try again.`,
    );
  }

  /** Gives a function that counts more bytes as held by this request, if there is room. A lone request always has room. */
  private holderFor(reply: FastifyReply): (bytes: number) => boolean {
    let held = 0;
    let isOver = false;
    return (bytes) => {
      const others = this.heldBytes - held;
      if (isOver || (others > 0 && others + bytes > this.limits.maxBodyMemory)) return false;
      const isFirst = held === 0;
      this.heldBytes = others + (held = bytes);
      if (isFirst)
        onAnswered(reply, () => {
          isOver = true;
          this.heldBytes -= held;
        });
      return true;
    };
  }
}

/** In one growing buffer: a list of tiny chunks would take many times their size. */
function appended(bytes: Buffer, length: number, chunk: Buffer, expected: number): Buffer {
  const needed = length + chunk.length;
  const target =
    needed <= bytes.length
      ? bytes
      : Buffer.allocUnsafe(needed <= expected ? expected : Math.max(needed, 2 * bytes.length));
  if (target !== bytes) bytes.copy(target, 0, 0, length);
  chunk.copy(target, length);
  return target;
}
