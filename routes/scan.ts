import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { ServiceError, type ErrorCode } from '../src/errors.js';
import { bodyInputs } from '../src/inputs/body.js';
import { listedInputs } from '../src/inputs/listed.js';
import type { Service } from '../src/service.js';
import { problems, RawBytes, ref } from './schemas/common.js';
import { scanResponse } from './schemas/results.js';
import { ScanRequest, scanOptions } from './schemas/scans.js';
import { declaredType, leaveBodiesUnread, whileConnected } from './support/connection.js';
import { acceptedType, sendScan } from './support/results.js';

const tags = ['scans'];
const INLINE_NAME = '(inline)';
const SCAN_ERRORS: ErrorCode[] = [
  'invalid_request',
  'ruleset_not_found',
  'not_acceptable',
  'timeout',
  'limit_exceeded',
  'spool_full',
  'unsupported_media_type',
];

export const scanRoutes: FastifyPluginAsyncTypebox<{ service: Service }> = async (app, { service }) => {
  const schema = {
    operationId: 'scan',
    summary: 'Scan text, bytes or files',
    tags,
    querystring: Type.Object({}, { additionalProperties: false }),
    body: ref(ScanRequest),
    response: { 200: scanResponse, ...problems(...SCAN_ERRORS, 'path_forbidden', 'invalid_rules', 'rules_too_costly') },
  };
  app.post('/scan', { schema }, async (request, reply) => {
    const { ruleset, rules, options = {} } = request.body;
    if ((ruleset === undefined) === (rules === undefined)) {
      throw new ServiceError('invalid_request', 'body must have exactly one of `ruleset` and `rules`.');
    }
    refuseDecoding(options);
    const type = acceptedType(request);
    const inputs = await listedInputs(request.body.inputs, service.roots, service.uploads);
    const { set } = rules
      ? await service.compiler.compileInline(rules, whileConnected(reply))
      : service.ruleSets.require(ruleset!);
    await sendScan(service, { set, setName: ruleset ?? INLINE_NAME, inputs, options }, type, reply);
  });

  await app.register(uploadRoute, { service });
};

const uploadRoute: FastifyPluginAsyncTypebox<{ service: Service }> = async (app, { service }) => {
  const name = Type.Optional(Type.String({ description: "The input's name; by default `input-0`." }));
  const form = Type.Object({ file: Type.Array(RawBytes) });
  const schema = {
    operationId: 'scanUpload',
    summary: 'Scan a streamed body',
    description: 'The body is the content, whatever its type. In `multipart/form-data`, each file is an input.',
    tags,
    params: Type.Object({ ruleset: Type.String({ examples: ['tokens'] }) }),
    querystring: Type.Object({ name, ...scanOptions }, { additionalProperties: false }),
    body: { content: { 'application/octet-stream': { schema: RawBytes }, 'multipart/form-data': { schema: form } } },
    response: { 200: scanResponse, ...problems(...SCAN_ERRORS, 'upload_cut') },
  };
  leaveBodiesUnread(app);
  app.post('/scan/:ruleset', { schema }, async (request, reply) => {
    const { params, query } = request;
    refuseDecoding(query);
    const type = acceptedType(request);
    const { set } = service.ruleSets.require(params.ruleset);
    const inputs = bodyInputs(request.raw, declaredType(request), query.name, service.uploads);
    await sendScan(service, { set, setName: params.ruleset, inputs, options: query }, type, reply);
  });
};

function refuseDecoding({ decode = [] }: { decode?: string[] }): void {
  if (decode.length > 0) {
    throw new ServiceError('invalid_request', '`decode` accepts only an empty list: bytes are scanned as they are.');
  }
}
