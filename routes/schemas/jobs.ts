/** The schemas of jobs. */
import { Type } from 'typebox';
import { PRIORITIES } from '../../src/dispatch/hints.js';
import { JOB_STATES } from '../../src/service/jobs/jobs.js';
import { INPUT_SOURCES } from '../../src/service/store/job-record.js';
import { component, int64, oneOfStrings, ref, scopeField, text } from './common.js';
import { Summary } from './results.js';
import { ScanRequest } from './scans.js';

const MAX_LABELS = 32;
const LABEL_NAME = '[A-Za-z0-9][A-Za-z0-9_./-]{0,127}';
/** In a query, a comma begins the next label. */
const LABEL_VALUE = '[^,\\x00-\\x1f\\x7f]{0,256}';

const labels = Type.Unsafe<Record<string, string>>({
  type: 'object',
  description: 'Your own names and values, by which jobs can be listed. A value has no comma.',
  maxProperties: MAX_LABELS,
  propertyNames: { pattern: `^${LABEL_NAME}$` },
  additionalProperties: Type.String({ pattern: `^${LABEL_VALUE}$` }),
});

export const labelQuery = (description: string): Type.TArray<Type.TString> =>
  Type.Array(Type.String({ pattern: `^${LABEL_NAME}(=${LABEL_VALUE})?$` }), { maxItems: MAX_LABELS, description });

export const JobRequest = component('JobRequest', {
  description: 'A `ScanRequest`, which may have labels.',
  additionalProperties: false,
  fields: { ...ScanRequest.properties, labels: Type.Optional(labels) },
  example: { ruleset: 'tokens', inputs: [{ path: 'exports' }], labels: { pipeline: 'nightly' } },
});

const EXAMPLE_JOB = {
  id: '0b0e7a52-6f0c-4f3e-9d55-3c1f4a8e2b17',
  state: 'running',
  ruleset: 'tokens',
  priority: 'normal',
  createdAt: '2026-01-15T09:30:00.000Z',
  progress: { inputs: 12, bytes: 73400320, hits: 3 },
};

export const JobProgress = component('JobProgress', {
  description: 'What has been scanned and committed.',
  fields: {
    inputs: int64({ description: 'Those begun.' }),
    bytes: int64(),
    hits: int64({ description: 'Before caps.' }),
  },
  example: EXAMPLE_JOB.progress,
});

export const JobOutline = component('JobOutline', {
  description:
    'What a job was given: its first 20 inputs and, if they came with it, its first 20 rules. Texts are cut at 200 characters.',
  fields: {
    inputs: Type.Array(Type.Object({ source: oneOfStrings(INPUT_SOURCES), name: Type.String() })),
    inputCount: int64(),
    rules: Type.Optional(Type.Array(Type.Object({ id: Type.String(), regex: Type.Optional(Type.String()) }))),
    ruleCount: Type.Optional(int64()),
    extends: Type.Optional(Type.Array(Type.String())),
  },
  example: { inputs: [{ source: 'path', name: 'logs' }], inputCount: 1 },
});

export const Job = component('Job', {
  fields: {
    id: Type.String(),
    scope: scopeField,
    state: oneOfStrings(JOB_STATES, "Once it is `done`, the summary's `status` says how it ended."),
    ruleset: text('Its name, or `(inline)`.'),
    priority: oneOfStrings(PRIORITIES),
    labels: Type.Optional(labels),
    createdAt: Type.String({ format: 'date-time' }),
    endedAt: Type.Optional(Type.String({ format: 'date-time', description: '`--job-ttl` counts from here.' })),
    outline: Type.Optional(ref(JobOutline)),
    progress: ref(JobProgress),
    summary: Type.Optional(ref(Summary)),
  },
  example: EXAMPLE_JOB,
});

export const JobList = component('JobList', {
  fields: { jobs: Type.Array(ref(Job)) },
  example: { jobs: [EXAMPLE_JOB] },
});
