/** A job's labels: an object in JSON, and `name=value` in a query. */
import { ServiceError } from '../../src/base/errors.js';
import type { Labels } from '../../src/service/store/job-record.js';

/** Each is a name and, if it has a `=`, a value. */
export function labelPairs(labels: readonly string[]): [name: string, value?: string][] {
  return labels.map((label) => {
    const at = label.indexOf('=');
    return at < 0 ? [label] : [label.slice(0, at), label.slice(at + 1)];
  });
}

export function labelsIn(query: readonly string[] | undefined): Labels | undefined {
  if (!query?.length) return undefined;
  const labels = Object.fromEntries(labelPairs(query).map(([name, value = '']) => [name, value]));
  if (Object.keys(labels).length === query.length) return labels;
  throw new ServiceError('invalid_request', 'query/label has a name twice: a label has one value.');
}
