/** The schemas of jobs. */
import { Type } from 'typebox';
import { PRIORITIES } from '../../src/dispatch/hints.js';
import { JOB_STATES } from '../../src/service/jobs/jobs.js';
import { component, int64, oneOfStrings, ref, text } from './common.js';
import { Summary } from './results.js';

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

export const Job = component('Job', {
  fields: {
    id: Type.String(),
    state: oneOfStrings(JOB_STATES, "Once it is `done`, the summary's `status` says how it ended."),
    ruleset: text('Its name, or `(inline)`.'),
    priority: oneOfStrings(PRIORITIES),
    createdAt: Type.String({ format: 'date-time' }),
    endedAt: Type.Optional(Type.String({ format: 'date-time', description: '`--job-ttl` counts from here.' })),
    progress: ref(JobProgress),
    summary: Type.Optional(ref(Summary)),
  },
  example: EXAMPLE_JOB,
});

export const JobList = component('JobList', {
  fields: { jobs: Type.Array(ref(Job)) },
  example: { jobs: [EXAMPLE_JOB] },
});
