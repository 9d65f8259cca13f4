import type { FastifyReply, FastifyRequest } from 'fastify';
import { Type, type Static } from 'typebox';
import { ServiceError, type ErrorCode } from '../src/base/errors.js';
import { readSelection } from '../src/inputs/selection.js';
import type { Alongside, DatasetInfo, StoredDataset } from '../src/service/datasets/datasets.js';
import { listedIntake, uploadIntake } from '../src/service/store/intake.js';
import type { DatasetPart, UploadPart } from '../src/service/store/local-datasets.js';
import { scopeOf, shown, storedName } from '../src/service/store/scopes.js';
import { answer, DEFAULT_PAGE, name, pageQuery, problems, queryOf, ref, u64 } from './schemas/common.js';
import {
  Dataset,
  DatasetChange,
  DatasetDefinition,
  DatasetInputList,
  DatasetList,
  DatasetName,
  DatasetRemoval,
  type DatasetInput,
} from './schemas/datasets.js';
import { selectionFields, uploadRequest } from './schemas/scans.js';
import { permitInputs } from './support/access.js';
import { whileConnected } from './support/connection.js';
import { idempotencyHeader, idempotentOf, markReplay } from './support/idempotency.js';
import { conditionHeaders, preconditionOf, sendTagged, taggedAnswer } from './support/preconditions.js';
import { IGNORES_BODY, SCOPED, type Routes } from './support/route.js';
import { INTAKE_ERRORS } from './support/scan-requests.js';
import { uploadsOf } from './support/uploads.js';

const params = Type.Object({ name: DatasetName });
const STORE_ERRORS: ErrorCode[] = [...INTAKE_ERRORS, 'precondition_failed', 'disk_error'];
const CHANGE_ERRORS: ErrorCode[] = [
  'invalid_request',
  'dataset_not_found',
  'precondition_failed',
  'queue_full',
  'unavailable',
  'disk_error',
];
const ADMITTED = { ...SCOPED, admit: true };

const nameIn = ({ params, caller }: FastifyRequest & { params: { name: string } }): string =>
  storedName(params.name, caller!);
const sendDataset = (reply: FastifyReply, status: number, info: DatasetInfo): FastifyReply =>
  sendTagged(reply, status, shown(info, reply.request.caller!));

function describe(part: DatasetPart): Static<typeof DatasetInput> {
  const common = { name: part.name, addedAt: new Date(part.addedAt).toISOString() };
  if (part.type === 'path') return { ...common, path: part.path };
  if (part.type === 's3') return { ...common, s3: part.s3 };
  const { length, sha256 } = (part as UploadPart).content;
  return { ...common, bytes: length, ...(sha256 && { sha256 }) };
}

