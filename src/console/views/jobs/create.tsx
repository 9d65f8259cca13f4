import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { ScanOptions } from '../../../client/index.js';
import { ContentPicker } from '../../forms/content-picker.js';
import { CreateForm } from '../../forms/create-form.js';
import { Draft } from '../../forms/draft.js';
import { OptionsPicker } from '../../forms/options-picker.js';
import { startJob } from '../../forms/request.js';
import { RulePicker } from '../../forms/rule-picker.js';
import { Submission } from '../../forms/submission.js';
import { boundTo, Check, Field, Segmented } from '../../ui/controls.js';
import { readLabels } from './labels.js';

export const jobForm = new Submission('jobs', () => {
  const [scan, labels, reveal] = [new Draft(), signal(''), signal(false)];
  const priority = signal<NonNullable<ScanOptions['priority']>>('normal');
  const snapshot = (): unknown[] => [...scan.snapshot(), labels.value, reveal.value, priority.value];
  return { scan, labels, reveal, priority, snapshot };
});

export function JobForm(): VNode {
  const { scan, labels, reveal, priority } = jobForm.draft.value;
  const submit = (): void =>
    jobForm.submit('The job', async (signal) => {
      const settings = { labels: readLabels(labels.value), reveal: reveal.value, priority: priority.value };
      return (await startJob(scan, settings, signal)).id;
    });
  return (
    <CreateForm class="loose" title="New job" verb="Start job" submission={jobForm} onSubmit={submit}>
      <RulePicker draft={scan.rules} />
      <ContentPicker draft={scan.content} kinds={['files', 'paths', 'dataset']} />
      <Field label="Labels, to find it by">
        <input type="text" placeholder="team=payments, nightly" spellcheck={false} {...boundTo(labels)} />
      </Field>
      <OptionsPicker draft={scan.options}>
        <Check label="Store the matched text with the job" checked={reveal} />
        <div class="field stack">
          <span>Priority</span>
          <Segmented label="Priority" value={priority} options={{ low: 'Low', normal: 'Normal', high: 'High' }} />
        </div>
      </OptionsPicker>
    </CreateForm>
  );
}
