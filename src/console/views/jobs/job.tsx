import type { VNode } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import type { Job } from '../../../client/index.js';
import { api, keysEntered } from '../../api.js';
import { count, dateTime, duration, size } from '../../format.js';
import { Results } from '../../results/results.js';
import { Run, type Source } from '../../results/run.js';
import { DeleteButton } from '../../ui/controls.js';
import { ErrorNotice, Loaded } from '../../ui/feedback.js';
import { PageHead, Terms } from '../../ui/layout.js';
import { useAction, useLoad } from '../../ui/requests.js';
import { Labels } from './labels.js';
import { namesIn, Outline } from './outline.js';
import { JobState, POLL_MS, shortId } from './state.js';

function hitsOf(job: Job): Source {
  const { id } = job;
  return {
    canRepeat: false,
    names: namesIn(job),
    // The job outlives any outage, and so does the wait for it.
    events: async (_reveal, signal) => api().getJobEvents(id, { signal, retry: { giveUpAfterMs: Infinity } }),
    sarif: (_reveal, signal) => api().getJobSarif(id, { signal }),
  };
}

const timeOf = (iso: string | undefined): number => (iso ? Date.parse(iso) : Date.now());

export function JobView({ id }: { id: string }): VNode {
  const run = useMemo(() => new Run(), [id]);
  const job = useLoad(
    (signal) => api().getJob(id, { signal }),
    [run.ending.value],
    ({ state }) => (state === 'done' ? undefined : POLL_MS),
  );
  const [cancellation, deletion] = [useAction(), useAction()];
  const { data } = job;
  useEffect(() => {
    if (data) run.start(hitsOf(data));
    return () => run.stop();
  }, [data?.id, keysEntered.value]);
  return (
    <>
      <PageHead
        title={`Job ${shortId(id)}`}
        about={data && `Created ${dateTime(data.createdAt)} · ${data.priority} priority`}
        parent={['jobs', 'Jobs']}
      >
        {data && <Labels of={data} />}
        {data && data.state !== 'done' && (
          <button
            aria-busy={cancellation.isBusy}
            onClick={() => cancellation.run(() => api().cancelJob(id).then(job.reload))}
          >
            Cancel job
          </button>
        )}
        {data && <DeleteButton what="this job" action={deletion} remove={() => api().deleteJob(id)} list="jobs" />}
      </PageHead>
      <ErrorNotice error={cancellation.error ?? deletion.error} />
      <Loaded from={job}>
        {(now) => (
          <>
            <Terms
              as="stats"
              of={{
                State: <JobState job={now} />,
                Inputs: count(now.progress.inputs),
                Scanned: size(now.progress.bytes),
                Hits: count(now.progress.hits),
                Time: duration(Math.max(0, timeOf(now.endedAt) - timeOf(now.createdAt))),
              }}
            />
            <Outline job={now} />
            <Results run={run} isQueued={now.state === 'queued'} />
          </>
        )}
      </Loaded>
    </>
  );
}
