import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { ChangeOptions, Dataset } from '../../../client/index.js';
import { api } from '../../api.js';
import { counted, size } from '../../format.js';
import { ContentPicker } from '../../forms/content-picker.js';
import { CreateForm } from '../../forms/create-form.js';
import { ContentDraft, type Content } from '../../forms/draft.js';
import { checked } from '../../forms/request.js';
import { askingFirst, Submission, type Question, type Store } from '../../forms/submission.js';
import { NameField } from '../../ui/controls.js';

export const datasetForm = new Submission('datasets', () => {
  const [name, content] = [signal(''), new ContentDraft()];
  return { name, content, snapshot: () => [name.value, ...content.snapshot()] };
});

/** Files are added to a dataset, while paths replace all that it has. */
function storing(name: string, content: Content): Store {
  const send =
    (condition: ChangeOptions, maxAge?: string): Store =>
    async (signal) => {
      if ('files' in content) await api().addDatasetInputs(name, await checked(content), { ...condition, signal });
      else await api().putDataset(name, { ...content, ...(maxAge && { maxAge }) }, { ...condition, signal });
      return name;
    };
  const questionOf = ({ etag, inputs, bytes, maxAge }: Dataset): Question => {
    const holds = `It holds ${counted(inputs, 'input')} (${size(bytes)})`;
    return {
      title: `The dataset "${name}" exists already`,
      ...('files' in content
        ? { detail: `${holds}, which it keeps if you add to it.`, verb: 'Add to it' }
        : { detail: `${holds}. Replacing it deletes the files that were uploaded to it.`, verb: 'Replace it' }),
      store: send({ ifMatch: etag }, maxAge),
    };
  };
  return askingFirst(
    async (signal) => (await api().listDatasets({ signal })).datasets.find((dataset) => dataset.name === name),
    send({ ifNoneMatch: '*' }),
    questionOf,
  );
}

export function DatasetForm(): VNode {
  const { name, content } = datasetForm.draft.value;
  const submit = (): void =>
    datasetForm.submit(`The dataset "${name.value}"`, async (signal) => storing(name.value, content.read())(signal));
  return (
    <CreateForm title="New dataset" verb="Create dataset" submission={datasetForm} onSubmit={submit}>
      <NameField name={name} example="logs" />
      <ContentPicker draft={content} kinds={['files', 'paths']} />
    </CreateForm>
  );
}
