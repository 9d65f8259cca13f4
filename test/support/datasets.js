// Calls to the dataset routes.
import { mkdirSync, readdirSync, rmdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

export const putDataset = (server, name, inputs) => server.call('PUT', `/v1/datasets/${name}`, { inputs });
export const getDataset = (server, name) => server.call('GET', `/v1/datasets/${name}`);
export const deleteDataset = (server, name) => server.call('DELETE', `/v1/datasets/${name}`);
export const addTo = (server, name, body, { query = '', headers } = {}) =>
  server.call('POST', `/v1/datasets/${name}/inputs${query}`, body, headers);
export const removeFrom = (server, name, query, headers) =>
  server.call('DELETE', `/v1/datasets/${name}/inputs?${query}`, undefined, headers);
export const inputsIn = (server, name, query = '') => server.call('GET', `/v1/datasets/${name}/inputs?${query}`);

/** Stores a dataset, and then removes the empty folder `gone` under `root`, which is one of its inputs. */
export function putThenLose(server, name, inputs, root) {
  mkdirSync(join(root, 'gone'));
  return putDataset(server, name, inputs).finally(() => rmdirSync(join(root, 'gone')));
}

export const packsIn = (dataDir) => readdirSync(join(dataDir, 'datasets'));
export const packBytesIn = (dataDir) =>
  packsIn(dataDir).reduce(
    (total, file) => total + (statSync(join(dataDir, 'datasets', file), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );
