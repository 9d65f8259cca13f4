/** What a thread that parses large bodies runs. */
import type { MessagePort } from 'node:worker_threads';
import { workerData } from 'piscina';
import { movable } from '../../../src/base/buffers.js';
import { ServiceError, toProblem, type Problem } from '../../../src/base/errors.js';
import type { Limits } from '../../../src/base/limits.js';
import type { InputSpec } from '../../../src/inputs/request.js';
import { BodyParser } from './parser.js';

export interface ParserSettings {
  readonly namedSchemas: readonly object[];
  readonly limits: Limits;
}

export interface ParseTask {
  readonly bytes: Uint8Array;
  readonly schema: object;
  /** Gets the `ParsedBody`, with `inputs` empty, and then those in slices: to take in one message is to block. */
  readonly port: MessagePort;
}

const INPUTS_PER_SLICE = 500;

const { namedSchemas, limits } = workerData as ParserSettings;
const parser = new BodyParser(namedSchemas, limits);
/** Ajv knows a schema again only as the same object. */
const schemas = new Map<string, object>();

export default function parse({ bytes, schema, port }: ParseTask): Problem | undefined {
  const key = JSON.stringify(schema);
  if (!schemas.has(key)) schemas.set(key, schema);
  try {
    const parsed = parser.parse(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), schemas.get(key)!);
    const { inputs, rules } = parsed.body;
    const all = inputs?.splice(0) ?? [];
    port.postMessage(parsed, movable(rules ? [rules.json as Uint8Array] : []));
    for (let first = 0; first < all.length; first += INPUTS_PER_SLICE) {
      const slice = all.slice(first, first + INPUTS_PER_SLICE);
      port.postMessage(slice, movable(slice.flatMap(unpooled)));
    }
    return undefined;
  } catch (error) {
    // An error loses its class and fields between threads.
    if (error instanceof ServiceError) return toProblem(error);
    throw error;
  }
}

/** A small buffer is a part of a larger one, all of which would be sent. */
function unpooled(input: InputSpec): Uint8Array[] {
  return (['text', 'base64'] as const).flatMap((field) => {
    const bytes = input[field];
    if (!bytes) return [];
    return (input[field] = bytes.length < Buffer.poolSize ? new Uint8Array(bytes) : bytes);
  });
}
