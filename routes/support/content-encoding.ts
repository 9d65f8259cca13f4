/** Request bodies as they were before their `Content-Encoding`. */
import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { ServiceError } from '../../src/errors.js';
import { gunzipped } from '../../src/inputs/gunzip.js';
import type { Limits } from '../../src/limits.js';

/** Throws for any other encoding: scanning the packed bytes would find nothing, and look clean. */
export function isGzipped({ headers }: IncomingMessage): boolean {
  const encoding = headers['content-encoding']?.toLowerCase() || 'identity';
  if (encoding === 'identity') return false;
  if (encoding === 'gzip' || encoding === 'x-gzip') return true;
  throw new ServiceError('unsupported_media_type', 'The only Content-Encoding that is supported is `gzip`.');
}

export function bodyOf(request: IncomingMessage, limits: Limits): Readable {
  return isGzipped(request) ? gunzipped(request, Number(request.headers['content-length'] ?? 0), limits) : request;
}
