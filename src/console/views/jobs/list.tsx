import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { Job } from '../../../client/index.js';
import { api } from '../../api.js';
import { count, dateTime, size } from '../../format.js';
import { linkTo } from '../../route.js';
import { SearchField, Select } from '../../ui/controls.js';
import { Empty, Loaded } from '../../ui/feedback.js';
import { Card, PageHead, Pager, Table, type Column } from '../../ui/layout.js';
import { useLoad } from '../../ui/requests.js';
import { JobForm, jobForm } from './create.js';
import { LABEL_ADVICE, Labels, labelsIn } from './labels.js';
import { inputsInBrief, rulesInBrief } from './outline.js';
import { JobState, POLL_MS, shortId } from './state.js';

const PAGE = 25;
const IDLE_POLL_MS = 5000;
const STATES = { '': 'All states', queued: 'Queued', running: 'Running', done: 'Done' };
const COLUMNS: Column<Job>[] = [
  {
    title: 'Job',
    cell: ({ id, createdAt }) => (
      <>
        <a class="mono" href={linkTo('jobs', id)}>
          {shortId(id)}
        </a>
        <p class="hint created">{dateTime(createdAt)}</p>
      </>
    ),
  },
  { title: 'State', cell: (job) => <JobState job={job} /> },
  {
    title: 'Inputs',
    cell: (job) => (
      <>
        {inputsInBrief(job)}
        <Labels of={job} />
      </>
    ),
  },
  { title: 'Rules', cell: rulesInBrief },
  { title: 'Scanned', isNumber: true, cell: ({ progress }) => size(progress.bytes) },
  { title: 'Hits', isNumber: true, cell: ({ progress }) => count(progress.hits) },
];

export function JobsView(): VNode {
  const [offset, state, labels] = [useSignal(0), useSignal<keyof typeof STATES>(''), useSignal('')];
  const label = labelsIn(labels.value);
  const filter = { ...(state.value && { state: [state.value] }), ...(label?.length && { label }) };
  const list = useLoad(
    // One more than a page tells whether there is another.
    (signal) => api().listJobs({ ...filter, offset: offset.value, limit: PAGE + 1, signal }),
    [offset.value, JSON.stringify(filter), jobForm.stored.value],
    ({ jobs }) => (jobs.every(({ state }) => state === 'done') ? IDLE_POLL_MS : POLL_MS),
  );
  const found = list.data?.jobs.length ?? 0;
  const tools = (
    <div class="row" onInput={() => (offset.value = 0)}>
      <SearchField label="Filter by label" text={labels} />
      <Select label="Filter by state" value={state} options={STATES} />
      <Pager offset={offset} step={PAGE} shown={Math.min(found, PAGE)} hasMore={found > PAGE} />
    </div>
  );
  const none =
    Object.keys(filter).length > 0 ? (
      <Empty icon="search" title="No job passes these filters" />
    ) : (
      <Empty icon="clock" title="No jobs yet">
        Start one for content that takes longer than you want to wait.
      </Empty>
    );
  return (
    <>
      <PageHead title="Jobs" about="Scans that are stored, run in the background, and survive a restart." />
      <div class="split list-first">
        <Card title="Newest first" aside={tools}>
          {!label && <p class="field-error">{LABEL_ADVICE}</p>}
          <Loaded from={list}>
            {({ jobs }) =>
              found === 0 ? (
                none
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
