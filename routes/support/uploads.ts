/** The content that an upload route scans or stores. */
import type { FastifyReply } from 'fastify';
import { limitError } from '../../src/base/limits.js';
import { bodyInputs, type Uploads } from '../../src/inputs/uploads/body.js';
import type { Service } from '../../src/service/service.js';
import { bodyOf, declaredLength, isGzipped } from './content-encoding.js';
import { MisplacedRequestCheck } from './misplaced-request.js';

/** `jsonRoute` does the same for a JSON request. Where the body is one input, its declared length can refuse it unread. */
export function uploadsOf(
  reply: FastifyReply,
  name: string | undefined,
  { limits, uploads }: Pick<Service, 'limits' | 'uploads'>,
  jsonRoute: string,
): Uploads {
  const type = reply.request.declaredType;
  if (
    declaredLength(reply) > limits.maxInput &&
    !isGzipped(reply.request.raw) &&
    !/^multipart\/form-data\b/i.test(type)
  )
    throw limitError(limits, 'maxInput');
  const check = new MisplacedRequestCheck(jsonRoute, 'put it in a form', limits);
  return bodyInputs(bodyOf(reply, limits), type, name, uploads, check);
}
