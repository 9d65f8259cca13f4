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
import { Check, Segmented } from '../../ui/controls.js';

export const jobForm = new Submission('jobs', () => {
  const [scan, reveal, priority] = [new Draft(), signal(false), signal<NonNullable<ScanOptions['priority']>>('normal')];
  return { scan, reveal, priority, snapshot: () => [...scan.snapshot(), reveal.value, priority.value] };
});

export function JobForm(): VNode {
  const { scan, reveal, priority } = jobForm.draft.value;
  const submit = (): void =>
    jobForm.submit('The job', async (signal) => {
      return (await startJob(scan, { reveal: reveal.value, priority: priority.value }, signal)).id;
    });
  return (
    <CreateForm class="loose" title="New job" verb="Start job" submission={jobForm} onSubmit={submit}>
      <RulePicker draft={scan.rules} />
      <ContentPicker draft={scan.content} kinds={['files', 'paths', 'dataset']} />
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