export const datasetRoutes: Routes = async (app, { service }) => {
  const { datasets, additions } = service;
  /** After a dataset has gone. If it fails, the next addition with a key does it. */
  const freeKeys = (): Promise<void> =>
    additions.tidy().catch((err: unknown) => app.log.warn({ err }, "A dataset's idempotency keys could not be freed"));

  const list = {
    operationId: 'listDatasets',
    summary: 'List the datasets',
    response: { 200: answer('By name.', DatasetList) },
  };
  app.get('/datasets', { schema: list, config: SCOPED }, async (request, reply) => {
    const view = request.caller!;
    const own = await datasets.list(
      whileConnected(reply),
      (name) => view.seesAll === true || scopeOf(name) === view.scope,
    );
    return { datasets: own.map((info) => shown(info, view)) };
  });

  const get = {
    operationId: 'getDataset',
    summary: "Read a dataset's size",
    params,
    response: { 200: taggedAnswer('The dataset.', Dataset), ...problems('invalid_request', 'dataset_not_found') },
  };
  app.get('/datasets/:name', { schema: get, config: SCOPED }, async (request, reply) =>
    sendDataset(reply, 200, await datasets.get(nameIn(request), whileConnected(reply))),
  );

  const put = {
    operationId: 'putDataset',
    summary: 'Create or replace a dataset',
    description:
      'Content is stored, and a `path` or `s3` is a reference to something that must exist. Scans and jobs under way keep the old content.',
    params,
    headers: conditionHeaders,
    body: ref(DatasetDefinition),
    response: {
      200: taggedAnswer('Replaced.', Dataset),
      201: taggedAnswer('Created.', Dataset),
      ...problems(...STORE_ERRORS, 'path_forbidden', 'bucket_forbidden'),
    },
  };
  app.put('/datasets/:name', { schema: put, config: ADMITTED }, async (request, reply) => {
    permitInputs(request, request.body.inputs);
    const precondition = preconditionOf(request, 'dataset');
    const intake = await listedIntake(request.body.inputs, service, (_dataset, _name, index) => {
      throw new ServiceError('invalid_request', `body/inputs/${index} is a dataset, and one cannot hold another.`);
    });
    const { info, isNew } = await datasets.put(
      nameIn(request),
      intake,
      request.body.maxAge,
      precondition,
      whileConnected(reply),
    );
    await freeKeys();
    return sendDataset(reply, isNew ? 201 : 200, info);
  });

  const update = {
    operationId: 'updateDataset',
    summary: 'Set how long a dataset keeps its uploads',
    description: 'Those that are older already are removed at once.',
    params,
    headers: conditionHeaders,
    body: ref(DatasetChange),
    response: { 200: taggedAnswer('Changed.', Dataset), ...problems(...CHANGE_ERRORS, 'unsupported_media_type') },
  };
  app.patch('/datasets/:name', { schema: update, config: ADMITTED }, async (request, reply) => {
    const [precondition, maxAge] = [preconditionOf(request, 'dataset'), request.body.maxAge ?? undefined];
    return sendDataset(
      reply,
      200,
      await datasets.setMaxAge(nameIn(request), maxAge, precondition, whileConnected(reply)),
    );
  });

  const listInputs = {
    operationId: 'listDatasetInputs',
    summary: "List a dataset's inputs",
    description: 'A folder, an S3 prefix or an archive is one input here.',
    params,
    querystring: queryOf({
      ...selectionFields,
      ...pageQuery('inputs', u64('How many inputs to pass over.')).properties,
    }),
    response: { 200: answer('Oldest first.', DatasetInputList), ...problems('invalid_request', 'dataset_not_found') },
  };
  app.get('/datasets/:name/inputs', { schema: listInputs, config: SCOPED }, async (request) => {
    const { offset = 0, limit = DEFAULT_PAGE, ...selection } = request.query;
    const parts = datasets.parts(nameIn(request), readSelection(selection));
    return { inputs: parts.slice(offset, offset + limit).map(describe), total: parts.length };
  });

  const add = {
    operationId: 'addDatasetInputs',
    summary: 'Add a streamed body to a dataset',
    description: `${uploadRequest.description} The same name with the same bytes again changes nothing. With other bytes, both are kept.`,
    params,
    querystring: queryOf({ name: Type.Optional(name("The input's name; by default `input-N`, by its place.")) }),
    headers: Type.Object({ ...conditionHeaders.properties, ...idempotencyHeader.properties }),
    body: uploadRequest.body,
    response: {
      200: taggedAnswer('Added.', Dataset),
      201: taggedAnswer('Created.', Dataset),
      ...problems(...STORE_ERRORS, 'upload_cut', 'idempotency_key_reused'),
    },
  };
  app.post(
    '/datasets/:name/inputs',
    { schema: add, config: { ...ADMITTED, rawBody: true } },
    async (request, reply) => {
      const precondition = preconditionOf(request, 'dataset');
      const idempotent = await idempotentOf(request);
      const uploads = uploadsOf(reply, request.query.name ?? '', service, 'PUT /v1/datasets/{name}');
      const plain = uploadIntake(uploads, service);
      const intake = idempotent?.watch(plain) ?? plain;
      const signal = whileConnected(reply);
      const store = (alongside?: Alongside): Promise<StoredDataset> =>
        datasets.add(nameIn(request), intake, precondition, signal, alongside);
      const { info, isNew } = await (idempotent ? additions.once(idempotent, store, signal) : store());
      return sendDataset(markReplay(reply, idempotent), isNew ? 201 : 200, info);
    },
  );

  const removeInputs = {
    operationId: 'removeDatasetInputs',
    summary: 'Remove inputs from a dataset',
    description:
      'Removes what the same query lists. It needs at least one parameter. Scans and jobs under way keep the old content.',
    params,
    querystring: queryOf(selectionFields),
    headers: conditionHeaders,
    response: { 200: taggedAnswer('What is left.', DatasetRemoval), ...problems(...CHANGE_ERRORS) },
  };
  app.delete(
    '/datasets/:name/inputs',
    { schema: removeInputs, config: { ...ADMITTED, ...IGNORES_BODY } },
    async (request, reply) => {
      if (Object.keys(request.query).length === 0)
        throw new ServiceError(
          'invalid_request',
          'Say what to remove, with `name`, `prefix`, `addedSince` or `addedBefore`.',
        );
      const [selection, precondition] = [readSelection(request.query), preconditionOf(request, 'dataset')];
      return sendDataset(
        reply,
        200,
        await datasets.remove(nameIn(request), selection, precondition, whileConnected(reply)),
      );
    },
  );

  const remove = {
    operationId: 'deleteDataset',
    summary: 'Delete a dataset',
    description: 'Scans and jobs that are using it run on.',
    params,
    headers: conditionHeaders,
    response: {
      204: Type.Null({ description: 'Deleted.' }),
      ...problems('invalid_request', 'dataset_not_found', 'precondition_failed'),
    },
  };
  app.delete('/datasets/:name', { schema: remove, config: { ...SCOPED, ...IGNORES_BODY } }, async (request, reply) => {
    await datasets.delete(nameIn(request), preconditionOf(request, 'dataset'));
    await freeKeys();
    return reply.code(204).send(null);
  });
};
