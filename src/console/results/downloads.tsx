import type { VNode } from 'preact';
import { ErrorNotice } from '../ui/feedback.js';
import { useAction } from '../ui/requests.js';
import { ranToItsEnd, type Ending } from './findings.js';
import { WRITERS } from './reports.js';
import type { Run, Source } from './run.js';

/** Long enough for the browser to have begun the download. */
const URL_LIFE_MS = 60_000;

export function Downloads({ run, source, ending }: { run: Run; source: Source; ending: Ending }): VNode {
  const action = useAction([source]);
  const isRevealed = run.isRevealed.value;
  const status = ending.status === 'complete' && run.dropped.value > 0 ? 'partial' : ending.status;

  const saveShown = (format: keyof typeof WRITERS): void => {
    const summary = ending.summary && { ...ending.summary, status };
    const report = {
      hits: run.shown.value,
      skips: run.skips.value,
      summary,
      isRevealed: isRevealed && run.hasText.value,
    };
    // CSV has no place for a summary, so the name says when a file is not the whole story.
    const name = ['hits', status !== 'complete' && status, run.filter.isSet.value && 'filtered']
      .filter(Boolean)
      .join('-');
    action.run(async () => save(await WRITERS[format](report), `${name}.${format}`));
  };
  const saveSarif = (): void =>
    action.run(async (signal) => {
      const log = await source.sarif(isRevealed, signal);
      save(
        new Blob([JSON.stringify(log)], { type: 'application/sarif+json' }),
        status === 'cancelled' ? 'hits-cancelled.sarif' : 'hits.sarif',
      );
    });

  // A job's SARIF has whatever text the job kept.
  const wouldReveal = !source.canRepeat && run.hasText.value && !isRevealed;
  // A cancelled job keeps its hits, while a stopped scan would have to run again.
  const hasSarif = ranToItsEnd(ending) || (!source.canRepeat && ending.status === 'cancelled');
  const sarifNote = wouldReveal
    ? 'SARIF holds the matched text: reveal the matches first.'
    : run.filter.isSet.value && 'SARIF ignores the filters. The other downloads follow them.';
  return (
    <>
      <div class="row downloads" role="group" aria-label="Download" aria-busy={action.isBusy}>
        <span class="muted">{action.isBusy ? 'Preparing…' : 'Download'}</span>
        {(['json', 'ndjson', 'csv'] as const).map((format) => (
          <button key={format} class="small" onClick={() => saveShown(format)}>
            {format.toUpperCase()}
          </button>
        ))}
        {hasSarif && (
          <button class="small" disabled={wouldReveal} onClick={saveSarif}>
            SARIF
          </button>
        )}
        {hasSarif && sarifNote && <p class="hint">{sarifNote}</p>}
      </div>
      <ErrorNotice error={action.error} />
    </>
  );
}

export function save(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}
