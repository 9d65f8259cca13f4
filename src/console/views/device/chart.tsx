/** uPlot in the page's colours, as wide as its place. */
import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { isDark } from '../../theme.js';

export interface Series {
  readonly label: string;
  /** A custom property of the style sheet, without its dashes. */
  readonly colour: string;
  readonly shape: 'area' | 'line' | 'dashed' | 'bars' | 'dots';
}

export interface Axis {
  readonly format: (value: number) => string;
  readonly scale: uPlot.Scale;
  readonly ticks?: Pick<uPlot.Axis, 'incrs' | 'splits' | 'space'>;
  readonly label?: string;
}

/** It must stay the same object, or the chart is built anew. */
export interface Design {
  readonly height: number;
  readonly x: Axis;
  readonly y: Axis;
  readonly series: readonly Series[];
}

interface Props {
  design: Design;
  data: uPlot.AlignedData;
  /** What it shows, for those who cannot see it. */
  label: string;
  /** The words for the point under the pointer. */
  describe: (index: number) => string | undefined;
}

const FONT_PX = 11;
const FILL_ALPHA = 0.14;

export function Chart({ design, data, label, describe }: Props): VNode {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const pointed = useSignal<number | undefined>(undefined);

  useEffect(() => {
    const element = box.current!;
    const hooks = { setCursor: [({ cursor }: uPlot) => (pointed.value = cursor.idx ?? undefined)] };
    const chart = (plot.current = new uPlot({ ...optionsOf(design, element), hooks }, data, element));
    const observer = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: design.height }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      chart.destroy();
    };
  }, [design, isDark.value]);
  useEffect(() => plot.current?.setData(data), [data]);

  const note = pointed.value === undefined ? undefined : describe(pointed.value);
  return (
    <figure class="chart">
      <div ref={box} role="img" aria-label={label} style={{ height: `${design.height}px` }} />
      {note && <span class="readout">{note}</span>}
    </figure>
  );
}

export function Legend({ series }: { series: readonly Series[] }): VNode {
  return (
    <ul class="legend row hint">
      {series.map(({ label, colour, shape }) => (
        <li key={label} class="bar">
          <span class={`swatch ${shape}`} style={{ color: `var(--${colour})` }} />
          {label}
        </li>
      ))}
    </ul>
  );
}

function optionsOf({ height, x, y, series }: Design, element: HTMLElement): uPlot.Options {
  // A canvas cannot read custom properties, so the element resolves them.
  const colourOf = (name: string): string => {
    element.style.color = `var(--${name})`;
    return getComputedStyle(element).color;
  };
  const font = `${FONT_PX}px ${getComputedStyle(element).fontFamily}`;
  const axisOf = ({ format, ticks, label }: Axis, size: number): uPlot.Axis => ({
    ...ticks,
    ...(label && { label, labelFont: font, labelSize: 18 }),
    size,
    font,
    stroke: colourOf('muted'),
    grid: { stroke: colourOf('line'), width: 1 },
    ticks: { show: false },
    filter: (_plot, splits) => splits,
    values: (_plot, splits) => splits.map(format),
  });
  return {
    width: element.clientWidth,
    height,
    padding: [10, 18, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
    scales: { x: { time: false, ...x.scale }, y: y.scale },
    axes: [axisOf(x, 26), axisOf(y, 68)],
    series: [{}, ...series.map(({ colour, shape }) => drawingOf(shape, colourOf(colour)))],
  };
}

function drawingOf(shape: Series['shape'], stroke: string): uPlot.Series {
  const line = { stroke, width: 2, points: { show: false } };
  switch (shape) {
    case 'line':
      return line;
    case 'dashed':
      return { ...line, width: 1.5, dash: [5, 5] };
    case 'area':
      return { ...line, fill: `${stroke.slice(0, -1)}, ${FILL_ALPHA})` };
    case 'bars':
      return { ...line, width: 0, fill: stroke, paths: uPlot.paths.bars!({ size: [0.8, 12] }) };
    case 'dots':
      return { stroke, paths: () => null, points: { show: true, size: 6, width: 0, fill: stroke } };
  }
}
