import { Type } from 'typebox';
import { ServiceError, type ErrorCode } from '../src/base/errors.js';
import { listedIntake, uploadIntake } from '../src/service/store/intake.js';
import { answer, name, problems, queryOf, ref } from './schemas/common.js';
import { Dataset, DatasetDefinition, DatasetList, DatasetName } from './schemas/datasets.js';
import { uploadRequest } from './schemas/scans.js';
import { whileConnected } from './support/connection.js';
import { conditionHeaders, preconditionOf, sendTagged, taggedAnswer } from './support/preconditions.js';
import { IGNORES_BODY, type Routes } from './support/route.js';
import { INTAKE_ERRORS } from './support/scan-requests.js';
import { uploadsOf } from './support/uploads.js';

const params = Type.Object({ name: DatasetName });
const STORE_ERRORS: ErrorCode[] = [...INTAKE_ERRORS, 'precondition_failed', 'disk_error'];

export const datasetRoutes: Routes = async (app, { service }) => {
  const { datasets } = service;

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
    const { info, isNew } = await datasets.put(request.params.name, intake, precondition, whileConnected(reply));
    return sendTagged(reply, isNew ? 201 : 200, info);
  });

  const add = {
    operationId: 'addDatasetInputs',
    summary: 'Add a streamed body to a dataset',
    description: `${uploadRequest.description} A name that the dataset has already replaces nothing: both are kept.`,
    params,
    querystring: queryOf({ name: Type.Optional(name("The input's name; by default `input-N`, by its place.")) }),
    headers: conditionHeaders,
    body: uploadRequest.body,
    response: {
      200: taggedAnswer('Added.', Dataset),
      201: taggedAnswer('Created.', Dataset),
      ...problems(...STORE_ERRORS, 'upload_cut'),
    },
  };
  app.post(
    '/datasets/:name/inputs',
    { schema: add, config: { admit: true, rawBody: true } },
    async (request, reply) => {
      const precondition = preconditionOf(request, 'dataset');
      const uploads = uploadsOf(reply, request.query.name ?? '', service, 'PUT /v1/datasets/{name}');
      const intake = uploadIntake(uploads, service);
      const { info, isNew } = await datasets.add(request.params.name, intake, precondition, whileConnected(reply));
      return sendTagged(reply, isNew ? 201 : 200, info);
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
    return reply.code(204).send(null);
  });
};
