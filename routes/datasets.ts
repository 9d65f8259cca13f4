import { Type, type Static } from 'typebox';
import { ServiceError, type ErrorCode } from '../src/base/errors.js';
import { readSelection } from '../src/inputs/selection.js';
import type { Alongside, StoredDataset } from '../src/service/datasets/datasets.js';
import { listedIntake, uploadIntake } from '../src/service/store/intake.js';
import type { DatasetPart, UploadPart } from '../src/service/store/local-datasets.js';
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
import { whileConnected } from './support/connection.js';
import { idempotencyHeader, idempotentOf, markReplay } from './support/idempotency.js';
import { conditionHeaders, preconditionOf, sendTagged, taggedAnswer } from './support/preconditions.js';
import { IGNORES_BODY, type Routes } from './support/route.js';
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
  app.get('/datasets', { schema: list }, async (_request, reply) => ({
    datasets: await datasets.list(whileConnected(reply)),
  }));

  const get = {
    operationId: 'getDataset',
    summary: "Read a dataset's size",
    params,
    response: { 200: taggedAnswer('The dataset.', Dataset), ...problems('invalid_request', 'dataset_not_found') },
  };
  app.get('/datasets/:name', { schema: get }, async (request, reply) =>
    sendTagged(reply, 200, await datasets.get(request.params.name, whileConnected(reply))),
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
  app.put('/datasets/:name', { schema: put, config: { admit: true } }, async (request, reply) => {
    const precondition = preconditionOf(request, 'dataset');
    const intake = await listedIntake(request.body.inputs, service, (_dataset, _name, index) => {
      throw new ServiceError('invalid_request', `body/inputs/${index} is a dataset, and one cannot hold another.`);
    });
    const { info, isNew } = await datasets.put(
      request.params.name,
      intake,
      request.body.maxAge,
      precondition,
      whileConnected(reply),
    );
    await freeKeys();
    return sendTagged(reply, isNew ? 201 : 200, info);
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
  app.patch('/datasets/:name', { schema: update, config: { admit: true } }, async (request, reply) => {
    const [precondition, maxAge] = [preconditionOf(request, 'dataset'), request.body.maxAge ?? undefined];
    return sendTagged(
      reply,
      200,
      await datasets.setMaxAge(request.params.name, maxAge, precondition, whileConnected(reply)),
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
  app.get('/datasets/:name/inputs', { schema: listInputs }, async (request) => {
    const { offset = 0, limit = DEFAULT_PAGE, ...selection } = request.query;
    const parts = datasets.parts(request.params.name, readSelection(selection));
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
    { schema: add, config: { admit: true, rawBody: true } },
    async (request, reply) => {
      const precondition = preconditionOf(request, 'dataset');
      const idempotent = await idempotentOf(request);
      const uploads = uploadsOf(reply, request.query.name ?? '', service, 'PUT /v1/datasets/{name}');
      const plain = uploadIntake(uploads, service);
      const intake = idempotent?.watch(plain) ?? plain;
      const signal = whileConnected(reply);
      const store = (alongside?: Alongside): Promise<StoredDataset> =>
        datasets.add(request.params.name, intake, precondition, signal, alongside);
      const { info, isNew } = await (idempotent ? additions.once(idempotent, store, signal) : store());
      return sendTagged(markReplay(reply, idempotent), isNew ? 201 : 200, info);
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
    { schema: removeInputs, config: { ...IGNORES_BODY, admit: true } },
    async (request, reply) => {
      if (Object.keys(request.query).length === 0)
        throw new ServiceError(
          'invalid_request',
          'Say what to remove, with `name`, `prefix`, `addedSince` or `addedBefore`.',
        );
      const [selection, precondition] = [readSelection(request.query), preconditionOf(request, 'dataset')];
      return sendTagged(
        reply,
        200,
        await datasets.remove(request.params.name, selection, precondition, whileConnected(reply)),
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
  app.delete('/datasets/:name', { schema: remove, config: IGNORES_BODY }, async (request, reply) => {
    await datasets.delete(request.params.name, preconditionOf(request, 'dataset'));
    await freeKeys();
    return reply.code(204).send(null);
  });
};
