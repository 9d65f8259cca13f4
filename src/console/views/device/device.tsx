import { signal, useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { Device } from '../../../client/index.js';
import { api, isFinal } from '../../api.js';
import { counted } from '../../format.js';
import { recentBatches } from '../../recent-batches.js';
import { Badge, ErrorNotice, Loaded } from '../../ui/feedback.js';
import { PageHead } from '../../ui/layout.js';
import { useAction, useLoad, useWhileShown } from '../../ui/requests.js';
import { sleep } from '../../../client/sleep.js';
import { record, SAMPLE_MS } from './history.js';
import { KernelsCard } from './kernels.js';
import { RooflineCard } from './roofline.js';
import { TestLoad } from './test-load.js';
import { Timelines } from './timelines.js';

const RECONNECT_MS = 1500;

// A browser allows about six connections to a host, so a hidden tab gives up its stream.
const isHidden = signal(document.hidden);
document.addEventListener('visibilitychange', () => (isHidden.value = document.hidden));

export function DeviceView(): VNode {
  const { connections, refusal } = useTelemetry();
  // After a restart the devices may be others.
  const list = useLoad((signal) => api().listDevices({ signal }), [connections]);
  const history = useLoad(
    async (signal) => record(await api().getMetrics({ signal })),
    [],
    () => SAMPLE_MS,
  );
  const load = useAction();
  const devices = list.data?.devices ?? [];
  const batches = recentBatches.all();
  return (
    <>
      <PageHead title="Device" about={devices.map(describe).join(' · ') || 'What the scans run on.'}>
        <span role="status">
          {history.error !== undefined ? (
            <Badge tone="warning">reconnecting</Badge>
          ) : (
            history.data && <Badge tone="good">live</Badge>
          )}
        </span>
        <TestLoad action={load} />
      </PageHead>
      <ErrorNotice error={load.error} />
      <Loaded from={history}>{(samples) => <Timelines samples={samples} />}</Loaded>
      <ErrorNotice error={refusal} />
      {/* One notice is enough for an outage. */}
      <Loaded from={history.error === undefined ? list : { ...list, error: undefined }}>
        {() => (
          <>
            {devices.map((device) => (
              <RooflineCard key={device.name} device={device} batches={batches} />
            ))}
            <KernelsCard hasGpu={devices.some(({ backend }) => backend === 'gpu')} />
          </>
        )}
      </Loaded>
    </>
  );
}

function describe({ name, backend, software, workers }: Device): string {
  const kind = backend === 'cpu' ? 'CPU backend' : software ? 'Software GPU adapter' : 'GPU';
  return `${kind} with ${counted(workers, 'worker')}: ${name}`;
}

/** Feeds `recentBatches`, which are drawn with each new sample rather than one by one. */
function useTelemetry(): { connections: number; refusal: unknown } {
  const connections = useSignal(0);
  const refusal = useSignal<unknown>(undefined);
  useWhileShown(
    async (signal) => {
      refusal.value = undefined;
      while (!signal.aborted && !isHidden.value && refusal.value === undefined) {
        try {
          for await (const batch of api().watchTelemetry({ signal, onOpen: () => connections.value++ }))
            recentBatches.add(batch);
        } catch (error) {
          if (isFinal(error)) refusal.value = error;
        }
        await sleep(RECONNECT_MS, signal);
      }
    },
    [isHidden.value],
  );
  return { connections: connections.value, refusal: refusal.value };
}
