import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { Job } from '../../../client/index.js';
import { api } from '../../api.js';
import { count, dateTime, size } from '../../format.js';
import { linkTo } from '../../route.js';
import { Empty, Loaded } from '../../ui/feedback.js';
import { Card, PageHead, Pager, Table, type Column } from '../../ui/layout.js';
import { useLoad } from '../../ui/requests.js';
import { JobForm, jobForm } from './create.js';
import { inputsInBrief, rulesInBrief } from './outline.js';
import { JobState, POLL_MS, shortId } from './state.js';

const PAGE = 25;
const IDLE_POLL_MS = 5000;
const COLUMNS: Column<Job>[] = [
  {
    title: 'Job',
    cell: ({ id }) => (
      <a class="mono" href={linkTo('jobs', id)}>
        {shortId(id)}
      </a>
    ),
  },
  { title: 'State', cell: (job) => <JobState job={job} /> },
  { title: 'Inputs', cell: inputsInBrief },
  { title: 'Rules', cell: rulesInBrief },
  { title: 'Scanned', isNumber: true, cell: ({ progress }) => size(progress.bytes) },
  { title: 'Hits', isNumber: true, cell: ({ progress }) => count(progress.hits) },
  { title: 'Created', isNumber: true, cell: ({ createdAt }) => dateTime(createdAt) },
];

export function JobsView(): VNode {
  const offset = useSignal(0);
  const list = useLoad(
    // One more than a page tells whether there is another.
    (signal) => api().listJobs({ offset: offset.value, limit: PAGE + 1, signal }),
    [offset.value, jobForm.stored.value],
    ({ jobs }) => (jobs.every(({ state }) => state === 'done') ? IDLE_POLL_MS : POLL_MS),
  );
  const found = list.data?.jobs.length ?? 0;
  return (
    <>
      <PageHead title="Jobs" about="Scans that are stored, run in the background, and survive a restart." />
      <div class="split list-first">
        <Card
          title="Newest first"
          aside={<Pager offset={offset} step={PAGE} shown={Math.min(found, PAGE)} hasMore={found > PAGE} />}
        >
          <Loaded from={list}>
            {({ jobs }) =>
              jobs.length === 0 ? (
                <Empty icon="clock" title="No jobs yet">
                  Start one for content that takes longer than you want to wait.
                </Empty>
              ) : (
                <Table label="Jobs" rows={jobs.slice(0, PAGE)} keyOf={({ id }) => id} columns={COLUMNS} />
              )
            }
          </Loaded>
        </Card>
        <JobForm />
      </div>
    </>
  );
}
