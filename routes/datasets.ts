import type { FastifyPluginAsyncTypebox } from '@fastify/type-provider-typebox';
import { Type } from 'typebox';
import { ServiceError, type ErrorCode } from '../src/base/errors.js';
import { bodyInputs } from '../src/inputs/uploads/body.js';
import type { Service } from '../src/service/service.js';
import { listedIntake, uploadIntake } from '../src/service/store/intake.js';
import { problems, ref } from './schemas/common.js';
import { Dataset, DatasetDefinition, DatasetList, DatasetName } from './schemas/datasets.js';
import { uploadRequest } from './schemas/scans.js';
import { admitRequests } from './support/admission.js';
import { declaredType, leaveBodiesUnread, whileConnected } from './support/connection.js';
import { uploadOf } from './support/content-encoding.js';

type Plugin = FastifyPluginAsyncTypebox<{ service: Service }>;

const tags = ['datasets'];
const params = Type.Object({ name: DatasetName });
const created = { description: 'Created.', ...ref(Dataset) };
const STORE_ERRORS: ErrorCode[] = [
  'invalid_request',
  'limit_exceeded',
  'unsupported_media_type',
  'queue_full',
  'unavailable',
  'disk_error',
];

export const datasetRoutes: Plugin = async (app, { service }) => {
  const { datasets } = service;

  const list = {
    operationId: 'listDatasets',
    summary: 'List the datasets',
    tags,
    response: { 200: { description: 'By name.', ...ref(DatasetList) }, ...problems() },
  };
  app.get('/datasets', { schema: list }, async (_request, reply) => ({
    datasets: await datasets.list(whileConnected(reply)),
  }));

  const get = {
    operationId: 'getDataset',
    summary: "Read a dataset's size",
    tags,
    params,
    response: {
      200: { description: 'The dataset.', ...ref(Dataset) },
      ...problems('invalid_request', 'dataset_not_found'),
    },
  };
  app.get('/datasets/:name', { schema: get }, (request, reply) =>
    datasets.get(request.params.name, whileConnected(reply)),
  );

  for (const route of [putRoute, uploadRoute, deleteRoute]) await app.register(route, { service });
};

const putRoute: Plugin = async (app, { service }) => {
  const schema = {
    operationId: 'putDataset',
    summary: 'Create or replace a dataset',
    description:
      'Content is stored, and a `path` or `s3` is a reference. Scans and jobs under way keep the old content.',
    tags,
    params,
    querystring: Type.Object({}, { additionalProperties: false }),
    body: ref(DatasetDefinition),
    response: {
      200: { description: 'Replaced.', ...ref(Dataset) },
      201: created,
      ...problems(...STORE_ERRORS, 'path_forbidden', 'bucket_forbidden'),
    },
  };
  admitRequests(app, service.admission);
  app.put('/datasets/:name', { schema }, async (request, reply) => {
    const intake = await listedIntake(request.body.inputs, service, (_dataset, _name, index) => {
      throw new ServiceError('invalid_request', `body/inputs/${index} is a dataset, and one cannot hold another.`);
    });
    const { info, isNew } = await service.datasets.put(request.params.name, intake, whileConnected(reply));
    return reply.code(isNew ? 201 : 200).send(info);
  });
};

const uploadRoute: Plugin = async (app, { service }) => {
  const schema = {
    operationId: 'addDatasetInputs',
    summary: 'Add a streamed body to a dataset',
    description: `${uploadRequest.description} A name that the dataset has already replaces nothing: both are kept.`,
    tags,
    params,
    querystring: Type.Object(
      { name: Type.Optional(Type.String({ description: "The input's name; by default `input-N`, by its place." })) },
      { additionalProperties: false },
    ),
    body: uploadRequest.body,
    response: {
      200: { description: 'Added.', ...ref(Dataset) },
      201: created,
      ...problems(...STORE_ERRORS, 'upload_cut'),
    },
  };
  admitRequests(app, service.admission);
  leaveBodiesUnread(app);
  app.post('/datasets/:name/inputs', { schema }, async (request, reply) => {
    const body = uploadOf(reply, service.limits);
    const uploads = bodyInputs(body, declaredType(request), request.query.name ?? '', service.uploads);
    const intake = uploadIntake(uploads, service.spool);
    const { info, isNew } = await service.datasets.add(request.params.name, intake, whileConnected(reply));
    return reply.code(isNew ? 201 : 200).send(info);
  });
};

const deleteRoute: Plugin = async (app, { service }) => {
  const schema = {
    operationId: 'deleteDataset',
    summary: 'Delete a dataset',
    description: 'Scans and jobs that are using it run on.',
    tags,
    params,
    response: { 204: Type.Null({ description: 'Deleted.' }), ...problems('invalid_request', 'dataset_not_found') },
  };
  // Many clients declare a content type even when they send no body.
  leaveBodiesUnread(app);
  app.delete('/datasets/:name', { schema }, async (request, reply) => {
    await service.datasets.delete(request.params.name);
    return reply.code(204).send(null);
  });
};
