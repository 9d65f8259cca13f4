import type { VNode } from 'preact';
import { boundTo, Field, Select } from '../ui/controls.js';
import type { ContentDraft } from './draft.js';

const AGES = {
  '': 'At any time',
  '1h': 'In the last hour',
  '1d': 'In the last day',
  '7d': 'In the last week',
  '30d': 'In the last 30 days',
};

/** Which part of a dataset to scan. */
export function SelectionPicker({ draft }: { draft: ContentDraft }): VNode {
  return (
    <div class="pair">
      <Field label="Only names that start with">
        <input type="text" placeholder="Any name" spellcheck={false} {...boundTo(draft.prefix)} />
      </Field>
      <div class="field stack">
        <span>Added</span>
        <Select<string> label="Added" value={draft.addedSince} options={AGES} />
      </div>
    </div>
  );
}
