/** The last minute: throughput, queue, memory and topology. */
import type { RenderableProps, VNode } from 'preact';
import type uPlot from 'uplot';
import { count, figure, MiB, rate, size, words } from '../../format.js';
import { Card } from '../../ui/layout.js';
import { Chart, Legend, type Axis, type Design, type Series } from './chart.js';
import { TOPOLOGIES, WINDOW_SECONDS, type Sample } from './history.js';

const HEADROOM = 1.1;
const SECONDS_AGO: Axis = {
  format: (seconds) => (seconds === 0 ? 'now' : `${-seconds} s`),
  scale: { range: [-WINDOW_SECONDS, 0.5] },
  ticks: { incrs: [10, 15, 30, 60] },
};
const BINARY_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);
const WHOLE_STEPS = Array.from({ length: 8 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();

/** The axis reaches at least `floor`, so that an idle chart has a scale too. */
function timeline(format: Axis['format'], incrs: number[], floor: number, series: readonly Series[]): Design {
  const range: uPlot.Range.Function = (_plot, _min, max) => [0, Math.max(floor, max * HEADROOM)];
  return { height: 160, x: SECONDS_AGO, y: { format, scale: { range }, ticks: { incrs, space: 28 } }, series };
}

const area = (label: string): Series => ({ label, colour: 'series-0', shape: 'area' });
const TOPOLOGY_SERIES = TOPOLOGIES.map((name, index): Series => ({
  label: words(name),
  colour: `series-${index}`,
  shape: 'bars',
}));
const total = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);

interface Measure {
  readonly title: string;
  readonly design: Design;
  /** One for each series. It is not asked about a sample without rates, which is drawn as a gap. */
  readonly values: (sample: Sample) => number[];
  readonly say: (sample: Sample) => string;
}

const THROUGHPUT: Measure = {
  title: 'Throughput',
  design: timeline(rate, BINARY_STEPS, MiB, [area('Throughput')]),
  values: ({ rates }) => [rates!.bytes],
  say: ({ rates }) => (rates ? rate(rates.bytes) : '…'),
};
const QUEUE: Measure = {
  title: 'Queue depth',
  design: timeline(count, WHOLE_STEPS, 4, [area('Waiting')]),
  values: ({ queueDepth }) => [queueDepth],
  say: ({ queueDepth }) => count(queueDepth),
};
const DEVICE_MEMORY: Measure = {
  title: 'Device memory',
  design: timeline(size, BINARY_STEPS, MiB, [area('used'), { label: 'budget', colour: 'muted', shape: 'dashed' }]),
  values: ({ memory }) => [memory.used, memory.budget],
  say: ({ memory }) => `${size(memory.used)} of ${size(memory.budget)}`,
};
const PROCESS_MEMORY: Measure = {
  title: 'Process memory',
  design: timeline(size, BINARY_STEPS, MiB, [area('Process')]),
  values: ({ memory }) => [memory.process],
  say: ({ memory }) => size(memory.process),
};
/** Each bar reaches the sum up to its own topology, and the tallest is drawn first. */
const TOPOLOGY: Measure = {
  title: 'Topology',
  design: timeline((batches) => `${count(batches)}/s`, WHOLE_STEPS, 4, TOPOLOGY_SERIES.toReversed()),
  values: ({ rates }) => TOPOLOGIES.map((_, index) => total(rates!.batches.slice(0, index + 1))).toReversed(),
  say: busiestTopology,
};

export function Timelines({ samples }: { samples: readonly Sample[] }): VNode {
  const { memory, queuedJobs } = samples.at(-1)!;
  return (
    <div class="tiles">
      <Timeline of={THROUGHPUT} samples={samples}>
        <p class="hint">Peak in the last minute: {rate(Math.max(...samples.map(({ rates }) => rates?.bytes ?? 0)))}</p>
      </Timeline>
      <Timeline of={QUEUE} samples={samples}>
        <p class="hint">Scans that are waiting for a worker. Jobs that have yet to start: {count(queuedJobs)}</p>
      </Timeline>
      {memory.budget > 0 ? (
        <Timeline of={DEVICE_MEMORY} samples={samples}>
          <div class="row spread">
            <Legend series={DEVICE_MEMORY.design.series} />
            <p class="hint">Peak: {size(memory.peak)}</p>
          </div>
        </Timeline>
      ) : (
        <Timeline of={PROCESS_MEMORY} samples={samples}>
          <p class="hint">The CPU backend uses no device memory, and has no budget</p>
        </Timeline>
      )}
      <Timeline of={TOPOLOGY} samples={samples}>
        <Legend series={TOPOLOGY_SERIES} />
      </Timeline>
    </div>
  );
}

function busiestTopology({ rates }: Sample): string {
  if (!rates) return '…';
  const most = Math.max(...rates.batches);
  return most === 0 ? 'idle' : `${words(TOPOLOGIES[rates.batches.indexOf(most)]!)}, ${figure(most)} batches/s`;
}

function Timeline({ of, samples, children }: RenderableProps<{ of: Measure; samples: readonly Sample[] }>): VNode {
  const { title, design, values, say } = of;
  const latest = samples.at(-1)!;
  const data: uPlot.AlignedData = [
    samples.map(({ at }) => at - latest.at),
    ...design.series.map((_, index) => samples.map((sample) => (sample.rates ? values(sample)[index] : null))),
  ];
  return (
    <Card title={title} aside={<span class="now">{say(latest)}</span>}>
      <Chart
        design={design}
        data={data}
        label={`${title} over the last minute. Now: ${say(latest)}`}
        describe={(index) => samples[index] && say(samples[index])}
      />
      {children}
    </Card>
  );
}
