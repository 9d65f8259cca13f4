import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import type { ErrorCode } from '../src/base/errors.js';
import { listedInputs } from '../src/inputs/request.js';
import { bodyInputs } from '../src/inputs/uploads/body.js';
import type { Service } from '../src/service/service.js';
import { problems } from './schemas/common.js';
import { scanResponse } from './schemas/results.js';
import { listedRequest, uploadRequest } from './schemas/scans.js';
import { ANY_KEY, permitInputs } from './support/access.js';
import { admitRequests } from './support/admission.js';
import { declaredType, leaveBodiesUnread, whileConnected } from './support/connection.js';
import { uploadOf } from './support/content-encoding.js';
import { acceptedType, sendScan } from './support/results.js';
import { inlineSource, LISTED_ERRORS, REQUEST_ERRORS, setNameOf, splitQuery } from './support/scan-requests.js';

const tags = ['scans'];
const SCAN_ERRORS: ErrorCode[] = [...REQUEST_ERRORS, 'not_acceptable', 'timeout', 'spool_full'];

export const scanRoutes: FastifyPluginAsyncTypebox<{ service: Service }> = async (app, { service }) => {
  const schema = {
    operationId: 'scan',
    summary: 'Scan text, bytes or files',
    tags,
    ...listedRequest,
    response: { 200: scanResponse, ...problems(...SCAN_ERRORS, ...LISTED_ERRORS) },
  };
  admitRequests(app, service.admission);
  app.post('/scan', { schema, config: ANY_KEY }, async (request, reply) => {
    permitInputs(request, request.body.inputs);
    const inline = inlineSource(request.body);
    const { ruleset, options = {}, hints = {} } = request.body;
    const type = acceptedType(request);
    const { datasets } = service;
    let signal: AbortSignal | undefined;
    const ended = (): AbortSignal => (signal ??= whileConnected(reply));
    const inputs = await listedInputs(request.body.inputs, service, ended, (dataset, name, index) =>
      datasets.open(datasets.pin(dataset), { name, index }, ended()),
    );
    const { set } = inline
      ? await service.compiler.compileInline(inline, whileConnected(reply))
      : await service.ruleSets.require(ruleset!);
    await sendScan(service, { set, setName: setNameOf(ruleset), inputs, options, hints }, type, reply);
  });

  await app.register(uploadRoute, { service });
};

const uploadRoute: FastifyPluginAsyncTypebox<{ service: Service }> = async (app, { service }) => {
  const schema = {
    operationId: 'scanUpload',
    summary: 'Scan a streamed body',
    tags,
    ...uploadRequest,
    response: { 200: scanResponse, ...problems(...SCAN_ERRORS, 'upload_cut') },
  };
  leaveBodiesUnread(app);
  app.post('/scan/:ruleset', { schema, config: ANY_KEY }, async (request, reply) => {
    const { ruleset } = request.params;
    const { name, options, hints } = splitQuery(request.query);
    const type = acceptedType(request);
    const { set } = await service.ruleSets.require(ruleset);
    const body = uploadOf(reply, service.limits);
    const inputs = bodyInputs(body, declaredType(request), name, service.uploads);
    await sendScan(service, { set, setName: setNameOf(ruleset), inputs, options, hints }, type, reply);
  });
};
