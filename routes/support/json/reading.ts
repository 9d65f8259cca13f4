/** JSON bodies. A small one is parsed at once, and any other on a thread, so that none holds up HTTP. */
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Piscina } from 'piscina';
import { breather } from '../../../src/base/breathe.js';
import { movable } from '../../../src/base/buffers.js';
import { ServiceError, type Problem } from '../../../src/base/errors.js';
import { KiB, MiB } from '../../../src/base/limits.js';
import type { InputSpec } from '../../../src/inputs/request.js';
import type { Bodies } from '../bodies.js';
import { whileConnected } from '../connection.js';
import { isGzipped } from '../content-encoding.js';
import { BodyParser, type ParsedBody } from './parser.js';
import type { ParserSettings, ParseTask } from './thread.js';

/** Fastify gives a parser only the request. */
const REPLY = Symbol('reply');
/** The worst JSON of this size takes a few milliseconds. */
const SMALL_BYTES = 128 * KiB;
/** Parsing can take ten times a body's size, so larger ones take turns on one thread, where no others wait for them. */
const MEDIUM_BYTES = 4 * MiB;
const MAX_MEDIUM_THREADS = 4;
const IDLE_MS = 5000;

type Pool = Piscina<ParseTask, Problem | undefined>;

export function readJsonBodies(app: FastifyInstance, bodies: Bodies, settings: ParserSettings): void {
  const parser = new BodyParser(settings.namedSchemas, settings.limits);
  const medium = startPool(settings, Math.min(MAX_MEDIUM_THREADS, availableParallelism()));
  const large = startPool(settings, 1);
  app.addHook('onClose', () => Promise.all([medium.destroy(), large.destroy()]));
  app.decorateRequest(REPLY);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', async (request: FastifyRequest) => {
    const schema = jsonSchemaOf(request);
    // Nothing would look at it.
    if (!schema) return undefined;
    const reply = request.getDecorator<FastifyReply>(REPLY);
    return bodies.read(reply, 'maxJsonBody', (bytes) => {
      if (bytes.length <= SMALL_BYTES) return parser.parse(bytes, schema);
      return parseOn(bytes.length <= MEDIUM_BYTES ? medium : large, bytes, schema, whileConnected(reply));
    });
  });
  app.addHook('onRequest', (request, reply, done) => {
    // An unknown encoding is refused before anything is read.
    isGzipped(request.raw);
    request.setDecorator(REPLY, reply);
    done();
  });
}

function jsonSchemaOf({ routeOptions }: FastifyRequest): object | undefined {
  const body = routeOptions.schema?.body as { content?: Record<string, { schema: object }> } | undefined;
  return body?.content ? body.content['application/json']?.schema : body;
}

function startPool(workerData: ParserSettings, maxThreads: number): Pool {
  const filename = new URL('./entry.cjs', import.meta.url).href;
  const pool: Pool = new Piscina({
    filename,
    workerData,
    minThreads: 0,
    maxThreads,
    idleTimeout: IDLE_MS,
    atomics: 'disabled',
    recordTiming: false,
  });
  // A task reports its thread's error; an idle thread just leaves the pool.
  return pool.on('error', () => undefined);
}

async function parseOn(pool: Pool, bytes: Buffer, schema: object, signal: AbortSignal): Promise<ParsedBody> {
  const { port1: answers, port2: port } = new MessageChannel();
  try {
    const problem = await pool.run({ bytes, schema, port }, { signal, transferList: [port, ...movable([bytes])] });
    if (problem) throw new ServiceError(problem.code, problem.detail);
    const parsed = receiveMessageOnPort(answers)!.message as ParsedBody;
    const breathe = breather();
    for (let slice; (slice = receiveMessageOnPort(answers)); await breathe())
      parsed.body.inputs!.push(...(slice.message as InputSpec[]));
    // The route's own work gets a turn of its own.
    await setImmediate();
    return parsed;
  } catch (error) {
    signal.throwIfAborted();
    if ((error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    throw new ServiceError('limit_exceeded', "Parsing the body takes more than the service's heap: send it in parts.");
  } finally {
    answers.close();
  }
}
