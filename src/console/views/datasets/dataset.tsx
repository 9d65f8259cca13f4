import type { VNode } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import { api } from '../../api.js';
import { count, size } from '../../format.js';
import { Draft } from '../../forms/draft.js';
import { ScanForm } from '../../forms/scan-form.js';
import { SelectionPicker } from '../../forms/selection-picker.js';
import { Results } from '../../results/results.js';
import { Run } from '../../results/run.js';
import { DeleteButton } from '../../ui/controls.js';
import { Empty, ErrorNotice, Loaded } from '../../ui/feedback.js';
import { Meter, PageHead, Terms } from '../../ui/layout.js';
import { rereading, useAction, useLoad } from '../../ui/requests.js';
import { Inputs } from './inputs.js';

function searchOf(dataset: string): Draft {
  const draft = new Draft();
  draft.rules.kind.value = 'typed';
  draft.content.kind.value = 'dataset';
  draft.content.dataset.value = dataset;
  return draft;
}

export function DatasetView({ id: name }: { id: string }): VNode {
  const [draft, run] = useMemo(() => [searchOf(name), new Run()] as const, [name]);
  useEffect(() => () => run.stop(), [run]);
  // A search lists the sources again and brings back what was evicted, so the figures follow it.
  const dataset = useLoad((signal) => api().getDataset(name, { signal }), [run.ending.value?.summary]);
  const deletion = useAction();
  const remove = (): Promise<void> =>
    api().deleteDataset(name, { ifMatch: dataset.data?.etag }).catch(rereading(dataset));
  return (
    <>
      <PageHead title={name} parent={['datasets', 'Datasets']}>
        {dataset.data && <DeleteButton what="this dataset" action={deletion} remove={remove} list="datasets" />}
      </PageHead>
      <ErrorNotice error={deletion.error} />
      <Loaded from={dataset}>
        {({ inputs, bytes, residentBytes, maxAge }) => (
          <>
            <Terms
              as="stats"
              of={{
                Inputs: count(inputs),
                'Size, unpacked': size(bytes),
                'On the device': size(residentBytes),
                'Resident share': <Meter label="Resident share" part={residentBytes} whole={bytes} />,
                'Uploads are kept for': maxAge,
              }}
            />
            {bytes > 0 && residentBytes === 0 && (
              <p class="hint">
                None of it is on a device now, so a search reads it from its source. The CPU backend always does.
              </p>
            )}
            <div class="split">
              <ScanForm verb="Search" draft={draft} run={run}>
                <SelectionPicker draft={draft.content} />
              </ScanForm>
              <Results run={run}>
                <Empty icon="search" title="Search it with a new rule">
                  The content is already on the server, so only the rule is sent.
                </Empty>
              </Results>
            </div>
          </>
        )}
      </Loaded>
      {dataset.data && <Inputs dataset={dataset.data} reload={dataset.reload} />}
    </>
  );
}
