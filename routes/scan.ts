import type { ErrorCode } from '../src/base/errors.js';
import { isDocument } from '../src/protocol/render.js';
import { problems, ref } from './schemas/common.js';
import { scanResponse } from './schemas/events.js';
import { ScanRequest, uploadRequest } from './schemas/scans.js';
import { allowLive } from './support/connection.js';
import { openListed } from './support/listed-scan.js';
import { acceptedType, sendScan } from './support/results.js';
import type { Routes } from './support/route.js';
import { LISTED, LISTED_ERRORS, REQUEST_ERRORS, setNameOf, splitQuery, UPLOADED } from './support/scan-requests.js';
import { uploadsOf } from './support/uploads.js';

const SCAN_ERRORS: ErrorCode[] = [...REQUEST_ERRORS, 'not_acceptable', 'timeout', 'spool_full'];

export const scanRoutes: Routes = async (app, { service }) => {
  const scan = {
    operationId: 'scan',
    summary: 'Scan text, bytes or files',
    body: ref(ScanRequest),
    response: { 200: scanResponse, ...problems(...SCAN_ERRORS, ...LISTED_ERRORS) },
  };
  app.post('/scan', { schema: scan, config: LISTED }, async (request, reply) => {
    const { options = {}, hints = {} } = request.body;
    const type = acceptedType(request);
    await sendScan(service, { ...(await openListed(service, reply, request.body)), options, hints }, type, reply);
  });

  const upload = {
    operationId: 'scanUpload',
    summary: 'Scan a streamed body',
    ...uploadRequest,
    response: { 200: scanResponse, ...problems(...SCAN_ERRORS, 'upload_cut') },
  };
  app.post('/scan/:ruleset', { schema: upload, config: UPLOADED }, async (request, reply) => {
    const { ruleset } = request.params;
    const { name, options, hints } = splitQuery(request.query);
    const type = acceptedType(request);
    const { set } = await service.ruleSets.require(ruleset, request.caller);
    const inputs = uploadsOf(reply, name, service, 'POST /v1/scan');
    const liveUntil = isDocument(type) ? undefined : allowLive(request);
    await sendScan(service, { set, setName: setNameOf(ruleset), inputs, options, hints, liveUntil }, type, reply);
  });
};
