import { computed } from '@preact/signals';
import type { VNode } from 'preact';
import { ContentPicker } from '../../forms/content-picker.js';
import { Draft } from '../../forms/draft.js';
import { scanOf } from '../../forms/request.js';
import { ScanForm } from '../../forms/scan-form.js';
import { bytesOf, segmentsOf } from '../../highlight/segments.js';
import { Results } from '../../results/results.js';
import { Run } from '../../results/run.js';
import { goTo } from '../../route.js';
import { Empty } from '../../ui/feedback.js';
import { PageHead } from '../../ui/layout.js';
import { RedactForm } from './redact.js';
import { SAMPLE_SETS, sampleText } from './sample.js';

/** The editor marks this many hits, around the current one. */
const MAX_MARKS = 1000;

// These outlive the view, so that a scan goes on while another view is open.
const draft = new Draft();
const run = new Run();
draft.rules.sets.value = SAMPLE_SETS;
draft.content.kind.value = 'text';
const sample = (draft.content.text.value = sampleText());

/** Nothing once the text has been edited, since the offsets are then no longer its own. */
const segments = computed(() => {
  const text = draft.content.text.value;
  if (run.source.value?.text !== text) return undefined;
  const [hits, current] = [run.shown.value, run.current.value];
  const first = Math.max(0, Math.min(run.currentIndex.value - MAX_MARKS / 2, hits.length - MAX_MARKS));
  const marked = hits.slice(first, first + MAX_MARKS);
  return segmentsOf(
    bytesOf(text),
    marked.map((hit) => ({ start: hit.start, end: hit.end, kind: hit === current ? 'current' : 'hit' })),
  );
});

export function scanWith(ruleSet: string): void {
  draft.rules.kind.value = 'sets';
  draft.rules.sets.value = [ruleSet];
  goTo('scan');
}

export function ScanView(): VNode {
  const { content, rules } = draft;
  const isSample =
    content.kind.value === 'text' &&
    content.text.value === sample &&
    !content.longPaste.value &&
    rules.kind.value === 'sets' &&
    rules.sets.value.length > 0;
  return (
    <>
      <PageHead title="Scan" about="Look for secrets, personal data or your own patterns in text and files." />
      <div class="split">
        <ScanForm verb="Scan" draft={draft} run={run}>
          <ContentPicker
            draft={draft.content}
            kinds={['text', 'files', 'paths', 'dataset']}
            segments={segments.value}
            current={segments.value && run.current.value}
          />
        </ScanForm>
        <Results run={run}>
          <Empty
            icon="target"
            title="Hits appear here as they are found"
            action={isSample && <button onClick={() => run.start(scanOf(draft))}>Try the sample</button>}
          >
            {isSample
              ? 'Start with the sample, or put your own text or files in its place.'
              : 'Pick rules and content, then press Scan.'}
          </Empty>
        </Results>
      </div>
      <RedactForm draft={draft} />
    </>
  );
}
