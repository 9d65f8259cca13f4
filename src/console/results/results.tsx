import type { RenderableProps, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { count, counted } from '../format.js';
import { Empty, ErrorNotice, Notice } from '../ui/feedback.js';
import { Downloads } from './downloads.js';
import { FilterBar } from './filter-bar.js';
import { HitDetail } from './hit-detail.js';
import { HitList } from './hit-list.js';
import { Outcome } from './outcome.js';
import type { Run, Source } from './run.js';

/** `children` are shown until the run starts. */
export function Results({ run, isQueued = false, children }: RenderableProps<{ run: Run; isQueued?: boolean }>): VNode {
  const [source, ending, held] = [run.source.value, run.ending.value, run.hits.value.length];
  const box = useRef<HTMLElement>(null);
  useEffect(() => {
    // In a narrow window the results are below the form, where a click would seem to do nothing.
    const isOutOfSight = box.current!.getBoundingClientRect().top > innerHeight * 0.75;
    if (source?.canRepeat && isOutOfSight) box.current!.scrollIntoView();
  }, [source]);
  return (
    <section ref={box} class="card stack results" aria-label="Results">
      {source ? <Outcome run={run} isQueued={isQueued} /> : children}
      {run.dropped.value > 0 && (
        <Notice tone="warning" title={`This page holds only the first ${count(held)} hits`}>
          <p>
            The list and its downloads lack the other {count(run.dropped.value)}. The API and the command line give them
            all.
          </p>
        </Notice>
      )}
      {source && (held > 0 || !(ending ?? isQueued)) && <Hits run={run} source={source} />}
      {source && ending && (held > 0 || ending.summary) && <Downloads run={run} source={source} ending={ending} />}
    </section>
  );
}

function Hits({ run, source }: { run: Run; source: Source }): VNode {
  const { filter, revealing } = run;
  const current = run.current.value;
  const total = counted(run.hits.value.length, 'hit');
  return (
    <>
      <FilterBar run={run} />
      <div class="row spread">
        <span class="row">
          <span class="muted shown" aria-live={run.isRunning.value ? 'off' : 'polite'}>
            {filter.isSet.value ? `${count(run.shown.value.length)} of ${total}` : `${total} listed`}
          </span>
          {filter.isSet.value && (
            <button class="quiet small" onClick={() => filter.clear()}>
              Clear filters
            </button>
          )}
        </span>
        {(source.canRepeat || run.hasText.value) && (
          <label class="check reveal" aria-busy={revealing.isBusy}>
            <input
              type="checkbox"
              checked={run.isRevealed.value || revealing.isBusy}
              disabled={source.canRepeat && run.isRunning.value}
              onChange={(event) => run.reveal(event.currentTarget.checked)}
            />
            Reveal matches
            {!run.hasText.value && <span class="hint">{revealing.isBusy ? '(scanning again…)' : '(scans again)'}</span>}
          </label>
        )}
      </div>
      <ErrorNotice title="The matches stay masked" error={revealing.error} />
      {current ? (
        <>
          <HitList run={run} />
          <HitDetail run={run} hit={current} />
        </>
      ) : (
        filter.isSet.value && <Empty icon="search" title="No hit passes these filters" />
      )}
    </>
  );
}
