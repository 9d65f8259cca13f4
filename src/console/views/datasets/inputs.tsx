import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { Dataset, DatasetInput } from '../../../client/index.js';
import { api } from '../../api.js';
import { counted, dateTime, size, visible } from '../../format.js';
import { DeleteButton, SearchField } from '../../ui/controls.js';
import { ErrorNotice, Loaded } from '../../ui/feedback.js';
import { Card, Pager, Table, type Column } from '../../ui/layout.js';
import { afterTyping, useAction, useLoad } from '../../ui/requests.js';

const PAGE = 20;
const COLUMNS: Column<DatasetInput>[] = [
  { title: 'Name', cell: ({ name }) => visible(name) },
  { title: 'From', cell: sourceOf },
  { title: 'Size', isNumber: true, cell: ({ bytes }) => (bytes === undefined ? '–' : size(bytes)) },
  { title: 'Added', isNumber: true, cell: ({ addedAt }) => dateTime(addedAt) },
];

function sourceOf({ name, path, s3 }: DatasetInput): string {
  const place = path ?? s3;
  if (place === undefined) return 'upload';
  return `${path === undefined ? 'S3' : 'server path'}${place === name ? '' : ` ${visible(place)}`}`;
}

/** The inputs as they were given. Those that a filter has found can be deleted. */
export function Inputs({ dataset: { name, etag }, reload }: { dataset: Dataset; reload: () => void }): VNode {
  const [offset, start] = [useSignal(0), useSignal('')];
  const list = useLoad(
    async (signal) => {
      const prefix = await afterTyping(start.value, signal);
      const query = { ...(prefix && { prefix }), offset: offset.value, limit: PAGE, signal };
      return { ...(await api().listDatasetInputs(name, query)), prefix, etag };
    },
    [etag, offset.value, start.value],
  );
  const deletion = useAction([start.value]);
  const { inputs = [], total = 0, prefix = '' } = list.data ?? {};
  // It is what the table shows that goes, even if the filter or the dataset has moved on.
  const remove = async (): Promise<void> => {
    await api().removeDatasetInputs(name, { prefix, ifMatch: list.data?.etag }).finally(reload);
    [offset.value, start.value] = [0, ''];
  };
  const tools = (
    <div class="row" onInput={() => (offset.value = 0)}>
      <SearchField label="Filter by start of name" text={start} />
      <Pager offset={offset} step={PAGE} shown={inputs.length} hasMore={offset.value + PAGE < total} />
      {prefix !== '' && total > 0 && (
        <DeleteButton
          key={`${total} ${prefix}`}
          label="Delete these"
          what={counted(total, 'input')}
          action={deletion}
          remove={remove}
        />
      )}
    </div>
  );
  return (
    <Card title="What it holds" aside={tools}>
      <ErrorNotice error={deletion.error} />
      <Loaded from={list}>
        {() =>
          inputs.length === 0 ? (
            <p class="muted">{prefix ? 'No name starts with that.' : 'Nothing.'}</p>
          ) : (
            <Table label="Inputs" rows={inputs} columns={COLUMNS} />
          )
        }
      </Loaded>
    </Card>
  );
}
