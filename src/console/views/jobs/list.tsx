import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Job, ScanOptions } from '../../../client/index.js';
import { api } from '../../api.js';
import { count, dateTime, size } from '../../format.js';
import { ContentPicker } from '../../forms/content-picker.js';
import { Draft } from '../../forms/draft.js';
import { OptionsPicker } from '../../forms/options-picker.js';
import { startJob } from '../../forms/request.js';
import { RulePicker } from '../../forms/rule-picker.js';
import { goTo, linkTo } from '../../route.js';
import { Check, CreateForm, Segmented } from '../../ui/controls.js';
import { Empty, Loaded } from '../../ui/feedback.js';
import { Card, PageHead, Pager, Table, type Column } from '../../ui/layout.js';
import { useAction, useLoad } from '../../ui/requests.js';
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
  { title: 'Rules', cell: ({ ruleset }) => ruleset },
  { title: 'Scanned', isNumber: true, cell: ({ progress }) => size(progress.bytes) },
  { title: 'Hits', isNumber: true, cell: ({ progress }) => count(progress.hits) },
  { title: 'Created', isNumber: true, cell: ({ createdAt }) => dateTime(createdAt) },
];

export function JobsView(): VNode {
  const offset = useSignal(0);
  const list = useLoad(
    // One more than a page tells whether there is another.
    (signal) => api().listJobs({ offset: offset.value, limit: PAGE + 1, signal }),
    [offset.value],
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

function JobForm(): VNode {
  const draft = useMemo(() => new Draft(), []);
  const reveal = useSignal(false);
  const priority = useSignal<NonNullable<ScanOptions['priority']>>('normal');
  const action = useAction();
  const start = (signal: AbortSignal): Promise<Job> =>
    startJob(draft, { reveal: reveal.value, priority: priority.value }, signal);
  const submit = (): void => action.run(start, ({ id }) => goTo('jobs', id));
  return (
    <CreateForm class="loose" title="New job" verb="Start job" action={action} onSubmit={submit}>
      <RulePicker draft={draft.rules} />
      <ContentPicker draft={draft.content} kinds={['files', 'paths', 'dataset']} />
      <OptionsPicker draft={draft.options}>
        <Check label="Store the matched text with the job" checked={reveal} />
        <div class="field stack">
          <span>Priority</span>
          <Segmented label="Priority" value={priority} options={{ low: 'Low', normal: 'Normal', high: 'High' }} />
        </div>
      </OptionsPicker>
    </CreateForm>
  );
}
