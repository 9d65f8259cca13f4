import type { VNode } from 'preact';
import type { Dataset } from '../../../client/index.js';
import { api } from '../../api.js';
import { count, size } from '../../format.js';
import { linkTo } from '../../route.js';
import { Empty, Loaded } from '../../ui/feedback.js';
import { Card, Meter, PageHead, Table, type Column } from '../../ui/layout.js';
import { useLoad } from '../../ui/requests.js';
import { DatasetForm, datasetForm } from './create.js';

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
  const list = useLoad((signal) => api().listDatasets({ signal }), [datasetForm.stored.value]);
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
        <DatasetForm />
      </div>
    </>
  );
}
