import { createHmac } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { ServiceError, type ErrorCode } from '../src/base/errors.js';
import { limitError } from '../src/base/limits.js';
import { bodyInputs } from '../src/inputs/uploads/body.js';
import { formatOfName, readRuleReplacements } from '../src/protocol/redaction.js';
import { answer, problems, ref } from './schemas/common.js';
import {
  KEY_HEADER,
  keyHeader,
  redactedBytes,
  RedactRequest,
  RedactResult,
  redactUploadRequest,
} from './schemas/redaction.js';
import { allowLive } from './support/connection.js';
import { bodyOf, declaredLength, isGzipped } from './support/content-encoding.js';
import { openListed } from './support/listed-scan.js';
import { MisplacedRequestCheck } from './support/misplaced-request.js';
import { sendRedaction } from './support/redacted.js';
import type { Routes } from './support/route.js';
import { LISTED, LISTED_ERRORS, REQUEST_ERRORS, setNameOf, splitQuery, UPLOADED } from './support/scan-requests.js';

const REDACT_ERRORS: ErrorCode[] = [...REQUEST_ERRORS, 'timeout', 'spool_full', 'not_redactable'];

export const redactRoutes: Routes = async (app, { service }) => {
  /** Each scope has its own, or one could test guesses against another's tokens. */
  const usualKey = ({ redactKey }: typeof service, scope: string | undefined): string | undefined =>
    redactKey && scope ? createHmac('sha256', redactKey).update(`scope ${scope}`).digest('hex') : redactKey;
  /** Node reads a header as Latin-1, and the same key in JSON must give the same tokens. */
  const keyOf = ({ raw, caller }: FastifyRequest): string | undefined =>
    Buffer.from(String(raw.headers[KEY_HEADER] ?? ''), 'latin1').toString() || usualKey(service, caller!.scope);

  const redact = {
    operationId: 'redact',
    summary: 'Redact text, bytes or files',
    headers: keyHeader,
    body: ref(RedactRequest),
    response: {
      200: answer('Each input with its secrets replaced, and its hits.', RedactResult),
      ...problems(...REDACT_ERRORS, ...LISTED_ERRORS),
    },
  };
  app.post('/redact', { schema: redact, config: LISTED }, async (request, reply) => {
    const { inputs: specs, options = {}, hints = {} } = request.body;
    const listed = await openListed(service, reply, request.body);
    const { replace, keepLast, replaceByRule, format, key = keyOf(request) } = options;
    const asText = specs.map(({ text }) => text !== undefined);
    const redaction = { replace, keepLast, replaceByRule, format, key, asText };
    await sendRedaction(service, { ...listed, options, hints, redaction }, reply);
  });

  const upload = {
    operationId: 'redactUpload',
    summary: 'Redact a streamed body',
    ...redactUploadRequest,
    response: { 200: redactedBytes, ...problems(...REDACT_ERRORS, 'upload_cut') },
  };
  app.post('/redact/:ruleset', { schema: upload, config: UPLOADED }, async (request, reply) => {
    const { limits, uploads } = service;
    const { ruleset } = request.params;
    const { replace, keepLast, replaceByRule, format, ...query } = request.query;
    const { name, options, hints } = splitQuery(query);
    const type = request.declaredType.split(';')[0]!.trim();
    if (/^multipart\/form-data$/i.test(type))
      throw new ServiceError('unsupported_media_type', 'A form cannot be redacted: send the bytes as the body.');
    if (declaredLength(reply) > limits.maxInput && !isGzipped(request.raw)) throw limitError(limits, 'maxInput');
    const redaction = {
      replace,
      keepLast,
      replaceByRule: replaceByRule && readRuleReplacements(replaceByRule),
      format: format ?? formatOfName(type),
      key: keyOf(request),
    };
    const { set } = await service.ruleSets.require(ruleset, request.caller);
    // Such a request would come back in the shape of its answer, and a set without layers would leave its `base64` inputs as they are.
    const check =
      (name ?? format) === undefined
        ? new MisplacedRequestCheck('POST /v1/redact', 'give its `name` or `format`', limits)
        : undefined;
    const inputs = bodyInputs(bodyOf(reply, limits), type, name, uploads, check);
    const liveUntil = allowLive(request);
    await sendRedaction(
      service,
      { set, setName: setNameOf(ruleset), inputs, options, hints, redaction, liveUntil },
      reply,
      () => check?.mayRefuse ?? false,
    );
  });
};
