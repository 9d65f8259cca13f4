/** Recent batches under the device's three ceilings: by work for each byte, as is usual, and by size, which tells them apart. */
import type { VNode } from 'preact';
import type uPlot from 'uplot';
import type { BatchTelemetry, Device, Roofline } from '../../../client/index.js';
import { counted, figure, MiB, rate, size, words } from '../../format.js';
import { Card } from '../../ui/layout.js';
import { Chart, Legend, type Axis, type Design, type Series } from './chart.js';

const LOGARITHMIC: uPlot.Scale.Distr = 3;
const GIGA = 1e9;
const SERIES: readonly Series[] = [
  { label: 'memory bandwidth', colour: 'series-1', shape: 'dashed' },
  { label: 'compute', colour: 'series-3', shape: 'dashed' },
  { label: 'upload', colour: 'series-2', shape: 'dashed' },
  { label: 'roof', colour: 'text', shape: 'line' },
  { label: 'batch', colour: 'series-0', shape: 'dots' },
];
const MAX_TICKS = 6;

/** From one power of `base` to another, with ticks at powers. */
function logAxis(base: number, format: Axis['format'], label?: string): Axis {
  const powerOf = (value: number): number => Number((Math.log(value) / Math.log(base)).toFixed(6));
  const range: uPlot.Range.Function = (_plot, min, max) => [
    base ** Math.floor(powerOf(min)),
    base ** Math.ceil(powerOf(max)),
  ];
  const splits = (_plot: uPlot, _axis: number, min: number, max: number): number[] => {
    const powers = Math.round(powerOf(max / min)) + 1;
    const step = Math.ceil(powers / MAX_TICKS);
    return Array.from({ length: Math.ceil(powers / step) }, (_, index) => min * base ** (index * step));
  };
  return { format, scale: { distr: LOGARITHMIC, range }, ticks: { splits, space: 1 }, ...(label && { label }) };
}

const compact = new Intl.NumberFormat('en', { notation: 'compact' });
const operations = (perSecond: number): string => `${compact.format(perSecond).replace('B', 'G')} op/s`;
const BY_INTENSITY: Design = {
  height: 260,
  x: logAxis(10, figure, 'Operations a byte'),
  y: logAxis(10, operations),
  series: SERIES,
};
const BY_SIZE: Design = { height: 260, x: logAxis(32, size, 'Size of the batch'), y: logAxis(4, rate), series: SERIES };

interface Point {
  readonly x: number;
  readonly y?: number;
  readonly batch?: BatchTelemetry;
}

export function RooflineCard({ device, batches: all }: { device: Device; batches: readonly BatchTelemetry[] }): VNode {
  const { roofline, name } = device;
  const batches = all.filter((batch) => batch.device === name && batch.bytes > 0 && batch.roofline.achieved > 0);
  const { bandwidthGbS, computeGflops, uploadGbS } = roofline;

  const knees = [computeGflops / bandwidthGbS, computeGflops / uploadGbS];
  const edges = [
    10 ** Math.floor(Math.log10(Math.min(...knees, 1) / 2)),
    10 ** Math.ceil(Math.log10(Math.max(...knees, roofline.opsPerByte) * 2)),
  ];
  const byIntensity = [
    ...[...knees, ...edges].map((x) => ({ x })),
    ...batches.map((batch) => ({
      x: batch.roofline.opsPerByte,
      y: batch.roofline.achieved * MiB * batch.roofline.opsPerByte,
      batch,
    })),
  ];
  const smallest = 32 ** Math.floor(Math.log2(Math.min(1024, ...batches.map(({ bytes }) => bytes))) / 5);
  const bySize = [
    { x: smallest },
    { x: 1024 * MiB },
    ...batches.map((batch) => ({ x: batch.bytes, y: batch.roofline.achieved * MiB, batch })),
  ];

  const dots =
    batches.length > 0
      ? `${counted(batches.length, 'dot')}, one for each recent batch`
      : 'Batches appear as dots once something is scanned';
  return (
    <Card title={`Roofline of ${name}`} aside={<span class="hint">{dots}</span>}>
      <div class="tiles">
        <Plot
          design={BY_INTENSITY}
          label="Operations a second, by operations a byte"
          points={byIntensity}
          ceilingsAt={(x) => [bandwidthGbS * x, computeGflops, uploadGbS * x].map((value) => value * GIGA)}
        />
        <Plot
          design={BY_SIZE}
          label="Throughput, by the size of the batch"
          points={bySize}
          ceilingsAt={() => ceilingsOf(roofline)}
        />
      </div>
      <div class="row spread">
        <Legend series={SERIES} />
        <p class="hint">
          The lowest ceiling, as estimated at start-up: {roofline.bottleneck}, {rate(roofline.throughputCeiling * MiB)}
        </p>
      </div>
    </Card>
  );
}

const ceilingsOf = ({ bwCeiling, computeCeiling, uploadCeiling }: Roofline): number[] =>
  [bwCeiling, computeCeiling, uploadCeiling].map((value) => value * MiB);

interface PlotProps {
  design: Design;
  label: string;
  points: readonly Point[];
  ceilingsAt: (x: number) => number[];
}

function Plot({ design, label, points, ceilingsAt }: PlotProps): VNode {
  const sorted = points.toSorted((first, second) => first.x - second.x);
  const ceilings = sorted.map(({ x }) => ceilingsAt(x));
  const data: uPlot.AlignedData = [
    sorted.map(({ x }) => x),
    ...ceilings[0]!.map((_, index) => ceilings.map((each) => each[index]!)),
    ceilings.map((each) => Math.min(...each)),
    sorted.map(({ y }) => y ?? null),
  ];
  const describe = (index: number): string | undefined => {
    const batch = sorted[index]?.batch;
    return batch && `${size(batch.bytes)} at ${rate(batch.roofline.achieved * MiB)}, ${words(batch.launched.topology)}`;
  };
  return <Chart design={design} data={data} label={label} describe={describe} />;
}
