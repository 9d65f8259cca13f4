import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Dataset } from '../../../client/index.js';
import { api } from '../../api.js';
import { count, size } from '../../format.js';
import { ContentPicker } from '../../forms/content-picker.js';
import { ContentDraft } from '../../forms/draft.js';
import { checked } from '../../forms/request.js';
import { goTo, linkTo } from '../../route.js';
import { CreateForm, NameField } from '../../ui/controls.js';
import { Empty, Loaded } from '../../ui/feedback.js';
import { Card, Meter, PageHead, Table, type Column } from '../../ui/layout.js';
import { useAction, useLoad } from '../../ui/requests.js';

const COLUMNS: Column<Dataset>[] = [
  { title: 'Name', cell: ({ name }) => <a href={linkTo('datasets', name)}>{name}</a> },
  { title: 'Inputs', isNumber: true, cell: ({ inputs }) => count(inputs) },
  { title: 'Size', isNumber: true, cell: ({ bytes }) => size(bytes) },
  {
    title: 'On the device',
    isNumber: true,
    cell: ({ bytes, residentBytes }) => <Meter label="On the device" part={residentBytes} whole={bytes} />,
  },
];

export function DatasetsView(): VNode {
  const list = useLoad((signal) => api().listDatasets({ signal }));
  return (
    <>
      <PageHead
        title="Datasets"
        about="Content that is stored once, kept on the device, and searched again with new rules."
      />
      <div class="split list-first">
        <Card title="On this server">
          <Loaded from={list}>
            {({ datasets }) =>
              datasets.length === 0 ? (
                <Empty icon="stack" title="No datasets yet">
                  Create one from files, or from paths on the server.
                </Empty>
              ) : (
                <Table label="Datasets" rows={datasets} keyOf={({ name }) => name} columns={COLUMNS} />
              )
            }
          </Loaded>
        </Card>
        <DatasetForm taken={list.data?.datasets.map(({ name }) => name) ?? []} />
      </div>
    </>
  );
}

function DatasetForm({ taken }: { taken: readonly string[] }): VNode {
  const name = useSignal('');
  const draft = useMemo(() => new ContentDraft(), []);
  const action = useAction();
  const store = async (signal: AbortSignal): Promise<Dataset> => {
    const content = draft.read();
    return 'files' in content
      ? api().addDatasetInputs(name.value, await checked(content), { signal })
      : api().putDataset(name.value, content, { signal });
  };
  const verb = !taken.includes(name.value) ? 'Create' : draft.kind.value === 'files' ? 'Add to' : 'Replace';
  const submit = (): void => action.run(store, (dataset) => goTo('datasets', dataset.name));
  return (
    <CreateForm title="New dataset" verb={`${verb} dataset`} action={action} onSubmit={submit}>
      <NameField name={name} example="logs" />
      <ContentPicker draft={draft} kinds={['files', 'paths']} />
    </CreateForm>
  );
}
