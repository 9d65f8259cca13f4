/** Request bodies as they were before their `Content-Encoding`. */
import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { ServiceError } from '../../src/base/errors.js';
import type { Limits } from '../../src/base/limits.js';
import { gunzipped } from '../../src/inputs/uploads/gunzip.js';
import { askForBody } from '../../src/service/access/connection.js';

/** Throws for any other encoding: scanning the packed bytes would find nothing, and look clean. */
export function isGzipped({ headers }: IncomingMessage): boolean {
  const encoding = headers['content-encoding']?.toLowerCase() || 'identity';
  if (encoding === 'identity') return false;
  if (encoding === 'gzip' || encoding === 'x-gzip') return true;
  throw new ServiceError('unsupported_media_type', 'The only Content-Encoding that is supported is `gzip`.');
}

export function declaredLength({ request }: FastifyReply): number {
  return Number(request.raw.headers['content-length'] ?? 0);
}

export function bodyOf(reply: FastifyReply, limits: Limits): Readable {
  const { raw } = reply.request;
  askForBody(reply.raw);
  return isGzipped(raw) ? gunzipped(raw, declaredLength(reply), limits) : raw;
}
